"""Checking that an image comes from the device and settings that a calibration was made with."""

import re
from collections.abc import Mapping

import imaging
from imaging import CONVERTED_TO, SET_BY_USER, Encoding, Image, InputError, Origin, Setting

_NO_EFFECT_ON_COLOUR = {"resolution", SET_BY_USER}
_RAW = "raw"
_MAX_LINEAR_GAMMA = 1.4  # halfway between linear and 1.8, the lowest usual gamma
_MAKE_ALIASES = {"canoscan": "canon", "hewlett": "hp", "packard": "hp", "seiko": "epson"}
_COMPANY_WORDS = {"co", "company", "corp", "corporation", "inc", "ltd"}


def verify_origin(device: str | None, settings: Mapping[str, Setting], origin: Origin) -> bool:
    """Return True for a known match, and False if either side is unknown.

    Raises InputError for a mismatch.
    """
    if CONVERTED_TO in origin.settings:
        raise InputError("The image has already been calibrated. Use the device's own file.")
    names = settings.keys() - _NO_EFFECT_ON_COLOUR
    is_same_device = _compare_devices(device, settings, origin)
    if (device or settings) and origin.is_photo and settings.get(_RAW) != origin.settings.get(_RAW):
        raise InputError(
            "Either the calibration or the image is from a RAW file, but not both. Use the same kind for "
            "both."
        )
    # Older calibrations record fewer options, and were made with the scanner's defaults for the rest.
    if settings and (unknown := set(str(origin.settings.get(SET_BY_USER, "")).split()) - settings.keys()):
        raise InputError(
            f"The image was captured with {min(unknown)} changed, but the calibration was not. "
            "Capture with the same settings, or calibrate again."
        )
    for name in sorted(names & origin.settings.keys()):
        if settings[name] != origin.settings[name]:
            raise InputError(
                f"The calibration was made with {name} = {settings[name]}, but the image with "
                f"{origin.settings[name]}. Capture with the same settings, or calibrate again."
            )
    is_same_bias = _has_pixma_bias(settings) == _has_pixma_bias(origin.settings)
    return is_same_device and is_same_bias and names <= origin.settings.keys()


def _has_pixma_bias(settings: Mapping[str, Setting]) -> bool:
    """Release 0.2.0 let SANE's pixma backend scan at resolutions where dark colours read 3-5 % low."""
    return settings.get("mode") == "48 bits color" and float(settings.get("resolution", 300)) < 300


def check_tone_curve(depth: Setting | None, gamma: float, image: Image) -> None:
    """Raise if a scan has both another bit depth and another tone curve than the chips had.

    Many scanners give linear values at 16 bits and gamma-encoded ones at 8, and most files record neither.
    `depth` and `gamma` are those of the chips' RGB.
    """
    if image.origin.is_photo or image.pixels.dtype.kind == "f":
        return
    image_depth = image.origin.settings.get("depth", 8 * image.pixels.itemsize)
    if (depth, image_depth) == (8, 16) and gamma > _MAX_LINEAR_GAMMA and imaging.is_linear(image):
        difference = "gamma-encoded 8-bit scans, but this 16-bit scan looks linear"
    elif (depth, image_depth) == (16, 8) and gamma < _MAX_LINEAR_GAMMA and imaging.is_gamma_encoded(image):
        difference = "linear 16-bit scans, but this 8-bit scan looks gamma-encoded"
    else:
        return
    raise InputError(f"The calibration is for {difference}. Scan at {depth} bits, or calibrate again.")


def require_device_rgb(image: Image) -> None:
    """Raise InputError if the image is grey, or has been converted from the device's RGB."""
    if image.is_grey:
        raise InputError(
            "The image is grey, so a colour calibration does not apply to it. Capture in colour."
        )
    if image.encoding is not Encoding.DEVICE_RGB:
        raise InputError("The image has been converted to Lab, sRGB or CMYK. Use the device's own RGB file.")


def _compare_devices(device: str | None, settings: Mapping[str, Setting], origin: Origin) -> bool:
    if not (device and origin.device):
        return False
    ours, theirs = _words(device), _words(origin.device)
    if set(ours) == set(theirs):
        return True
    # Only leaflab's drivers record settings, and SANE may name a model differently from the maker's software.
    if bool(settings) != bool(origin.settings) and _may_be_one_model(ours, theirs):
        return False
    raise InputError(
        f"The calibration is for '{device}', but the image is from '{origin.device}'. "
        "Use that device's calibration."
    )


def _words(name: str) -> list[str]:
    """Split a device name into normalised words, starting with the make."""
    words = (_MAKE_ALIASES.get(word, word) for word in re.findall(r"[^\W\d_]+|\d+", name.casefold()))
    return [word for word in words if word not in _COMPANY_WORDS]


def _may_be_one_model(ours: list[str], theirs: list[str]) -> bool:
    """True for 'Epson GT-X820' and 'EPSON Perfection V600', but not for two numbers in the same series."""
    shared = set(ours) & set(theirs)
    if shared in (set(ours), set(theirs)):
        return True
    numbers = [{word for word in name if word.isdigit()} for name in (ours, theirs)]
    return ours[0] == theirs[0] and (len(shared) == 1 or numbers[0] == numbers[1] != set())
