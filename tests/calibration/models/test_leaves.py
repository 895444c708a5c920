from dataclasses import replace

import numpy as np
import pytest

from calibration import Validation, add_assay, add_measured_leaves, fit_calibration, pigment_indices
from calibration.models.leaf import BoundScale
from calibration.models.leaf_prior import REAL_LEAVES, LeafPrior
from imaging import InputError
from imaging.tables import read_spectra
from simulators import FINE_WAVELENGTHS, Sensor, to_fine
from training.leaf_prior import recipe


def errors_on(calibration, leaves, subject="leaves"):
    return Validation.of(calibration.predict(leaves.rgb, subject, "black"), leaves)


@pytest.mark.parametrize("noise", [0, 0.002])
def test_real_leaves_through_a_chip_calibration(data_dir, capture, noise):
    def seen(name):
        spectra = read_spectra(data_dir / f"spectra/{name}.csv")
        exact = capture(spectra.ids, to_fine(spectra.wavelengths, spectra.values))
        return replace(exact, rgb=np.random.default_rng(0).normal(exact.rgb, noise))

    munsell, leaves = seen("chips/munsell_matte_1269"), seen("leaves/angers_276")
    calibration = fit_calibration(munsell.take(np.random.default_rng(0).permutation(len(munsell))[:126]))
    errors = errors_on(calibration, leaves)
    assert errors.mean < (0.9 if noise else 0.7) and errors.spectral_rms < 0.0075
    assert errors.mean < errors_on(calibration, leaves, "general").mean / 2
    refined = add_measured_leaves(calibration, leaves.take(np.arange(0, 276, 9)), "black")
    assert errors_on(refined, leaves.without(range(0, 276, 9))).spectral_rms < 0.005


def test_the_bound_shows_that_inks_do_not_pin_an_infrared_tail(data_dir, capture, epson):
    curves = 0.5 ** ((2 * (FINE_WAVELENGTHS[:, None] - [650, 540, 450]) / [100, 90, 70]) ** 2)

    def seen(spectra):
        fine = to_fine(spectra.wavelengths, spectra.values)
        exact = capture(spectra.ids, fine, Sensor.from_curves(FINE_WAVELENGTHS, curves))
        return replace(exact, rgb=np.random.default_rng(0).normal(exact.rgb, 0.002))

    calibration = fit_calibration(seen(epson.spectra.take(np.arange(0, len(epson), 23))))
    leaves = seen(read_spectra(data_dir / "spectra/leaves/angers_276.csv"))
    errors = errors_on(calibration, leaves)
    assert errors.mean < 3
    assert np.mean(errors.de00 < calibration.predict(leaves.rgb, "leaves").de00_p90) > 0.85


def test_the_wider_bound_covers_materials_unlike_the_chips(data_dir, capture, calibration):
    spectra = read_spectra(data_dir / "spectra/objects/joensuu_natural_219.csv")
    plants = capture(spectra.ids, to_fine(spectra.wavelengths, spectra.values))
    bound = np.hypot(calibration.predict(plants.rgb).de00_p90, calibration.metamerism_de00)
    assert 0.86 < np.mean(errors_on(calibration, plants, "general").de00 < bound) < 0.99


def test_sensitivities_peak_at_the_diodes(calibration):
    curves = calibration.sensitivities
    assert curves.wavelengths[curves.values.argmax(axis=1)] == pytest.approx([628, 524, 466], abs=12)


def test_leaf_model_gives_way_smoothly_to_the_general_one(calibration, green_leaves):
    ramp = np.linspace(green_leaves[0].rgb[0], [0.2, 0.3, 0.8], 200)
    prediction = calibration.predict(ramp, "leaves")
    assert prediction.leaf_weight[[0, -1]].tolist() == [1, 0]
    assert np.abs(np.diff(prediction.lab, axis=0)).max() < 1.5
    assert prediction.lab[-1] == pytest.approx(calibration.predict(ramp[-1]).lab)


def test_no_leaf_model_where_sensitivities_cannot_explain_the_chips(chips, green_leaves):
    # No filter imitates a saturation boost that is applied after the tone curve.
    grey = chips.rgb.mean(axis=1, keepdims=True)
    boosted = 0.5 + 0.45 * np.tanh(3 * (grey - 0.5) + 9 * (chips.rgb - grey))
    calibration = fit_calibration(replace(chips, rgb=boosted))
    assert calibration.leaf_bound() is None
    assert calibration.predict(boosted, "leaves").de00_p90.min() > 2


def test_measured_leaves_correct_a_bias_and_confirm_the_bound(calibration, green_leaves):
    shifted = replace(green_leaves[0], rgb=green_leaves[0].rgb * [1.04, 1, 1])
    measured, rest = shifted.take(np.arange(30)), shifted.without(range(30))
    refined = add_measured_leaves(calibration, measured, "black")
    assert errors_on(refined, rest).mean < errors_on(calibration, rest).mean / 2
    assert (refined.leaf_bound("black"), refined.leaf_bound("white")) == ("measured", "simulated")
    with pytest.raises(InputError, match="ids match"):
        add_measured_leaves(calibration, replace(measured, rgb=measured.rgb / 2))


def test_chlorophyll_needs_assays(calibration, green_leaves):
    leaves, chlorophyll = green_leaves
    spectra = calibration.predict(leaves.rgb, "leaves").spectra
    assert calibration.chlorophyll(spectra) is None
    assert np.corrcoef(pigment_indices(spectra)["chlorophyll_index"], chlorophyll)[0, 1] > 0.7

    assayed = add_assay(calibration, leaves.rgb[:40], chlorophyll[:40])
    error = np.sqrt(np.nanmean((assayed.chlorophyll(spectra[40:]) - chlorophyll[40:]) ** 2))
    assert error == pytest.approx(assayed.assay.rmse, rel=0.5) and error < 0.6 * chlorophyll.std()
    assert np.isnan(assayed.chlorophyll(np.full(31, 0.8)))
    for amounts, cause in ((chlorophyll[40:80], "does not predict"), (chlorophyll[:40] * 10, "mg/m²")):
        with pytest.raises(InputError, match=cause):
            add_assay(calibration, leaves.rgb[:40], amounts)


def test_a_collection_that_the_prior_did_not_see(data_dir):
    left_out = "ecosis_californiatraits"
    (trial,) = recipe.trials(recipe.LED, "white", seed=0, only=left_out)
    de00, rms, covered = trial.score(BoundScale(*LeafPrior.shipped().bound_scales[0]))
    assert de00 < 0.5 and rms < 0.0048 and 0.86 < covered < 0.99


def test_the_shipped_prior_is_the_recipes(data_dir):
    np.testing.assert_allclose(recipe.fit_prior().means, LeafPrior.shipped().means, atol=1e-3)


@pytest.mark.parametrize("backing", ["white", "black"])
def test_drawn_leaves_are_leaves(backing):
    leaves = LeafPrior.shipped().draw(backing, np.random.default_rng(0))
    blue, green, red, infrared = np.median(leaves.resample([450, 550, 670, 750]).values[:REAL_LEAVES], axis=0)
    assert 0 < leaves.values.min() < max(blue, red) < green / 1.5 < infrared / 3 < leaves.values.max() <= 1
