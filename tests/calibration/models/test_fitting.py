from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibration import Chips, Validation, compare_models, fit_calibration
from calibration.models.gaussian_process import Kernel, fit_process
from calibration.models.network import _backpropagate, _forward, _random_layers
from imaging import InputError, Origin, delta_e00, spectra_to_lab
from simulators import LED_SCANNER


def errors_on(calibration, chips):
    return Validation.of(calibration.predict(chips.rgb), chips)


@pytest.mark.parametrize(
    ("model", "size", "most"),
    [("default", 24, 1.25), ("default", 126, 0.72), ("default", 500, 0.55), ("network", 126, 1.7)],
)
def test_real_scanner_pairs(epson, model, size, most):
    order = np.random.default_rng(0).permutation(len(epson))
    calibration, test = fit_calibration(epson.take(order[:size]), model), epson.take(order[size:])
    errors = errors_on(calibration, test)
    assert errors.mean < most
    assert 0.86 <= np.mean(errors.de00 <= calibration.predict(test.rgb).de00_p90) <= 0.95
    assert not calibration.left_out


def test_stated_error_is_that_of_new_chips(calibration, others):
    assert calibration.validation.mean == pytest.approx(errors_on(calibration, others).mean, rel=0.3)
    assert calibration.validation.mean > 1.2 * errors_on(calibration, calibration.used).mean


def test_repeated_chips_do_not_vouch_for_each_other(chips):
    once = chips.take(np.arange(30))
    repeated = once.take(np.tile(np.arange(30), 8))
    assert fit_calibration(repeated).validation.mean > 0.8 * fit_calibration(once).validation.mean


def test_linear_device_is_as_good_as_a_gamma_one(calibration, capture, chips, others):
    sensor = replace(LED_SCANNER.sensor, gamma=1.0, white_level=0.3)
    train, test = (capture(each.ids, each.spectra.values, sensor) for each in (chips, others))
    linear = fit_calibration(train, quick=True)
    assert errors_on(linear, test).mean < 1.2 * errors_on(calibration, others).mean
    assert delta_e00(linear.to_lab()(test.rgb), linear.predict(test.rgb).lab).mean() < 0.2


@given(rgb=st.tuples(*[st.floats(0, 1)] * 3), subject=st.sampled_from(["general", "leaves"]))
def test_any_rgb_gives_a_reflectance_of_the_stated_colour(calibration, rgb, subject):
    prediction = calibration.predict(rgb, subject)
    assert prediction.spectra.min() >= 0 and prediction.spectra.max() <= 1
    assert spectra_to_lab(prediction.spectra) == pytest.approx(prediction.lab, abs=1e-6)
    assert 0 < prediction.de00_p90 < 100


def test_unseen_colours_are_flagged_with_a_wider_bound(calibration):
    seen, unseen = calibration.predict(calibration.used.rgb), calibration.predict([[0, 1, 0], [1, 0, 1]])
    assert not seen.outside.any() and unseen.outside.all()
    assert unseen.de00_p90.min() > seen.de00_p90.max()


def test_shapes_are_kept_and_bad_rgb_is_refused(calibration):
    assert calibration.predict(np.full((2, 5, 3), 0.5), "leaves").spectra.shape == (2, 5, 31)
    assert calibration.predict(np.empty((0, 3)), "leaves").lab.shape == (0, 3)
    for rgb in ([128, 128, 128], [0.5, np.nan, 0.5], [0.5, 0.5]):
        with pytest.raises(InputError, match="from 0 to 1"):
            calibration.predict(rgb)


def test_bytes_and_words_agree(calibration, others):
    pixels = np.rint(others.rgb * 255).astype(np.uint8)
    to_lab = calibration.to_lab()
    assert to_lab(pixels) == pytest.approx(to_lab(pixels.astype(np.uint16) * 257), abs=1e-3)
    assert delta_e00(to_lab(pixels), calibration.predict(pixels / 255).lab).mean() < 0.1


@pytest.mark.parametrize(("model", "most"), [("default", 1.5), ("network-rgb", 3)])
def test_colour_only(chips, others, model, most):
    calibration = fit_calibration(replace(chips, spectra=None), model)
    assert calibration.predict(others.rgb).spectra is None and calibration.leaf_bound() is None
    assert errors_on(calibration, others).mean < most


def test_default_is_compared_with_the_network(calibration):
    comparison = compare_models(calibration)
    assert comparison["default"].mean < comparison["network"].mean


def test_bad_chips_are_named_and_do_no_harm(calibration, chips, others):
    rgb = chips.rgb.copy()
    dark, light = np.argsort(chips.lab[:, 0])[[5, -5]]
    rgb[[dark, light]] = rgb[[light, dark]]
    dusty, clipped = np.argsort(chips.lab[:, 0])[[0, -1]]
    rgb[dusty] += 0.1
    rgb[clipped, 0] = 1
    spoilt = fit_calibration(replace(chips, rgb=rgb))
    reasons = {chip.id: chip.reason for chip in spoilt.left_out}
    assert reasons.keys() == {chips.ids[row] for row in (dark, light, dusty, clipped)}
    assert "clipped" in reasons[chips.ids[clipped]]
    assert errors_on(spoilt, others).mean < 1.15 * errors_on(calibration, others).mean


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda chips: chips.take(np.arange(8)), "Too few"),
        (lambda chips: chips.take(np.arange(40) % 6), "Too few"),
        (lambda chips: replace(chips, lab=chips.lab * [1, 0.05, 1]), "too similar"),
        (lambda chips: replace(chips, rgb=chips.rgb[:, [1, 1, 1]]), "channels are too similar"),
        (lambda chips: replace(chips, rgb=chips.rgb / 257), "full scale"),
        (lambda chips: replace(chips, rgb=np.minimum(chips.rgb * 2.5, 1)), "clipped"),
        (lambda chips: replace(chips, rgb=np.roll(chips.rgb, 1, axis=0)), "same chips"),
        (lambda chips: Chips(chips.ids, chips.rgb, None, chips.lab * np.nan), "missing"),
    ],
)
def test_refusals(chips, spoil, cause):
    with pytest.raises(InputError, match=cause):
        fit_calibration(spoil(chips))


def test_there_is_more_to_learn_from_unseen_chips_than_from_fitted_ones(chips, others):
    draft = fit_calibration(chips.take(np.arange(14)), quick=True)
    assert np.median(draft.remaining_variance(others.rgb)) > draft.remaining_variance(draft.used.rgb).max()


@pytest.mark.parametrize(
    ("origin", "outcome"),
    [
        (Origin(device="maker  scan 20", settings={"gamma": 2.0, "resolution": 600}), True),
        (Origin(), False),
        (Origin(device="Maker Scan 20"), False),
        (Origin(device="Maker FlatScan 20"), False),
        (Origin(device="Maker Scan 90", settings={"gamma": 2.0}), "is from"),
        (Origin(device="Other D800"), "is from"),
        (Origin(device="Maker Scan 20", settings={"gamma": 1.0}), "gamma"),
        (Origin(is_photo=True, settings={"raw": True}), "RAW"),
        (Origin(settings={"converted_to": "xyz"}), "already"),
    ],
)
def test_device_check(calibration, origin, outcome):
    if isinstance(outcome, bool):
        assert calibration.check_device(origin) is outcome
    else:
        with pytest.raises(InputError, match=outcome):
            calibration.check_device(origin)


def test_closed_form_leave_one_out_equals_refitting():
    random = np.random.default_rng(0)
    points, targets, kernel = random.normal(size=(20, 3)), random.normal(size=(20, 2)), Kernel(1.0, 0.1, 1.0)
    fit, without = fit_process(points, targets, kernel), fit_process(points[1:], targets[1:], kernel).process
    assert fit.held_out_mean[0] == pytest.approx(without.mean(points[:1])[0], abs=1e-4)
    assert fit.held_out_variance[0] == pytest.approx(without.variance(points[:1])[0], rel=1e-4)


def test_backpropagation_matches_finite_differences():
    layers, inputs = _random_layers((3, 4, 5, 2), 0), np.random.default_rng(1).normal(size=(6, 3))
    nudges = [1e-7 * layer for layer in _random_layers((3, 4, 5, 2), 2)]
    nudged = tuple(layer + nudge for layer, nudge in zip(layers, nudges, strict=True))
    change = (_forward(nudged, inputs)[-1] - _forward(layers, inputs)[-1]).ravel()
    assert _backpropagate(layers, inputs) @ np.concatenate(
        [each.ravel() for each in nudges]
    ) == pytest.approx(change, rel=1e-4)
