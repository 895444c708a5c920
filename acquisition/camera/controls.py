"""Locking a camera's automatic controls, and restoring them. Values are V4L2's raw integers."""

from collections.abc import Mapping

import cv2

from acquisition.errors import ReadingError
from imaging import InputError, Setting

_SIZE = {"width": cv2.CAP_PROP_FRAME_WIDTH, "height": cv2.CAP_PROP_FRAME_HEIGHT}
_SWITCHES = {
    "auto_exposure": cv2.CAP_PROP_AUTO_EXPOSURE,
    "auto_white_balance": cv2.CAP_PROP_AUTO_WB,
    "autofocus": cv2.CAP_PROP_AUTOFOCUS,
    "backlight": cv2.CAP_PROP_BACKLIGHT,
}
_LEVELS = {
    "exposure": cv2.CAP_PROP_EXPOSURE,
    "white_balance": cv2.CAP_PROP_WB_TEMPERATURE,
    "gain": cv2.CAP_PROP_GAIN,
    "gamma": cv2.CAP_PROP_GAMMA,
    "focus": cv2.CAP_PROP_FOCUS,
    "brightness": cv2.CAP_PROP_BRIGHTNESS,
    "contrast": cv2.CAP_PROP_CONTRAST,
    "saturation": cv2.CAP_PROP_SATURATION,
    "hue": cv2.CAP_PROP_HUE,
}
_PROPERTIES = _SIZE | _SWITCHES | _LEVELS
_MAY_BE_NEGATIVE = ("brightness", "hue")
# V4L2 calls manual exposure 1 and automatic 3. The often quoted 0.25 applies only with normalised ranges.
_MANUAL = {"auto_exposure": 1, "auto_white_balance": 0, "autofocus": 0, "backlight": 0}
_LARGEST_SIDE = 16384  # the driver picks the nearest size that it has


def set_size(capture: cv2.VideoCapture, wanted: Mapping[str, int]) -> None:
    for name, identifier in _SIZE.items():
        capture.set(identifier, wanted.get(name, _LARGEST_SIDE))


def lock_controls(capture: cv2.VideoCapture, wanted: Mapping[str, int]) -> dict[str, int]:
    """Fix every control at its wanted or current value, and return the values that the camera reports."""
    if unknown := wanted.keys() - _PROPERTIES.keys():
        raise InputError(f"A camera has no control '{min(unknown)}'. Choose from: {', '.join(_PROPERTIES)}.")
    # The switches come first, because a level cannot be set while it is automatic.
    _set(capture, _SWITCHES, _MANUAL | dict(wanted))
    _set(capture, _LEVELS, read_controls(capture) | dict(wanted))
    actual = read_controls(capture)
    for name, value in wanted.items():
        if actual.get(name) != value:
            outcome = f"set its {name} to {actual[name]}, not {value}" if name in actual else f"has no {name}"
            raise InputError(f"The camera {outcome}. Leave that control out, or choose another value.")
    return actual


def restore_controls(capture: cv2.VideoCapture, found: Mapping[str, int]) -> None:
    """V4L2 keeps a control's value after the camera is closed, so other programs would inherit the lock."""
    _set(capture, _SWITCHES, _MANUAL)
    _set(capture, _LEVELS, found)
    _set(capture, _SWITCHES, found)


def read_controls(capture: cv2.VideoCapture) -> dict[str, int]:
    """Return the value of each control that the camera has."""
    values = {name: round(capture.get(identifier)) for name, identifier in _PROPERTIES.items()}
    return {
        name: value
        for name, value in values.items()
        # OpenCV returns -1 for a missing control. If -1 is a legal value, setting it shows which is meant.
        if value != cv2.CAP_PROP_UNKNOWN or (name in _MAY_BE_NEGATIVE and capture.set(_LEVELS[name], value))
    }


def recorded_controls(settings: Mapping[str, Setting]) -> dict[str, int]:
    """Return the controls that repeat a photo with these settings. A stream's settings have none."""
    is_held = settings.get("locked")
    return {name: int(value) for name, value in settings.items() if is_held and name in _PROPERTIES}


def is_locked(controls: Mapping[str, int]) -> bool:
    is_manual = controls.get("auto_exposure") == _MANUAL["auto_exposure"]
    return is_manual and not controls.get("auto_white_balance")


def check_unchanged(capture: cv2.VideoCapture, locked: Mapping[str, int]) -> None:
    for name, value in read_controls(capture).items():
        if value != locked.get(name):
            raise ReadingError(f"The camera's {name} moved from {locked.get(name)} to {value}. Try again.")


def _set(capture: cv2.VideoCapture, group: Mapping[str, int], values: Mapping[str, int]) -> None:
    for name, identifier in group.items():
        if name in values:
            capture.set(identifier, values[name])
