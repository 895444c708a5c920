"""Which chip to measure next, whether a reading can be right, and when to stop."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from calibration import Calibration
from calibration.chips import PageChip, fit_response
from leaflab.workflows.session.journal import Record

_OPEN_PAGE_BONUS = 1.3
"""Turning a page takes time, so chips on the open page are preferred by this factor."""
_TREND_CHIPS = 30
_MIN_GAIN = 0.03
_LIFT_SHARES = np.linspace(0.3, 0.95, 27)


def choose_chip(record: Record, model: Calibration | None) -> PageChip | None:
    """The chip that the model is least sure of.

    Before there is a model, the one most unlike those measured.
    """
    unread = record.unread()
    if not unread:
        return None
    rgb = np.array([chip.rgb for chip in unread])
    if not record.readings:
        return unread[rgb.min(axis=1).argmax()]
    if model is None:
        worth = ((rgb[:, None] - record.pairs()[0]) ** 2).sum(axis=-1).min(axis=1)
    else:
        worth = model.remaining_variance(rgb) - 1
    open_page = record.chips()[next(reversed(record.readings))].page
    worth *= [_OPEN_PAGE_BONUS if chip.page == open_page else 1 for chip in unread]
    return unread[worth.argmax()]


def find_mismatch(record: Record, chip: PageChip, spectrum: NDArray) -> str | None:
    """A message if this (1, 31) spectrum does not fit the chip's scanned colour, or else None."""
    response = fit_response(*record.pairs())
    rgb = np.array([chip.rgb])
    if not response.doubts(rgb, spectrum)[0]:
        return None
    chips = list(record.chips().values())
    as_others = response.p_value(np.array([other.rgb for other in chips]), spectrum)
    as_lifted = response.p_value(rgb, spectrum / _LIFT_SHARES[:, None])
    return f"That reading does not match the scan. {_likely_cause(chips, as_others, as_lifted.max())}"


def has_levelled_off(errors: Mapping[int, float]) -> bool:
    """Whether the cross-validated error has almost stopped falling."""
    history = list(errors.values())
    if len(history) < 2 * _TREND_CHIPS:
        return False
    earlier, recent = np.mean(history[-_TREND_CHIPS - 10 : -_TREND_CHIPS]), np.mean(history[-10:])
    return bool(recent > (1 - _MIN_GAIN) * earlier)


def _likely_cause(chips: Sequence[PageChip], as_others: NDArray, as_lifted: float) -> str:
    plausible = 0.01
    causes = []
    if as_lifted > plausible:
        causes.append("is too dark, as from a lifted probe")
    if as_others.max() > plausible:
        causes.append(f"looks like {chips[int(as_others.argmax())]}")
    return (
        f"It {', or '.join(causes)}." if causes else "Check the chip, and hold the probe flat on its centre."
    )
