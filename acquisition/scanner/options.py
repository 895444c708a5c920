"""Setting any SANE backend to neutral, repeatable options, and checking that it applied them."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from acquisition.protocols import Area, ScanSettings
from acquisition.scanner.constraints import (
    FIXED_POINT_TOLERANCE,
    allows,
    describe,
    extremes,
    is_same,
    nearest,
)
from acquisition.scanner.library import GEOMETRY, SaneLibrary
from acquisition.scanner.resolution import BOTH_AXES, EACH_AXIS, choose_resolution
from imaging import SET_BY_USER, InputError, Setting

# For each option that alters the image, its neutral values, best first.
_NEUTRAL: dict[str, tuple[Setting, ...]] = {
    **dict.fromkeys(
        (
            "preview", "custom_gamma", "negative", "mirror", "auto_area_segmentation", "autoexposure", "ae",
            "auto_exposure", "auto_crop", "autocrop", "swcrop", "swdeskew", "swderotate", "hwdeskewcrop",
            "descreen", "calibration_cache", "deskew",
        ),
        (False,),
    ),
    "swdespeck": (0,),
    "expiration_time": (0,),  # the minutes for which genesys reuses its shading
    "compression": ("None",),
    "color_correction": ("None", "No Correction", False),
    "dropout": ("None",),
}  # fmt: skip
# Zero is neutral for these only if their range includes negative values.
_CENTRED = ("brightness", "contrast", "sharpness", "sharpen")
# Set only at 16 bits. At 8 bits, linear values would leave dark leaves with too few levels.
_LINEAR: dict[str, tuple[Setting, ...]] = {
    "gamma": (1.0,),
    "analog_gamma": (1.0,),
    "gamma_correction": ("User defined (Gamma=1.0)", "User defined"),
}
# Where Epson's colour matrix cannot be turned off, it keeps its default, as it did for calibration.
_COLOUR_MATRIX = tuple(f"cct_{number}" for number in range(1, 10))
_RECORDED = (
    "source",
    "mode",
    *_NEUTRAL,
    *_CENTRED,
    *_LINEAR,
    *_COLOUR_MATRIX,
    "shadow",
    "highlight",
    "jpeg_quality",
)
# Calibrations from release 0.2.0 did not record these, so a scan lists any that the user changed.
_NOT_ALWAYS_RECORDED = (*_COLOUR_MATRIX, "sharpen", "deskew")
_SET_BY_LEAFLAB = (*BOTH_AXES, *EACH_AXIS, "depth", "mode", *GEOMETRY)
_GEOMETRY_TOLERANCE_MM = 1.0
_SWITCH_WORDS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def configure(sane: SaneLibrary, settings: ScanSettings) -> dict[str, Setting]:
    """Apply the settings, and return those that affect colour as the scanner reports them."""
    chosen = {name.replace("-", "_"): value for name, value in settings.options.items()}
    changed = sorted(chosen.keys() & _NOT_ALWAYS_RECORDED)
    # The source comes first, because changing it resets the mode and resolution.
    if "source" in chosen:
        _set_user_option(sane, "source", chosen.pop("source"))
    elif flatbeds := _choices(sane, "source", "flatbed|document table|normal"):
        _set(sane, "source", flatbeds[0])
    deep = _set_colour_mode(sane, settings.depth)
    _set_first_offered(sane, _NEUTRAL | (_LINEAR if deep else {}))
    for name in _CENTRED:
        if name in sane.options() and allows(sane.options()[name], -1):
            _set_first_offered(sane, {name: (0,)})
    asked = {name: _set_user_option(sane, name, value) for name, value in chosen.items()}
    dpi, axes = _set_resolution(sane, settings.dpi)
    asked |= dict.fromkeys(axes, dpi)
    _set_area(sane, settings.area)
    present = sane.options()
    for name in asked.keys() & present.keys():  # setting one option may change any other
        _check(sane, name, asked[name], FIXED_POINT_TOLERANCE)
    recorded = {name: sane.get(name) for name in (*_RECORDED, *chosen) if name in present}
    return recorded | {"resolution": dpi} | ({SET_BY_USER: " ".join(changed)} if changed else {})


def area_mm(sane: SaneLibrary) -> tuple[float, float] | None:
    """The width and height that will be scanned, if the scanner says."""
    if not set(GEOMETRY) <= sane.options().keys():
        return None
    left, top, right, bottom = (float(sane.get(name)) for name in GEOMETRY)
    return right - left, bottom - top


def _set_colour_mode(sane: SaneLibrary, depth: int | None) -> bool:
    """Choose colour at this depth, and return whether that is more than 8 bits."""
    modes = _choices(sane, "mode", "^(?!.*(negative|lineart|halftone)).*(colou?r|rgb)")
    if "mode" in sane.options() and not modes:
        raise InputError("This scanner has no colour mode.")
    if modes:  # some backends offer 16 bits as a mode, `48 bits color`
        _set(sane, "mode", max(modes, key=lambda mode: ("48" in mode) == (depth != 8)))
    wanted = (8,) if depth == 8 else (16, 14, 12, 8)  # SANE delivers 12 and 14 bits scaled to 16
    _set_first_offered(sane, {"depth": wanted})
    delivered = sane.parameters()[3]
    if depth and delivered != depth:
        raise InputError(
            f"This scanner does not offer {depth} bits per channel. Leave the depth unset.", options=["depth"]
        )
    return delivered > 8


def _set_resolution(sane: SaneLibrary, asked: int) -> tuple[int, list[str]]:
    mode = str(sane.get("mode")) if "mode" in sane.options() else ""
    dpi, names = choose_resolution(sane.options(), mode, asked)
    for name in names:
        if name in sane.options():  # setting one can hide the others
            _set(sane, name, dpi)
    return dpi, names


def _set_area(sane: SaneLibrary, area: Area | None) -> None:
    limits = [extremes(constraint) for name in GEOMETRY if (constraint := sane.options().get(name))]
    if len(limits) < len(GEOMETRY):
        if area:
            raise InputError(
                "This scanner cannot scan part of its glass. Leave the area unset.", options=["area"]
            )
        return
    glass = (limits[0][0], limits[1][0], limits[2][1], limits[3][1])
    corners = (area.left, area.top, area.left + area.width, area.top + area.height) if area else glass
    if corners[2] > glass[2] + FIXED_POINT_TOLERANCE or corners[3] > glass[3] + FIXED_POINT_TOLERANCE:
        raise InputError(
            f"The area extends beyond the glass, which is {glass[2]:.1f} × {glass[3]:.1f} mm. Make it "
            "smaller.",
            options=["area"],
        )
    # Set the whole glass first, so that left never passes right while the corners are being set.
    for values in (glass, corners):
        for name, value in zip(GEOMETRY, values, strict=True):
            sane.set(name, nearest(sane.options()[name], value))
    for name, value in zip(GEOMETRY, corners, strict=True):
        _check(sane, name, value, _GEOMETRY_TOLERANCE_MM)


def _set_first_offered(sane: SaneLibrary, preferences: Mapping[str, tuple[Setting, ...]]) -> None:
    for name, values in preferences.items():
        options = sane.options()
        if name in options:
            is_text = isinstance(sane.get(name), str)
            offered = [v for v in values if isinstance(v, str) == is_text and allows(options[name], v)]
            if offered:
                _set(sane, name, nearest(options[name], offered[0]))


def _set_user_option(sane: SaneLibrary, name: str, value: Setting) -> Setting:
    """Check and set an option that the user gave, perhaps as text. python-sane would accept any name."""
    if name in _SET_BY_LEAFLAB:
        raise InputError(f"'{name}' is set from the resolution, depth and area. Set those instead.")
    if name not in sane.options():
        near = get_close_matches(name, sane.options(), n=1)
        hint = f"Did you mean '{near[0]}'?" if near else f"It has: {', '.join(sorted(sane.options()))}."
        raise InputError(f"The scanner has no option '{name}' that can be set now. {hint}")
    kind = type(sane.get(name))
    try:
        typed = _SWITCH_WORDS[str(value).lower()] if kind is bool else kind(value)
    except (KeyError, ValueError):
        needed = {bool: "yes or no", int: "a whole number"}.get(kind, "a number")
        raise InputError(f"The scanner's '{name}' takes {needed}, not '{value}'.") from None
    _set(sane, name, typed)
    return typed


def _set(sane: SaneLibrary, name: str, value: Setting) -> None:
    constraint = sane.options()[name]
    if not allows(constraint, value):
        raise InputError(f"The scanner's {name} cannot be {value}. It offers {describe(constraint)}.")
    sane.set(name, nearest(constraint, value))
    if name in sane.options():
        _check(sane, name, value, FIXED_POINT_TOLERANCE)


def _check(sane: SaneLibrary, name: str, wanted: Setting, tolerance: float) -> None:
    """Backends round and clamp without an error, so every value is read back."""
    actual = sane.get(name)
    if not is_same(actual, wanted, tolerance):
        raise InputError(
            f"The scanner set its {name} to {actual}, not {wanted}. Ask for a value that it offers."
        )


def _choices(sane: SaneLibrary, name: str, pattern: str) -> list[str]:
    offered = sane.options().get(name) or ()
    return [choice for choice in offered if isinstance(choice, str) and re.search(pattern, choice, re.I)]
