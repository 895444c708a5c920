import struct
import zlib
from contextlib import suppress
from dataclasses import replace

import cv2
import imagecodecs
import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL.ExifTags import GPS, IFD, Base

import imaging
from imaging import Encoding, Image, InputError, Origin, Scale, count_pages, read_image

RGB = np.full((48, 64, 3), 255, np.uint8)
RGB[16:32, 16:48] = (51, 136, 34)
RGB[:16, :16] = (170, 85, 51)
DEEP = np.random.default_rng(0).integers(0, 65536, (70, 50, 3), np.uint16)
CMYK = np.dstack([255 - RGB, np.zeros(RGB.shape[:2], np.uint8)])
CLEAR = np.dstack([RGB * (RGB[..., :1] < 255), 255 * (RGB[..., 0] < 255)]).astype(np.uint8)


def pillow(name, picture=None, **options):
    return name, lambda path: (picture or PIL.Image.fromarray(RGB)).save(path, **options)


def tiff(name, pixels, **options):
    return name, lambda path: tifffile.imwrite(path, pixels, **{"photometric": "rgb"} | options)


def with_thumbnail(path):
    tifffile.imwrite(path, RGB)
    tifffile.imwrite(path, RGB[::4, ::4], append=True)


def lab8(path):
    lab = imaging.srgb_to_lab(RGB / 255) * (2.55, 1, 1)
    tifffile.imwrite(path, np.rint(lab).astype(int).astype(np.uint8), photometric="cielab")


def lab_of(image):
    return imaging.lab_converter(image)(image.pixels)


PALETTE = PIL.Image.fromarray(RGB).quantize(4)
FORMS = [
    pillow("plain.png"),
    pillow("plain.bmp"),
    pillow("plain.ppm"),
    pillow("plain.jp2"),
    pillow("plain.jpg", quality=100, subsampling=0),
    pillow("progressive.jpg", quality=100, subsampling=0, progressive=True),
    pillow("plain.webp", lossless=True),
    pillow("lies.tif", format="PNG"),
    pillow("lies.png", format="TIFF"),
    pillow("葉 лист 1.PNG", format="PNG"),
    pillow("palette.png", PALETTE),
    pillow("palette.gif", PALETTE),
    pillow("palette.tif", PALETTE),
    pillow("alpha.png", PIL.Image.fromarray(CLEAR)),
    pillow("alpha.tif", PIL.Image.fromarray(CLEAR)),
    pillow("cmyk.jpg", PIL.Image.fromarray(RGB).convert("CMYK"), quality=100),
    tiff("cmyk.tif", CMYK, photometric="separated"),
    tiff("deep.tif", RGB * np.uint16(257)),
    tiff("twelve.tif", RGB // 17 * np.uint16(273), bitspersample=12),
    tiff("big_endian.tif", RGB * np.uint16(256) + 200, byteorder=">"),
    tiff("bigtiff.tif", RGB, bigtiff=True),
    tiff("float.tif", RGB / np.float32(255)),
    tiff("whole_floats.tif", RGB.astype(np.float64)),
    tiff("tiled.tif", RGB, tile=(32, 48), compression="zlib"),
    tiff("lzw.tif", RGB, compression="lzw", rowsperstrip=5),
    tiff("jpeg.tif", RGB, compression="jpeg", compressionargs={"level": 100}, subsampling=(1, 1)),
    tiff("planar.tif", np.moveaxis(RGB, -1, 0), planarconfig="separate"),
    tiff("infrared.tif", np.dstack([RGB, RGB[..., 0] // 2]), extrasamples=["unspecified"]),
    ("thumbnail.tif", with_thumbnail),
    ("lab8.tif", lab8),
    ("lab16.tif", lambda path: imaging.write_image(path, Image(lab_of(Image(RGB)), Encoding.LAB))),
    (
        "phone.heic",
        lambda path: pillow_heif.from_pillow(PIL.Image.fromarray(RGB)).save(path, quality=-1, chroma=444),
    ),
]


@pytest.mark.parametrize(("name", "save"), FORMS, ids=[name for name, _ in FORMS])
def test_every_form_of_a_picture_gives_its_colours(tmp_path, monkeypatch, name, save):
    save(tmp_path / name)
    image = read_image(tmp_path / name)
    assert imaging.delta_e00(lab_of(image), lab_of(Image(RGB))).max() < 0.8
    assert image.scale is None
    monkeypatch.setattr("imaging.files.reading._STRIP_PIXELS", 64 * 7)
    strips = [strip.pixels for strip in imaging.read_strips(tmp_path / name)]
    assert len(strips) > 1
    assert np.array_equal(np.vstack(strips), image.pixels)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        pillow("bits.png", PIL.Image.fromarray(RGB[..., 0] == 255)),
        pillow("bits.bmp", PIL.Image.fromarray(RGB[..., 0] == 255)),
        pillow("fax.tif", PIL.Image.fromarray(RGB[..., 0] == 255), compression="group4"),
        pillow("deep.png", PIL.Image.fromarray((RGB[..., 0] == 255) * np.uint16(65535))),
        tiff("white_is_zero.tif", (RGB[..., 0] != 255) * np.uint8(255), photometric="miniswhite"),
    ],
)
def test_grey_files_give_three_equal_channels(tmp_path, name, save):
    save(tmp_path / name)
    image = read_image(tmp_path / name)
    assert image.is_grey
    assert np.array_equal(imaging.to_unit(image.pixels), np.dstack([RGB[..., 0] == 255] * 3))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
def test_sixteen_bits_stay_sixteen_bits(tmp_path, suffix):
    cv2.imwrite(tmp_path / f"deep{suffix}", DEEP[..., ::-1])
    assert np.array_equal(read_image(tmp_path / f"deep{suffix}").pixels, DEEP)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif"])
def test_pictures_come_upright(tmp_path, orientation, suffix):
    exif = PIL.Image.Exif()
    exif[Base.Orientation] = orientation
    picture = PIL.Image.fromarray(RGB)
    picture.save(tmp_path / "reference.png", exif=exif)
    picture.save(
        tmp_path / f"turned{suffix}",
        exif=exif,
        **({"quality": 100, "subsampling": 0} if suffix == ".jpg" else {}),
    )
    expected = np.array(PIL.ImageOps.exif_transpose(PIL.Image.open(tmp_path / "reference.png")))
    assert np.abs(read_image(tmp_path / f"turned{suffix}").pixels.astype(int) - expected).max() <= 2


def exif_of(tags, detail=None, gps=None):
    exif = PIL.Image.Exif()
    exif.update(tags | {IFD.Exif: detail or {}, IFD.GPSInfo: gps or {}})
    return exif.tobytes()


@pytest.mark.parametrize(
    ("form", "dpi"),
    [
        (pillow("scan.png", dpi=(300, 300)), 300),
        (
            pillow(
                "scan.jpg", dpi=(150, 150), exif=exif_of({Base.Make: "EPSON", Base.Model: "Perfection V850"})
            ),
            150,
        ),
        (tiff("centimetres.tif", RGB, resolution=(118.11, 118.11), resolutionunit="centimeter"), 300),
        (tiff("no_unit.tif", RGB, resolution=(300, 300), resolutionunit="none"), None),
        (pillow("default.jpg", dpi=(72, 72)), None),
        (pillow("default.png", dpi=(96, 96)), None),
        (pillow("lens.jpg", dpi=(300, 300), exif=exif_of({}, {Base.FNumber: 5.6})), None),
        (pillow("lens.tif", dpi=(300, 300), exif=exif_of({}, {Base.FNumber: 5.6})), None),
        (pillow("camera.jpg", dpi=(300, 300), exif=exif_of({Base.Make: "NIKON CORPORATION"})), None),
    ],
)
def test_a_resolution_is_a_scale_only_in_a_scan(tmp_path, form, dpi):
    name, save = form
    save(tmp_path / name)
    scale = read_image(tmp_path / name).scale
    assert (scale and scale.dpi) == pytest.approx(dpi)


def test_unequal_resolutions_give_square_pixels(tmp_path):
    tifffile.imwrite(tmp_path / "wide.tif", RGB[::2], resolution=(600, 300))
    image = read_image(tmp_path / "wide.tif")
    assert (image.pixels.shape, image.scale.dpi) == (RGB.shape, pytest.approx(600))


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_time_and_place_come_from_exif(tmp_path, suffix):
    place = {
        GPS.GPSLatitudeRef: "S",
        GPS.GPSLatitude: (7, 30, 0),
        GPS.GPSLongitudeRef: "E",
        GPS.GPSLongitude: (110, 15, 36),
    }
    when = {Base.DateTimeOriginal: "2026:05:04 09:30:00", Base.OffsetTimeOriginal: "+07:00"}
    PIL.Image.fromarray(RGB).save(tmp_path / f"field{suffix}", exif=exif_of({}, when, place))
    origin = read_image(tmp_path / f"field{suffix}").origin
    assert origin.captured_at == "2026-05-04T09:30:00+07:00"
    assert (origin.latitude, origin.longitude) == pytest.approx((-7.5, 110.26))


@pytest.mark.parametrize("gamma", [1.0, 563 / 256])
def test_an_embedded_profile_gives_the_colour(tmp_path, gamma):
    primaries = np.array([[0.64, 0.33, 0.03], [0.21, 0.71, 0.08], [0.15, 0.06, 0.79]])
    white = np.array([0.3127, 0.3290, 0.3583]) / 0.3290
    to_xyz = imaging.adaptation_matrix(white, imaging.D50_WHITE) @ (
        primaries.T * np.linalg.solve(primaries.T, white)
    )
    profile = imagecodecs.cms_profile(
        "rgb",
        whitepoint=(0.3127, 0.3290, 1),
        primaries=(0.64, 0.33, 1, 0.21, 0.71, 1, 0.15, 0.06, 1),
        gamma=gamma,
    )
    tifffile.imwrite(tmp_path / "wide.tif", DEEP, iccprofile=profile)
    image = read_image(tmp_path / "wide.tif")
    assert imaging.colour_source(image) == "icc"
    assert (
        imaging.delta_e00(lab_of(image), imaging.xyz_to_lab((DEEP / 65535) ** gamma @ to_xyz.T)).mean() < 0.03
    )


def test_a_grey_profile_gives_the_lightness(tmp_path):
    grey = PIL.Image.fromarray(np.full((4, 4), 47, np.uint8))
    grey.save(tmp_path / "linear.png", icc_profile=imagecodecs.cms_profile("gray", gamma=1.0))
    assert lab_of(read_image(tmp_path / "linear.png"))[0, 0] == pytest.approx((50, 0, 0), abs=0.1)


@pytest.mark.parametrize("suffix", [".tif", ".png"])
def test_a_capture_keeps_its_scale_and_origin(tmp_path, suffix):
    origin = Origin(
        device="Ünï LiDE", settings={"depth": 16, "gamma": 1.5}, captured_at="2027-01-01T10:00:00"
    )
    path = tmp_path / f"capture{suffix}"
    imaging.write_image(path, Image(DEEP, scale=Scale.from_dpi(96, "scanner"), origin=origin))
    image = read_image(path)
    assert np.array_equal(image.pixels, DEEP)
    assert image.scale == Scale.from_dpi(96, "scanner")
    assert replace(image.origin, path=None, tagged_dpi=None) == origin


def test_each_page_of_a_tiff_can_be_read_but_none_is_guessed(tmp_path):
    tifffile.imwrite(tmp_path / "pages.tif", np.stack([RGB, 255 - RGB]), photometric="rgb")
    assert np.array_equal(read_image(tmp_path / "pages.tif", page=2).pixels, 255 - RGB)
    with pytest.raises(InputError, match="has 2 pages"):
        read_image(tmp_path / "pages.tif")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".webp"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.5, 0.97])
def test_a_truncated_file_is_refused_by_name(tmp_path, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    PIL.Image.fromarray((DEEP >> 8).astype(np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"cut{suffix}"):
        read_image(path)


@pytest.mark.parametrize("seed", range(6))
def test_a_jpeg_with_a_lost_sector_is_refused(tmp_path, seed):
    data = bytearray(imagecodecs.jpeg8_encode(np.tile(DEEP >> 8, (3, 3, 1)).astype(np.uint8)))
    start = 2000 + 700 * seed
    data[start : start + 512] = np.random.default_rng(seed).bytes(512) if seed % 2 else bytes(512)
    (tmp_path / "scratched.jpg").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        read_image(tmp_path / "scratched.jpg")


def test_a_jpeg_with_harmless_padding_is_read(tmp_path):
    data = bytes(imagecodecs.jpeg8_encode(RGB))
    (tmp_path / "padded.jpg").write_bytes(data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1) + b"trailer")
    assert np.array_equal(read_image(tmp_path / "padded.jpg").pixels, imagecodecs.jpeg8_decode(data))


def test_a_spectral_stack_is_not_taken_for_its_first_band(tmp_path):
    bands = np.zeros((8, 8, 31), np.uint8)
    tifffile.imwrite(tmp_path / "cube.tif", bands, photometric="minisblack", planarconfig="contig")
    with pytest.raises(InputError, match="stack of bands"):
        read_image(tmp_path / "cube.tif")


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    data = bytearray(imagecodecs.png_encode(RGB))
    data[16:24] = struct.pack(">II", 100_000, 100_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(InputError, match="over the limit of 600 megapixels"):
        read_image(tmp_path / "huge.png")


@given(
    st.sampled_from([".jpg", ".png", ".tif"]),
    st.lists(st.tuples(st.integers(0, 250), st.integers(0, 255)), max_size=4),
)
def test_damage_gives_an_image_or_a_message(tmp_path_factory, suffix, changes):
    path = tmp_path_factory.mktemp("damage") / f"leaf{suffix}"
    PIL.Image.fromarray(RGB).save(path, dpi=(300, 300))
    data = bytearray(path.read_bytes())
    for at, value in changes:
        data[at % len(data)] = value
    path.write_bytes(data)
    with suppress(InputError):
        assert read_image(path).pixels.shape[2] == 3


def test_labels_survive_a_file_and_other_programs_read_them(tmp_path):
    imaging.write_labels(tmp_path / "labels.png", DEEP[..., 0])
    assert np.array_equal(imaging.read_labels(tmp_path / "labels.png"), DEEP[..., 0])
    assert np.array_equal(np.array(PIL.Image.open(tmp_path / "labels.png")), DEEP[..., 0])


def test_reading_every_page_of_a_tiff_parses_each_a_few_times(tmp_path, monkeypatch):
    def write(count):
        with tifffile.TiffWriter(tmp_path / "pages.tif") as file:
            for number in range(count):
                file.write(np.full((8, 8, 3), number, np.uint8), metadata=None)

    write(60)
    parse, parsed = tifffile.TiffPage.__init__, []
    monkeypatch.setattr(tifffile.TiffPage, "__init__", lambda *a, **k: parsed.append(parse(*a, **k)))
    assert [read_image(tmp_path / "pages.tif", page).pixels[0, 0, 0] for page in range(1, 61)] == [*range(60)]
    assert len(parsed) < 4 * 60
    write(3)
    assert count_pages(tmp_path / "pages.tif") == 3


def test_a_picture_over_pillows_size_limit_is_read(tmp_path, monkeypatch):
    PIL.Image.fromarray(RGB).save(tmp_path / "large.jpg")
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 10)
    assert read_image(tmp_path / "large.jpg").pixels.shape == RGB.shape


def test_regions_are_written_as_their_label_image(tmp_path):
    corners = np.random.default_rng(0).integers(0, 60, (300, 2))
    regions = [imaging.Region(top, left, np.eye(3, 5, dtype=bool)) for top, left in corners]
    imaging.write_regions(tmp_path / "a.png", regions, 63, 65)
    assert np.array_equal(PIL.Image.open(tmp_path / "a.png"), imaging.paint_labels(regions, 63, 65))
