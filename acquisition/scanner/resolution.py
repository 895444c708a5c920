"""Choosing the resolution."""

from collections.abc import Mapping
from math import log

from acquisition.scanner.constraints import Constraint, allows, describe, extremes, nearest
from imaging import Image, InputError

BOTH_AXES = ("resolution",)
EACH_AXIS = ("x_resolution", "y_resolution")

_MAX_REQUEST_RATIO = 2.0
"""A request for more than this multiple of the highest resolution is refused as a mistake."""
# Below this, SANE's pixma backend averages high and low bytes separately, so dark leaves read 3-5 % low.
_PIXMA_DEEP_MODE, _PIXMA_LEAST_DEEP_DPI = "48 bits color", 300


def choose_resolution(options: Mapping[str, Constraint], mode: str, asked: int) -> tuple[int, list[str]]:
    """Return the usable resolution that is nearest to `asked`, and the names of the options to set to it."""
    present = [name for name in (*BOTH_AXES, *EACH_AXIS) if name in options]
    if not present:
        raise InputError("This device has no resolution setting, so its images would have no scale.")
    # Epson's own backend offers more resolutions through the x and y options than through the joint one.
    ways = [present, list(EACH_AXIS)] if set(EACH_AXIS) <= options.keys() else [present]
    least = _PIXMA_LEAST_DEEP_DPI if mode == _PIXMA_DEEP_MODE else 1
    offers = [
        (dpi, names)
        for names in ways
        for dpi in _candidates([options[name] for name in names], max(asked, least))
        if dpi >= least
    ]
    if not offers or asked > _MAX_REQUEST_RATIO * max(dpi for dpi, _ in offers):
        raise InputError(
            f"The scanner's resolution cannot be {asked}. It offers {describe(options[present[0]])}.",
            options=["dpi"],
        )
    return min(offers, key=lambda offer: (round(abs(log(offer[0] / asked)), 6), -offer[0]))


def resolution_note(asked_dpi: int, image: Image) -> str:
    """Return a message for the user if the scan has another resolution than they asked for, or else ""."""
    dpi = image.origin.settings.get("resolution", asked_dpi)
    if dpi == asked_dpi:
        return ""
    return f"This scanner cannot scan well at {asked_dpi} dpi, so it used the nearest resolution, {dpi} dpi."


def _candidates(constraints: list[Constraint], wanted: int) -> list[int]:
    """Return the resolutions that all these options allow: any listed ones, and the nearest in a range."""
    values = {wanted}
    for constraint in constraints:
        if isinstance(constraint, list):
            values.update(round(choice) for choice in constraint)
        elif constraint:
            low, high = extremes(constraint)
            values.add(round(float(nearest(constraint, min(max(wanted, low), high)))))
    return [
        dpi
        for dpi in sorted(values)
        if all(allows(limit, dpi) and round(float(nearest(limit, dpi))) == dpi for limit in constraints)
    ]
