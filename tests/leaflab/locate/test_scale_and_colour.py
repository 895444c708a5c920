import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from calibration import Chips, fit_calibration
from calibration.charts import colorchecker_reference
from imaging import Image, InputError, Origin, Scale, delta_e00, paint_labels, read_image
from leaflab.workflows.locate import LocateOptions, locate_leaves
from segmentation import FIELD_SHEETS
from simulators import CAMERA, LED_SCANNER, leaf_sheet, patch_chart, picture_scene, to_fine
from tests.leaf_truth import area_errors, leaves_on_field_sheet, true_areas


def worst_error(located, scene):
    return np.abs(area_errors(located, true_areas(scene))).max()


def card_spectra():
    spectra = colorchecker_reference().spectra
    return to_fine(spectra.wavelengths, spectra.values)


@pytest.fixture(scope="module")
def sheet():
    return leaf_sheet(count=4, seed=1, size_mm=(150, 150))


@pytest.fixture(scope="module")
def scan(sheet):
    return LED_SCANNER.scan(sheet, dpi=100)


@pytest.fixture(scope="module")
def field_photo():
    return CAMERA.photo(leaves_on_field_sheet(0).on("grey", 20), tilt=10)


@pytest.fixture(scope="module")
def with_card():
    leaves = leaf_sheet(count=2, seed=2, size_mm=(200, 200), area_mm=(0, 0, 200, 110))
    return leaves.with_inset(patch_chart(card_spectra().reshape(4, 6, -1), 12, 3), 50, 120)


@pytest.mark.parametrize(("dpi", "backing"), [(100, "white"), (100, "black"), (150, "blue"), (600, "white")])
def test_areas_are_within_half_a_per_cent(dpi, backing):
    scene = leaf_sheet(count=2, seed=dpi, size_mm=(150, 80), backing=backing, holes=2, bites=1)
    assert worst_error(locate_leaves(LED_SCANNER.scan(scene, dpi=dpi)), scene) < 0.5


@pytest.mark.parametrize(
    ("paper", "tilt", "turn", "table"), [("a4", 0, 0, "grey"), ("letter", 30, 200, "black")]
)
def test_a_photo_of_the_field_sheet_is_rectified_and_evenly_lit(paper, tilt, turn, table):
    scene = leaves_on_field_sheet(1, paper).on(table, 20)
    photo = CAMERA.photo(scene, tilt=tilt, turn=turn, unevenness=0.4)
    located = locate_leaves(replace(photo, origin=replace(photo.origin, is_photo=False)))
    assert (located.image.scale.source, located.flags) == ("field_sheet", ())
    assert worst_error(located, scene) < 2
    assert np.ptp(located.to_lab(cv2.blur(located.image.pixels, (9, 9))[5::100, [5, -5]])[..., 0]) < 1.5

    leaf = located.leaves[0]
    centre = np.argwhere(leaf.mask).mean(axis=0)[::-1] + np.array([leaf.left, leaf.top])
    x, y = cv2.perspectiveTransform(centre[None, None], located.to_original)[0, 0].astype(int)
    assert photo.pixels[y, x, 2] < 120


def test_a_field_sheet_with_hidden_corners_gives_no_scale(field_photo):
    located = locate_leaves(replace(field_photo, pixels=field_photo.pixels[:700]))
    assert located.image.scale is None
    assert "field_sheet_incomplete" in located.flags


def test_a_bent_field_sheet_is_flagged(field_photo):
    rows, columns = np.indices(field_photo.pixels.shape[:2], np.float32)
    bent = cv2.remap(field_photo.pixels, columns, rows + 40 * np.sin(rows / 190), cv2.INTER_LINEAR)
    assert "field_sheet_bent" in locate_leaves(replace(field_photo, pixels=bent)).flags


def test_a_tag_that_a_marker_contradicts_is_dropped(field_photo):
    located = locate_leaves(replace(field_photo, scale=Scale.from_dpi(300, "resolution")))
    assert (located.image.scale.source, located.flags) == ("field_sheet", ("dpi_tag_ignored",))


def test_a_mask_of_a_rectified_photo_can_be_given_back(field_photo):
    first = locate_leaves(field_photo)
    labels = paint_labels(first.leaves[1:], first.image.height, first.image.width)
    second = locate_leaves(field_photo, options=LocateOptions(labels=labels))
    assert [leaf.area_px for leaf in second.leaves] == [leaf.area_px for leaf in first.leaves[1:]]
    assert second.image.scale == first.image.scale


@pytest.mark.parametrize(("marker", "tilt"), [("square", 0), ("square", 7), ("dots", 25)])
def test_a_marker_of_stated_size_gives_the_scale(marker, tilt):
    picture = np.full((1000, 1000, 3), 255, np.uint8)
    if marker == "square":
        picture[20:145, 400:525] = (200, 30, 30)
    else:
        for centre in ((100, 100), (900, 100), (900, 900), (100, 900)):
            cv2.circle(picture, centre, 12, (0, 0, 0), cv2.FILLED)
    scene = leaf_sheet(count=2, seed=3, under=picture_scene(picture, 200), area_mm=(30, 35, 170, 170))
    options = LocateOptions(square_mm=25) if marker == "square" else LocateOptions(dots_mm=160)
    located = locate_leaves(CAMERA.photo(scene.on("white", 20), tilt=tilt, turn=15), options=options)
    assert located.image.scale.source == marker
    if marker == "square" and tilt:  # One square cannot correct perspective.
        assert located.flags == ("marker_skewed",)
    else:
        assert located.flags == ()
        assert worst_error(located, scene) < 1.5


@pytest.mark.parametrize("option", ["square_mm", "dots_mm", "card_mm"])
def test_a_missing_marker_gives_no_scale_at_all(scan, option):
    located = locate_leaves(scan, options=LocateOptions(**{option: 20}))
    assert (located.image.scale, located.flags) == (None, ("marker_not_found",))


def test_a_card_gives_scale_and_colour(with_card):
    photo = CAMERA.photo(with_card.on("white", 10), unevenness=0)
    located = locate_leaves(photo, options=LocateOptions(card_mm=15))
    assert (located.colour_source, located.image.scale.source) == ("card", "card")
    assert [reason for _, reason in located.set_aside] == ["colour card"]
    assert worst_error(located, with_card) < 1.5
    leaf = located.leaves[0]
    colour = located.to_lab(photo.pixels[leaf.box][leaf.mask]).mean(axis=0)
    assert min(delta_e00(colour, truth.lab) for truth in with_card.leaves) < 3


@pytest.mark.parametrize(("tilt", "flags"), [(3, ()), (15, ("marker_skewed",))])
def test_a_card_corrects_the_tilt_of_a_photo(with_card, tilt, flags):
    photo = CAMERA.photo(with_card.on("white", 25), unevenness=0, tilt=tilt)
    located = locate_leaves(photo, options=LocateOptions(card_mm=15))
    assert (located.colour_source, located.image.scale.source, located.flags) == ("card", "card", flags)
    assert [reason for _, reason in located.set_aside] == ["colour card"]
    assert worst_error(located, with_card) < 1.5


def test_a_calibration_checks_its_device_and_outranks_a_card(with_card):
    reference = colorchecker_reference()
    chips = Chips(reference.ids, LED_SCANNER.sensor.rgb(card_spectra()), None, reference.lab)
    calibration = fit_calibration(chips, quick=True)
    image = LED_SCANNER.scan(with_card, dpi=100)
    located = locate_leaves(image, calibration)
    assert located.calibration is calibration
    assert (located.colour_source, located.flags, len(located.leaves)) == (
        "calibration",
        ("device_unverified",),
        2,
    )
    assert locate_leaves(image, replace(calibration, device=image.origin.device)).flags == ()
    with pytest.raises(InputError, match="another scanner"):
        locate_leaves(image, replace(calibration, device="another scanner"))


def test_another_photos_calibration_is_checked_against_a_card_or_flagged(with_card):
    pixels = CAMERA.photo(with_card.on("white", 10), unevenness=0).pixels
    first = locate_leaves(Image(pixels, origin=Origin(is_photo=True)))

    def locate(pixels):
        located = locate_leaves(Image(pixels, origin=Origin(is_photo=True)), first.calibration)
        return located.colour_source, set(located.flags) - {"device_unverified"}

    assert locate(pixels) == ("calibration", set())
    assert locate((pixels * (0.8, 0.75, 0.65)).astype(pixels.dtype)) == ("card", {"calibration_replaced"})
    assert locate(pixels[: len(pixels) // 2]) == ("calibration", {"light_unverified"})


def test_colour_from_a_card_in_uneven_light_is_flagged(with_card):
    photo = CAMERA.photo(with_card.on("white", 10), unevenness=0)
    falloff = np.linspace(0.7, 1, photo.height)[:, None, None]
    dimmed = replace(photo, pixels=(photo.pixels * falloff).astype(photo.pixels.dtype))
    assert (locate_leaves(photo).flags, locate_leaves(dimmed).flags) == ((), ("uneven_light",))


def test_a_tag_is_kept_for_a_small_crop_but_not_for_an_impossible_size(scan):
    def scale_at(dpi):
        return locate_leaves(Image(scan.pixels, scale=Scale.from_dpi(dpi, "resolution"))).image.scale

    assert scale_at(600).dpi == pytest.approx(600)
    assert scale_at(10) is None


def with_ruler(pixels, px_per_mm):
    fine = np.full((22 * 20, 130 * 20, 3), (225, 200, 120), np.uint8)
    for tick in range(121):
        left, length_mm = 100 + 20 * tick, 7 if tick % 10 == 0 else 5 if tick % 5 == 0 else 3
        fine[: 20 * length_mm, left : left + 5] = 30
        if tick % 10 == 0:
            cv2.putText(fine, str(tick // 10), (left - 25, 230), 0, 2.6, (30, 30, 30), 6)
    ruler = cv2.resize(fine, None, fx=px_per_mm / 20, fy=px_per_mm / 20, interpolation=cv2.INTER_AREA)
    page = cv2.copyMakeBorder(pixels, 0, len(ruler) + 40, 0, 0, cv2.BORDER_REPLICATE)
    page[-20 - len(ruler) : -20, 30 : 30 + ruler.shape[1]] = ruler
    return page


def test_a_ruler_in_the_picture_checks_the_resolution():
    pixels = np.full((600, 800, 3), 245, np.uint8)
    cv2.ellipse(pixels, (400, 300), (250, 110), 20, 0, 360, (60, 120, 45), cv2.FILLED)
    pixels = with_ruler(pixels, 5)
    right, wrong = (Image(pixels, scale=Scale.from_dpi(dpi, "resolution")) for dpi in (127, 150))
    assert locate_leaves(right).image.scale == right.scale
    located = locate_leaves(wrong)
    assert (located.image.scale, located.flags) == (None, ("dpi_tag_ignored", "ruler_seen"))
    for dpi, flags in ((127, ()), (150, ("dpi_contradicted",))):
        assert locate_leaves(Image(pixels), options=LocateOptions(dpi=dpi)).flags == flags


@pytest.mark.parametrize(("dpi", "is_kept"), [(300, False), (600, True)])
def test_a_crowded_little_jpeg_keeps_only_a_fine_resolution(dpi, is_kept):
    pixels = np.full((400, 600, 3), 245, np.uint8)
    for left in range(80, 600, 110):
        cv2.ellipse(pixels, (left, 200), (35, 100), 0, 0, 360, (60, 120, 45), cv2.FILLED)
    image = Image(pixels, scale=Scale.from_dpi(dpi, "resolution"), origin=Origin(path=Path("sheet.jpg")))
    assert (locate_leaves(image).image.scale is not None) == is_kept


@pytest.mark.parametrize(("method", "tolerance"), [("thesis", 6), ("learned-merge", 10)])
def test_a_named_method_draws_the_outlines(sheet, scan, method, tolerance):
    assert worst_error(locate_leaves(scan, options=LocateOptions(method=method)), sheet) < tolerance


@pytest.mark.parametrize(
    "options", [{"dpi": 0}, {"square_mm": float("nan")}, {"dpi": 300, "dots_mm": 50}, {"method": "guesswork"}]
)
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(InputError):
        LocateOptions(**options)


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler-utils")
@pytest.mark.parametrize("paper", FIELD_SHEETS)
def test_the_printed_sheet_is_true_to_size_and_empty(cli, tmp_path, paper):
    cli("sheet", "-o", tmp_path / "sheet.pdf", "--paper", paper)
    subprocess.run(
        ["pdftoppm", "-r", "150", "-png", "-singlefile", "sheet.pdf", "page"], cwd=tmp_path, check=True
    )
    located = locate_leaves(read_image(tmp_path / "page.png"))
    assert located.image.scale.source == "field_sheet"
    assert located.image.scale.dpi == pytest.approx(150, rel=0.002)
    assert (located.leaves, located.set_aside, located.flags) == ((), (), ())


def test_the_sheet_never_replaces_another_file(cli, tmp_path):
    (tmp_path / "thesis.pdf").write_text("precious")
    cli("sheet", "-o", tmp_path / "thesis.pdf", exit_code=2)
    assert (tmp_path / "thesis.pdf").read_text() == "precious"
