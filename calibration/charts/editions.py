"""Deciding which edition of a card an image shows."""

from collections.abc import Mapping
from dataclasses import replace

from numpy.typing import NDArray

from calibration.measurements import Chips, Validation
from calibration.models.layered import fit_layered
from calibration.screening import MIN_CHIPS, is_clipped
from imaging.tables import Samples


def likeliest_edition(editions: Mapping[str, Samples], rgb: NDArray, usable: NDArray) -> str:
    """Return the edition with the lowest leave-one-out error. It is reliable in a scan, less so in a JPEG."""
    usable = usable & ~is_clipped(rgb)

    def error(name: str) -> float:
        chips = Chips.from_samples(replace(editions[name], rgb=rgb, spectra=None)).take(usable)
        return Validation.of(fit_layered(chips).held_out, chips).mean

    return min(editions, key=error) if usable.sum() >= MIN_CHIPS else next(iter(editions))
