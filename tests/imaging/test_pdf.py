import io

import numpy as np
import PIL.Image
import pypdfium2 as pdfium
import pytest
from matplotlib.figure import Figure

import imaging
import leaflab
from imaging import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (351, 248, 3), np.uint8)


def jpeg(pixels=PIXELS, **options):
    file = io.BytesIO()
    PIL.Image.fromarray(pixels).save(file, "JPEG", **options)
    return file.getvalue()


def write_pdf(path, pages, dpi=300, rotation=0):
    """Each page is a list of strips, from the top: arrays, or the bytes of a JPEG of PIXELS' size."""
    document = pdfium.PdfDocument.new()
    for strips in pages:
        height, width = np.array(PIXELS.shape[:2]) * 72 / dpi
        page, top = document.new_page(width, height), height
        for strip in strips:
            picture = pdfium.PdfImage.new(document)
            if isinstance(strip, bytes):
                picture.load_jpeg(io.BytesIO(strip))
            else:
                picture.set_bitmap(pdfium.PdfBitmap.from_pil(PIL.Image.fromarray(strip)))
            tall = height if isinstance(strip, bytes) else len(strip) * 72 / dpi
            top -= tall
            picture.set_matrix(pdfium.PdfMatrix().scale(width, tall).translate(0, top))
            page.insert_obj(picture)
        page.set_rotation(rotation)
        page.gen_content()
    document.save(path)
    return path


@pytest.mark.parametrize("dpi", [100, 300, 600])
@pytest.mark.parametrize("rotation", [0, 90])
def test_a_page_gives_the_scanners_own_pixels_and_scale(tmp_path, dpi, rotation):
    path = write_pdf(tmp_path / "scan.pdf", [[255 - PIXELS], [PIXELS]], dpi, rotation)
    image = imaging.read_image(path, 2)
    assert imaging.count_pages(path) == 2
    assert np.abs(image.pixels - np.rot90(PIXELS, -rotation // 90).astype(int)).max() <= (rotation > 0)
    assert (image.scale.dpi, image.is_grey) == (pytest.approx(dpi), False)


def test_a_page_in_strips_is_whole(tmp_path):
    ramp = (np.indices(PIXELS.shape[:2]).sum(axis=0) // 3).astype(np.uint8)
    image = imaging.read_image(write_pdf(tmp_path / "scan.pdf", [np.array_split(ramp, 3)]))
    assert np.abs(image.pixels[..., 1] - ramp.astype(int)).max() <= 1
    assert (image.scale.dpi, image.is_grey) == (pytest.approx(300), True)


def test_a_photo_on_a_page_has_no_scale(tmp_path):
    exif = PIL.Image.Exif()
    exif[272] = "Pixel 7"
    for picture, dpi in [(jpeg(), 72), (jpeg(), 366), (jpeg(exif=exif), 300)]:
        assert imaging.read_image(write_pdf(tmp_path / "photo.pdf", [[picture]], dpi)).scale is None


def test_a_damaged_file_or_picture_is_refused_and_not_read_as_blank_paper(tmp_path):
    whole = write_pdf(tmp_path / "scan.pdf", [[jpeg()]]).read_bytes()
    start = whole.index(b"\xff\xd8\xff")
    zeroed = whole[: start + 5000] + bytes(len(jpeg()) - 5000) + whole[start + len(jpeg()) :]
    for content in (whole[:3000], whole.replace(b"\xff\xd8\xff", b"abc", 1), zeroed):
        (tmp_path / "scan.pdf").write_bytes(content)
        assert imaging.looks_like_image(tmp_path / "scan.pdf")
        with pytest.raises(InputError, match="damaged"):
            imaging.read_image(tmp_path / "scan.pdf")


def test_a_document_among_the_scans_is_no_image(tmp_path):
    figure = Figure()
    figure.text(0.1, 0.5, "Protocol")
    figure.savefig(tmp_path / "protocol.pdf")
    assert not imaging.looks_like_image(tmp_path / "protocol.pdf")


def test_a_real_copiers_pages_are_measured(tmp_path, data_dir):
    result = leaflab.measure(data_dir / "faults" / "pictures" / "copier.pdf", tmp_path, report=False, jobs=1)
    assert (result.sheets, result.leaves, result.resolutions) == (3, 7, {100: 3})
    assert [(row["sample"], row["images"]) for row in result.samples.rows()] == [("copier", 3)]
