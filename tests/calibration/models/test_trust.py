"""What a calibration cannot vouch for must show in its bound, or stop it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from calibration import (
    Chips,
    fit_calibration,
    load_calibration,
    make_conversion,
    refit_calibration,
    save_calibration,
)
from calibration.charts import card_reference, check_card_illuminant, colorchecker_reference, find_card
from calibration.devices import verify_origin
from imaging import Image, InputError, Origin, Viewing, delta_e00, lab_to_srgb, with_tone_curve, xyz_to_lab
from imaging.tables import Samples
from simulators import BROADBAND_SCANNER, leaf_sheet, patch_chart, to_fine

FIXTURES = Path(__file__).parents[2] / "fixtures"
CARD = colorchecker_reference()
SRGB = 0.05 + 0.85 * lab_to_srgb(CARD.lab)


@pytest.mark.parametrize("edition", ["colorchecker-before-2014", "colorchecker-after-2014"])
def test_a_scan_shows_the_edition_and_the_bound_still_allows_for_a_wrong_guess(edition):
    reference = card_reference(edition)
    spectra = to_fine(reference.spectra.wavelengths, reference.spectra.values).reshape(4, 6, -1)
    scan = BROADBAND_SCANNER.scan(patch_chart(spectra, 14, 3).on("black", 20), dpi=60)
    judged, stated = find_card(scan), find_card(Image(scan.pixels), reference)
    assert (judged.edition, stated.edition) == (edition, None)
    np.testing.assert_array_equal(judged.chips.lab, reference.lab)
    wide, narrow = (
        fit_calibration(card.chips, quick=True).predict([0.3, 0.4, 0.2]) for card in (judged, stated)
    )
    assert wide.de00_p90 == pytest.approx(np.hypot(narrow.de00_p90, 1.2))


@pytest.mark.parametrize("viewing", [Viewing("D65"), Viewing("D65", 10)], ids=str)
def test_a_colorcheckers_lab_for_d65_is_noticed(viewing):
    check_card_illuminant(replace(card_reference("colorchecker-after-2014"), spectra=None))
    lab = xyz_to_lab(viewing.xyz(CARD.spectra), viewing.white)
    with pytest.raises(InputError, match=str(viewing)):
        check_card_illuminant(replace(CARD, spectra=None, lab=lab))


@pytest.mark.parametrize(
    ("calibrated", "image", "may_match"),
    [
        ("Epson GT-X820", "SEIKO EPSON CORP. Perfection V600", True),
        ("Canon LiDE 220", "CanoScan LiDE220", True),
        ("Hewlett-Packard ScanJet 8200", "HP Scanjet 8200 series", True),
        ("Canon flatbed scanner", "Epson flatbed scanner", False),
        ("Canon 9000", "Nikon 9000", False),
        ("Epson Perfection V600", "EPSON Perfection V850", False),
    ],
)
def test_other_makes_and_other_models_of_a_series_are_refused(calibrated, image, may_match):
    if may_match:
        assert not verify_origin(calibrated, {"gamma": 1.8}, Origin(device=image))
    else:
        with pytest.raises(InputError, match="that device's calibration"):
            verify_origin(calibrated, {"gamma": 1.8}, Origin(device=image))


def test_a_cameras_rendering_is_undone_and_stored(paints, tmp_path):
    def jpeg(chips):
        curved = 0.5 + 0.47 * np.tanh(3 * (lab_to_srgb(chips.lab) - 0.5))
        grey = curved.mean(axis=1, keepdims=True)
        return replace(chips, rgb=(grey + 1.3 * (curved - grey)).clip(0.01, 0.99), spectra=None)

    card, others = jpeg(Chips.from_samples(replace(CARD, rgb=SRGB))), jpeg(paints)
    save_calibration(fit_calibration(card, quick=True), tmp_path / "x.cal")
    calibration = load_calibration(tmp_path / "x.cal")
    assert calibration.layered.trend.rendering is not None
    assert np.median(delta_e00(calibration.predict(others.rgb).lab, others.lab)) < 1
    greys = calibration.predict(np.linspace([0, 0, 0], [1, 1, 1], 50)).lab
    assert (np.diff(greys[:, 0]) > -0.1).all()


def test_a_scanner_keeps_a_plain_gamma(calibration):
    assert calibration.layered.trend.rendering is None


def test_refitting_a_version_1_file_keeps_its_measurements():
    stored = load_calibration(FIXTURES / "calibration-v1.cal")
    refitted, notes = refit_calibration(stored)
    np.testing.assert_array_equal(refitted.chips.rgb, stored.chips.rgb)
    assert (refitted.device, refitted.settings, refitted.glare) == (
        stored.device,
        stored.settings,
        stored.glare,
    )
    for backing in ("white", "black"):
        assert refitted.leaf_bound(backing) == stored.leaf_bound(backing)
    old, new = (each.predict([0.3, 0.4, 0.2], "leaves") for each in (stored, refitted))
    assert 0.01 < delta_e00(old.lab, new.lab) < old.de00_p90
    assert "assay" in notes[0]


def test_refitting_mends_a_reference_that_was_misread(calibration):
    as_read_before = Chips(CARD.ids, SRGB, None, xyz_to_lab(Viewing("D65").xyz(CARD.spectra)))
    refitted, notes = refit_calibration(replace(calibration, chips=as_read_before, models_version=1))
    assert delta_e00(refitted.chips.lab, CARD.lab).mean() < 0.7 and "D65" in notes[0]
    with_built_in_card = replace(
        calibration, chips=Chips.from_samples(replace(CARD, rgb=SRGB)), models_version=1
    )
    assert refit_calibration(with_built_in_card)[0].chips.reference_de00 == 1.2


@pytest.mark.parametrize(("gamma", "depth", "other_gamma"), [(2.2, 8, 1.0), (1.0, 16, 2.2)])
def test_a_scan_with_another_depth_and_tone_curve_is_refused(capture, gamma, depth, other_gamma):
    def scanner(gamma):
        return replace(BROADBAND_SCANNER, sensor=replace(BROADBAND_SCANNER.sensor, gamma=gamma))

    def scan(gamma, depth):
        return with_tone_curve(scanner(gamma).scan(leaf_sheet(count=2, size_mm=(90, 90)), 30, depth))

    chips = capture(CARD.ids, to_fine(CARD.spectra.wavelengths, CARD.spectra.values), scanner(gamma).sensor)
    calibration = fit_calibration(chips, rgb_max=2**depth - 1, quick=True)
    for any_depth in (8, 16):
        calibration.correct(scan(gamma, any_depth))
    with pytest.raises(InputError, match=f"Scan at {depth} bits"):
        calibration.correct(scan(other_gamma, 24 - depth))


def test_a_fit_keeps_the_full_scale_of_the_table(chips):
    pairs = Samples(chips.ids, rgb=chips.rgb, lab=chips.lab, rgb_max=1023)
    assert fit_calibration(pairs, quick=True).rgb_max == 1023


def test_chips_made_by_hand_give_a_file_that_opens(chips, tmp_path):
    plain = Chips(
        range(len(chips)), chips.rgb.tolist(), None, chips.lab.round().astype(int), reference_de00=1
    )
    save_calibration(fit_calibration(plain, quick=True), tmp_path / "a.cal")
    assert load_calibration(tmp_path / "a.cal").chips.reference_de00 == 1


@pytest.mark.parametrize("misspelt", [{"subject": "leaf"}, {"subject": "leaves", "backing": "Black"}])
def test_a_misspelt_subject_or_backing_does_not_give_the_general_model(calibration, misspelt):
    with pytest.raises(InputError, match="must be"):
        make_conversion(calibration, "lab", **misspelt)
