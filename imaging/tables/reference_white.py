"""Finding the illuminant of a reference's Lab or XYZ, and converting the colours to D50.

Reading D65 colours as D50 turns every grey blue, so the stated illuminant is checked against the grey
patches.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaging.colorimetry import D50_WHITE, lab_to_xyz, xyz_to_lab
from imaging.errors import InputError
from imaging.viewing import Viewing

_D50, _D65 = Viewing(), Viewing("D65")
_USUAL_ILLUMINANTS = ("D50", "D65", "D55", "D75", "C", "A", "FL2", "FL7", "FL11")
_FAR_FROM_D50 = tuple(map(Viewing, ("D65", "D75", "C", "A", "FL2", "FL11")))
_WHITE_TOLERANCE = 0.004
_MAX_GREY_CHROMA = 5.5
"""For a patch scaled to Y = 0.5. On this scale, D65 is 14 away from D50."""
_DARKEST_GREY_Y = 0.02
_MIN_GREYS, _MIN_GREY_L_RANGE, _MIN_LIGHTEST_GREY = 3, 30.0, 0.6
_MAX_Z_TO_Y_RATIO = 1.07
_HOW_TO_STATE = "Give the illuminant that its colours are for, such as D50, D65 or D65/10."


@dataclass(frozen=True, eq=False)
class StatedColours:
    """A file's colours as written. It has Lab, XYZ (white has Y = 1) or both."""

    path: Path
    lab: NDArray | None
    xyz: NDArray | None
    viewings: set[Viewing]
    """The illuminants and observers that the file names."""
    format_means_d50: bool = False


@dataclass(frozen=True, eq=False)
class D50Colours:
    lab: NDArray
    conversion_de00: float = 0.0
    notes: tuple[str, ...] = ()


def in_d50(colours: StatedColours, given: Viewing | None) -> D50Colours:
    """Convert to CIELAB under D50 and 2°. `given` is the user's choice, and overrides the file."""
    if colours.lab is None:
        assert colours.xyz is not None
        viewing = given or _viewing_of_xyz(colours, colours.xyz)
        return _converted(colours.path, colours.xyz, viewing)
    xyz = lab_to_xyz(colours.lab)
    if _tinted_grey_scale(xyz) == _D65 and _greys(xyz, _D65)[xyz[:, 1].argmax()]:
        # XYZ under D65 was turned into Lab with the white of D50.
        return _converted(colours.path, xyz, given or _viewing_of_xyz(colours, xyz))
    viewing = given or _implied_by_both(colours) or _only_stated(colours) or _D50
    if viewing == _D50:
        return D50Colours(colours.lab)
    return _converted(colours.path, lab_to_xyz(colours.lab, viewing.white), viewing)


def viewing_with_white(white: NDArray) -> Viewing | None:
    usual = [Viewing(name, observer) for name in _USUAL_ILLUMINANTS for observer in (2, 10)]
    distances = [np.abs(viewing.white / white - 1).max() for viewing in usual]
    return usual[np.argmin(distances)] if min(distances) < _WHITE_TOLERANCE else None


def unknown_white(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: {cause} {_HOW_TO_STATE}", options=["illuminant"])


def _converted(path: Path, xyz: NDArray, viewing: Viewing) -> D50Colours:
    if viewing == _D50:
        return D50Colours(xyz_to_lab(xyz, D50_WHITE))
    error = viewing.conversion_de00
    note = (
        f"{path}: its colours are for {viewing}, and were converted to D50/2°. That adds an error of about "
        f"ΔE00 {error:.1f}, which the error bound includes. Spectra would need no conversion."
    )
    return D50Colours(viewing.to_d50_lab(xyz), error, (note,))


def _only_stated(colours: StatedColours) -> Viewing | None:
    if len(colours.viewings) > 1:
        names = " and ".join(sorted(map(str, colours.viewings)))
        raise unknown_white(colours.path, f"it names both {names}.")
    return next(iter(colours.viewings), None)


def _implied_by_both(colours: StatedColours) -> Viewing | None:
    """Deduce the white point from the Lab and XYZ of the same samples."""
    if colours.lab is None or colours.xyz is None:
        return None
    relative = lab_to_xyz(colours.lab, np.ones(3))
    return viewing_with_white(colours.xyz.sum(axis=0).clip(1e-9) / relative.sum(axis=0).clip(1e-9))


def _viewing_of_xyz(colours: StatedColours, xyz: NDArray) -> Viewing:
    stated, tinted = _only_stated(colours), _tinted_grey_scale(xyz)
    if stated:
        likelier = _D50 if _has_grey_scale(xyz, _D50) and not tinted else tinted
        if likelier and _greys(xyz, likelier).sum() > 2 * _greys(xyz, stated).sum() + 1:
            raise unknown_white(
                colours.path, f"it names {stated}, but its grey patches look like {likelier.illuminant}."
            )
        return stated
    if tinted == _D65:
        return _D65
    if tinted:
        raise unknown_white(colours.path, f"its grey patches look like {tinted.illuminant}, not D50.")
    for_d50, for_d65 = (int(_greys(xyz, viewing).sum()) for viewing in (_D50, _D65))
    # D65 colours that are read as D50 seem to reflect too much blue, compared with the lightest patch.
    has_excess_blue = xyz[:, 2].max() / D50_WHITE[2] > _MAX_Z_TO_Y_RATIO * xyz[:, 1].max()
    is_clearly_d50 = _has_grey_scale(xyz, _D50) and for_d50 > for_d65 and not has_excess_blue
    if not (is_clearly_d50 or (colours.format_means_d50 and for_d50 + 1 >= for_d65)):
        raise unknown_white(
            colours.path,
            "it does not name the illuminant of its XYZ, and has too few grey patches to show it.",
        )
    return _D50


def _tinted_grey_scale(xyz: NDArray) -> Viewing | None:
    """Return the illuminant under which the grey patches are neutral, if that is clearly not D50."""
    under_d50 = _greys(xyz, _D50).sum()
    candidates = [viewing for viewing in _FAR_FROM_D50 if _has_grey_scale(xyz, viewing)]
    counts = [_greys(xyz, viewing).sum() for viewing in candidates]
    if max(counts, default=0) <= 2 * under_d50 + 2:
        return None
    greys = xyz[_greys(xyz, candidates[np.argmax(counts)])]
    return min(candidates, key=lambda viewing: np.median(_tint(greys, viewing)))


def _has_grey_scale(xyz: NDArray, viewing: Viewing) -> bool:
    """Whether several patches are neutral, including a very light one.

    A series of browns has none so light.
    """
    greys = xyz[_greys(xyz, viewing)]
    return (
        len(greys) >= _MIN_GREYS
        and np.ptp(xyz_to_lab(greys)[:, 0]) > _MIN_GREY_L_RANGE
        and greys[:, 1].max() > _MIN_LIGHTEST_GREY * max(xyz[:, 1].max(), 0.8)
    )


def _greys(xyz: NDArray, viewing: Viewing) -> NDArray[np.bool_]:
    return (_tint(xyz, viewing) < _MAX_GREY_CHROMA) & (xyz[:, 1] > _DARKEST_GREY_Y)


def _tint(xyz: NDArray, viewing: Viewing) -> NDArray[np.float64]:
    lab = xyz_to_lab(0.5 * xyz / xyz[:, 1:2].clip(1e-6), viewing.white)
    return np.hypot(lab[:, 1], lab[:, 2])
