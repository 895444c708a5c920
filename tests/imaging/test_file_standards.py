"""Rules of TIFF 6.0, PNG, EXIF and the other formats that few files call on."""

import struct

import imagecodecs
import numpy as np
import PIL.Image
import pillow_heif
import pytest
import tifffile
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

import imaging
from imaging import InputError, read_image
from imaging.files.png import SIGNATURE_AND_HEADER_BYTES, png_chunk

GREEN = np.full((16, 24, 3), (60, 140, 40), np.uint8)
NOISE = np.random.default_rng(0).integers(0, 65536, (16, 24, 3), np.uint16)
WHITE_LAB = (100, 0, 0)
ADOBE_XY = (0.3127, 0.3290, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
SRGB_XY = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)


def lab_in(path):
    image = read_image(path)
    return imaging.lab_converter(image)(image.pixels)[0, 0]


def green_in(space):
    """By colour-science, which shares nothing with the profiles."""
    import colour

    d50 = colour.XYZ_to_xy(imaging.D50_WHITE)
    xyz = colour.RGB_to_XYZ(GREEN[0, 0] / 255, space, d50, "Bradford", apply_cctf_decoding=True)
    return imaging.xyz_to_lab(xyz)


def rationals(values):
    return [part for value in values for part in (round(value * 10000), 10000)]


@pytest.fixture
def tif(tmp_path):
    def write(pixels, **options):
        tifffile.imwrite(tmp_path / "a.tif", pixels, metadata=None, **{"photometric": "rgb"} | options)
        return tmp_path / "a.tif"

    return write


@pytest.fixture
def png(tmp_path):
    def write(**chunks):
        data, at = bytes(imagecodecs.png_encode(GREEN)), SIGNATURE_AND_HEADER_BYTES
        extra = b"".join(png_chunk(kind.encode(), content) for kind, content in chunks.items())
        (tmp_path / "a.png").write_bytes(data[:at] + extra + data[at:])
        return tmp_path / "a.png"

    return write


@pytest.fixture(params=[".jpg", ".tif"])
def with_exif(tmp_path, request):
    def write(tags=None, detail=None, gps=None):
        exif = PIL.Image.Exif()
        exif.update((tags or {}) | {IFD.Exif: detail or {}, IFD.GPSInfo: gps or {}})
        path = tmp_path / f"a{request.param}"
        PIL.Image.fromarray(GREEN).save(path, exif=exif.tobytes(), dpi=(300, 300))
        return path

    return write


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_big_endian_strips_are_the_picture(tif, compression):
    (strip,) = imaging.read_strips(tif(NOISE, byteorder=">", compression=compression))
    assert np.array_equal(strip.pixels, NOISE)


def test_strips_of_32_bit_integers_share_one_full_scale(tif, monkeypatch):
    monkeypatch.setattr("imaging.files.reading._STRIP_PIXELS", 24)
    pixels = NOISE.astype(np.uint32)
    pixels[0] = 200
    assert {strip.pixels.dtype.name for strip in imaging.read_strips(tif(pixels))} == {"uint16"}


@pytest.mark.parametrize("subifds", [0, 1])
def test_a_thumbnail_that_comes_first_is_not_the_picture(tmp_path, subifds):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        camera = [(Base.Make, "s", 0, "Leica")]
        file.write(GREEN[::4, ::4], subfiletype=1, subifds=subifds, extratags=camera, metadata=None)
        file.write(NOISE, resolution=(300, 300), metadata=None)
    image = read_image(tmp_path / "a.tif")
    assert np.array_equal(image.pixels, NOISE)
    assert (image.origin.device, image.scale) == ("Leica", None)


@pytest.mark.parametrize(
    ("photometric", "colour", "extras"),
    [
        ("rgb", (0, 0, 0, 255), ["unspecified", "unassalpha"]),
        ("minisblack", (0, 255), ["unspecified", "unassalpha"]),
        ("miniswhite", (0,), ["assocalpha"]),
        ("miniswhite", (200,), ["unassalpha"]),
        ("separated", (90, 90, 90, 255), ["unassalpha"]),
        ("cielab", (20, 30, 40), ["unassalpha"]),
    ],
)
def test_every_kind_of_tiff_may_be_transparent(tif, photometric, colour, extras):
    pixels = np.full((4, 4, len(colour) + 1), (*colour, 0), np.uint8)
    path = tif(pixels, photometric=photometric, extrasamples=extras, planarconfig="contig")
    assert lab_in(path) == pytest.approx(WHITE_LAB, abs=0.1)


def test_lab_may_be_lightness_alone(tif):
    path = tif(np.full((4, 4), 102, np.uint8), photometric="minisblack")
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages.first.tags["PhotometricInterpretation"].overwrite(8)
    assert read_image(path).is_grey
    assert lab_in(path) == pytest.approx((40, 0, 0), abs=0.1)


def test_a_palette_of_8_bit_values_is_not_black(tif):
    palette = np.zeros((3, 256), np.uint16)
    palette[:, 0] = GREEN[0, 0]
    path = tif(np.zeros((16, 24), np.uint8), photometric="palette", colormap=palette)
    assert lab_in(path) == pytest.approx(green_in("sRGB"), abs=0.1)


def test_inks_other_than_cmyk_are_refused(tif):
    path = tif(np.zeros((4, 4, 4), np.uint8), photometric="separated", extratags=[(332, "H", 1, 2)])
    with pytest.raises(InputError, match="kind of TIFF colour"):
        read_image(path)


def test_ycbcr_that_no_decoder_converts_is_refused(tif):
    path = tif(np.moveaxis(GREEN, -1, 0), planarconfig="separate", compression="jpeg")
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages.first.tags["PhotometricInterpretation"].overwrite(6)
    with pytest.raises(InputError, match="kind of TIFF colour"):
        read_image(path)


def test_a_resolution_without_a_unit_gives_the_shape_of_a_pixel(tif, png):
    for path in (
        tif(GREEN, resolution=(2, 1), resolutionunit="none"),
        png(pHYs=struct.pack(">IIB", 2, 1, 0)),
    ):
        image = read_image(path)
        assert (image.pixels.shape, image.scale) == ((32, 24, 3), None)


def test_tiff_may_name_its_primaries(tif):
    tags = [(318, "2I", 2, rationals(ADOBE_XY[:2])), (319, "2I", 6, rationals(ADOBE_XY[2:]))]
    assert lab_in(tif(GREEN, extratags=tags)) == pytest.approx(green_in("Adobe RGB (1998)"), abs=0.1)


def chromaticities(xy):
    return struct.pack(">8I", *(round(value * 100_000) for value in xy))


@pytest.mark.parametrize(
    ("chunks", "space"),
    [
        ({"gAMA": struct.pack(">I", 45455), "cHRM": chromaticities(SRGB_XY)}, "sRGB"),
        ({"gAMA": struct.pack(">I", 45471), "cHRM": chromaticities(ADOBE_XY)}, "Adobe RGB (1998)"),
        ({"sRGB": b"\0", "gAMA": struct.pack(">I", 100_000)}, "sRGB"),
        ({"gAMA": bytes(4), "cHRM": bytes(32)}, "sRGB"),
        ({"sRGB": b"\0", "cICP": bytes([12, 13, 0, 1])}, "Display P3"),
    ],
)
def test_png_may_name_its_colour_space(png, chunks, space):
    assert lab_in(png(**chunks)) == pytest.approx(green_in(space), abs=0.1)
    assert (read_image(png(**chunks)).icc_profile is None) == (space == "sRGB")


def test_a_linear_png_is_not_read_as_srgb(png):
    expected = imaging.xyz_to_lab(GREEN[0, 0] / 255 @ imaging.SRGB_TO_XYZ.T)
    assert lab_in(png(gAMA=struct.pack(">I", 100_000))) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("code_points", [(9, 16, 0, 1), (1, 1, 0, 0)])
def test_hdr_and_narrow_range_are_refused(png, code_points):
    with pytest.raises(InputError, match="HDR or video"):
        read_image(png(cICP=bytes(code_points)))


def test_heic_may_name_its_colour_space(tmp_path):
    picture = pillow_heif.from_pillow(PIL.Image.fromarray(GREEN))
    picture.save(tmp_path / "a.heic", quality=-1, chroma=444, color_primaries=12, transfer_characteristic=13)
    assert lab_in(tmp_path / "a.heic") == pytest.approx(green_in("Display P3"), abs=1)


def test_avif_may_name_its_colour_space(tmp_path):
    PIL.Image.fromarray(GREEN).save(path := tmp_path / "a.avif", quality=100)
    before, marker, after = path.read_bytes().partition(b"colrnclx")
    assert lab_in(path) == pytest.approx(green_in("sRGB"), abs=1)
    path.write_bytes(before + marker + struct.pack(">HH", 12, 13) + after[4:])
    assert lab_in(path) == pytest.approx(green_in("Display P3"), abs=1)
    path.write_bytes(before + marker + struct.pack(">HH", 9, 16) + after[4:])
    with pytest.raises(InputError, match="HDR"):
        read_image(path)


def test_a_cameras_adobe_rgb_has_no_embedded_profile(tmp_path):
    exif = PIL.Image.Exif()
    exif[IFD.Exif] = {Base.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}
    PIL.Image.fromarray(GREEN).save(tmp_path / "a.jpg", exif=exif.tobytes(), quality=100)
    assert lab_in(tmp_path / "a.jpg") == pytest.approx(green_in("Adobe RGB (1998)"), abs=1)


def test_primaries_left_over_from_before_a_conversion_to_srgb_are_ignored(with_exif):
    stale = {Base.WhitePoint: ADOBE_XY[:2], Base.PrimaryChromaticities: ADOBE_XY[2:]}
    assert read_image(with_exif(stale)).icc_profile
    assert read_image(with_exif(stale, {Base.ColorSpace: 1})).icc_profile is None


@pytest.mark.parametrize("white", [100, 1000, 4095])
def test_pnm_states_its_white(tmp_path, white):
    samples = np.array([white, white // 5, 0], ">u2" if white > 255 else "u1")
    (tmp_path / "a.ppm").write_bytes(b"P6 # 9 9\n1 1\n%d\n" % white + samples.tobytes())
    assert imaging.to_unit(read_image(tmp_path / "a.ppm").pixels)[0, 0] == pytest.approx(
        (1, 0.2, 0), abs=1e-4
    )


def test_jpeg_2000_states_its_depth(tmp_path):
    (tmp_path / "a.jp2").write_bytes(
        imagecodecs.jpeg2k_encode(NOISE >> 4, bitspersample=12, codecformat="jp2")
    )
    assert read_image(tmp_path / "a.jp2").pixels == pytest.approx(NOISE, abs=16)


def test_exif_may_say_that_an_unknown_device_is_a_scanner(with_exif):
    assert read_image(with_exif({Base.Make: "Qidenus"})).scale is None
    assert read_image(with_exif({Base.Make: "Qidenus"}, {Base.FileSource: b"\2"})).scale.dpi == 300


def test_an_aperture_of_zero_is_no_lens(with_exif):
    assert read_image(with_exif(detail={Base.FNumber: IFDRational(0, 1)})).scale.dpi == 300


def test_each_time_has_its_own_offset_and_may_be_blank(with_exif):
    times = {
        Base.DateTimeOriginal: "    :  :     :  :  ",
        Base.OffsetTimeOriginal: "-03:00",
        Base.DateTimeDigitized: "2026:05:04 09:30:00",
        Base.OffsetTimeDigitized: "+07:00",
    }
    assert read_image(with_exif(detail=times)).origin.captured_at == "2026-05-04T09:30:00+07:00"


@pytest.mark.parametrize(
    "fix", [{GPS.GPSLatitude: (7, 30, 0), GPS.GPSStatus: "V"}, {GPS.GPSLatitude: (IFDRational(0, 0),) * 3}]
)
def test_a_void_fix_is_no_place(with_exif, fix):
    assert read_image(with_exif(gps={GPS.GPSLatitudeRef: "N"} | fix)).origin.latitude is None
