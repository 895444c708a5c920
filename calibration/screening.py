"""Finding clipped and outlying chips, and refusing sets of chips that cannot give a calibration."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from calibration.measurements import Chips
from calibration.models.layered import fit_layered
from imaging import InputError, delta_e00

MIN_CHIPS = 12
MAX_CHIPS = 20_000
_UNCLIPPED = (0.1 / 255, 254.5 / 255)
_DIMMEST_WHITE = 0.02
_MIN_LAB_SPREAD = 3.0
_MIN_RGB_SPREAD = 0.005
_SAME_COLOUR = 1.0
_SUSPECT_OVER_MEDIAN = 5.0
_OUTLIER_OVER_MEDIAN = 8.0
_MIN_OUTLIER_DE00 = 3.0
_ROUNDS = 4
_MAX_OUTLIER_SHARE = 0.25
_MAX_MEDIAN_DE00 = 7.0
# With this many chips, real devices reach a median error under 1. Another maker's IT8 reference gives about
# 2. So does a very noisy capture, but the wrong reference also has outliers among the maker's own patches.
_MANY_CHIPS = 100
_MAX_MEDIAN_OF_MANY = 3.0
_DOUBTFUL_MEDIAN, _DOUBTFUL_OUTLIER_SHARE = 1.5, 0.025


@dataclass(frozen=True)
class LeftOut:
    """A chip that was not used, and the reason."""

    id: str
    reason: str
    row: int


def screen(chips: Chips) -> tuple[LeftOut, ...]:
    """Return the chips that are clipped or are outliers. Raises InputError if the rest cannot be used."""
    _check_variety(chips)
    clipped = is_clipped(chips.rgb)
    rows = np.flatnonzero(~clipped)
    if len(rows) < max(MIN_CHIPS, len(chips) / 2):
        raise InputError(
            f"{clipped.sum()} of the {len(chips)} chips are clipped at black or at full scale. "
            "Capture them again with automatic exposure and contrast off."
        )
    errors, outlying = _find_outliers(replace(chips, spectra=None).take(rows))
    if _are_mismatched(errors, outlying):
        raise InputError(
            f"The RGB values and the reference do not describe the same chips: the median error is ΔE00 "
            f"{np.median(errors):.1f}, and {outlying.sum()} of {len(rows)} chips disagree with the rest. "
            "Check that the ids match, and that the reference has the same maker and batch as the chips."
        )
    _check_variety(chips.take(rows[~outlying]))

    reasons = dict.fromkeys(np.flatnonzero(clipped).tolist(), "clipped at black or at full scale")
    for row, error in zip(rows[outlying].tolist(), errors[outlying], strict=True):
        reasons[row] = f"ΔE00 {error:.1f} from what the other chips predict: mislabelled, dusty or misread"
    return tuple(LeftOut(chips.ids[row], reasons[row], row) for row in sorted(reasons))


def is_clipped(rgb: NDArray) -> NDArray[np.bool_]:
    """Return which rows of (n, 3) RGB from 0 to 1 have a channel at black or at full scale."""
    return (rgb.min(axis=1) < _UNCLIPPED[0]) | (rgb.max(axis=1) > _UNCLIPPED[1])


def _are_mismatched(errors: NDArray, outlying: NDArray) -> bool:
    median, share = float(np.median(errors)), float(outlying.mean())
    if median > _MAX_MEDIAN_DE00 or share > _MAX_OUTLIER_SHARE:
        return True
    is_doubtful = median > _DOUBTFUL_MEDIAN and share > _DOUBTFUL_OUTLIER_SHARE
    return len(errors) >= _MANY_CHIPS and (median > _MAX_MEDIAN_OF_MANY or is_doubtful)


def _check_variety(chips: Chips) -> None:
    if len(chips) > MAX_CHIPS:
        raise InputError(f"There are {len(chips)} chips, and the limit is {MAX_CHIPS}. Use a sample of them.")
    colours = len(np.unique(np.round(chips.lab / _SAME_COLOUR), axis=0))
    if colours < MIN_CHIPS:
        raise InputError(
            f"Too few chips: a calibration needs at least {MIN_CHIPS} different colours, and there are "
            f"{colours}. Use 24 or more."
        )
    if chips.rgb.max() < _DIMMEST_WHITE:
        raise InputError(
            f"The brightest chip reaches only {chips.rgb.max():.2%} of full scale. "
            "Check the full scale and the exposure.",
            options=["rgb_max"],
        )
    if _least_spread(chips.lab) < _MIN_LAB_SPREAD:
        raise InputError("The chips are too similar. Use light and dark chips from all round the hue circle.")
    if _least_spread(chips.rgb) < _MIN_RGB_SPREAD * chips.rgb.max():
        raise InputError("The three RGB channels are too similar to tell colours apart. Capture in colour.")


def _least_spread(values: NDArray) -> float:
    """The standard deviation in the direction in which the values vary least."""
    return float(np.sqrt(max(np.linalg.eigvalsh(np.cov(values.T))[0], 0)))


def _find_outliers(chips: Chips) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return each chip's held-out ΔE00, and which chips are outliers.

    One wrong chip makes its neighbours look wrong, so all suspects are removed and predicted from the rest.
    """
    suspects = np.zeros(len(chips), bool)
    errors, variance = np.empty((2, len(chips)))
    for _ in range(_ROUNDS):
        fit = fit_layered(chips.take(~suspects), robust=True)
        errors[~suspects] = delta_e00(fit.held_out.lab, chips.lab[~suspects])
        variance[~suspects] = fit.held_out_variance
        errors[suspects] = delta_e00(fit.model.estimate(chips.rgb[suspects]).lab, chips.lab[suspects])
        variance[suspects] = fit.model.variance(chips.rgb[suspects])
        score = errors / np.sqrt(variance)
        score = np.where(errors > _MIN_OUTLIER_DE00, score / (np.median(score) + 1e-6), 0)
        if np.array_equal(suspects, score > _SUSPECT_OVER_MEDIAN):
            break
        suspects = score > _SUSPECT_OVER_MEDIAN
    return errors, score > _OUTLIER_OVER_MEDIAN
