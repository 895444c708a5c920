"""Finding the tone curve of a scan without an ICC profile: from the scanner's settings, or else its pixels.

Most scanners give linear values at 16 bits. Read as sRGB, a leaf of L* 35 would come out near 10.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from imaging.files.profiles import gamma_profile
from imaging.image import CONVERTED_TO, Encoding, Image, Setting, to_unit
from imaging.interpretation import is_linear_profile

ASSUMED_LINEAR, TONE_CURVE_UNKNOWN = "assumed_linear", "tone_curve_unknown"

_EPSON_GAMMAS = {"User defined": 1.0, "User defined (Gamma=1.0)": 1.0, "User defined (Gamma=1.8)": 1.8}
# SANE's plustek and genesys backends bypass their gamma tables at 16 bits. Only they have these options.
_LINEAR_BACKEND_OPTIONS = {"calibration_cache", "expiration_time"}
_LIDE_SCANNER = re.compile(r"LiDE", re.IGNORECASE)
_LIDE_20, _LIDE_20_GAMMA = "LiDE20", 2.0

_SAMPLED_PIXELS = 1 << 14
_MIN_PIXELS = 6
_ROUNDING = 1e-3
# Leaves of every colour absorb blue. Levels are fractions of full scale.
_MAX_LEAF_BLUE_RATIO, _NOISE_LEVEL, _PAPER_LEVEL = 0.75, 0.035, 0.45
_DARKEST_ENCODED_LEAF = 0.165
"""For the brighter of red and green. This is L* 17 in sRGB, darker than any well-lit leaf."""
_BRIGHTEST_LINEAR_BLUE = 0.13
"""A leaf reflects 3 to 12 % of blue light, which a gamma near 2 stores as 0.17 or more."""


def scanner_gamma(device: str | None, settings: Mapping[str, Setting]) -> float | None:
    """Return the gamma that a SANE scanner applies with these settings, or None if it is not known."""
    if "resolution" not in settings or "depth" not in settings or settings.get("custom_gamma"):
        return None
    if "gamma_correction" in settings:
        return _EPSON_GAMMAS.get(str(settings["gamma_correction"]))
    if isinstance(gamma := settings.get("gamma"), float):
        return round(gamma, 3)
    if settings["depth"] == 8:
        return _LIDE_20_GAMMA if (device or "").endswith(_LIDE_20) else None
    has_no_curve = settings.keys() & _LINEAR_BACKEND_OPTIONS or _LIDE_SCANNER.search(device or "")
    return 1.0 if has_no_curve else None


def with_tone_curve(image: Image) -> Image:
    """Return the image with an ICC profile for its tone curve, where sRGB would be wrong.

    If the curve is only guessed or stays unknown, `origin.colour_doubt` is set.
    """
    origin = image.origin
    if not _lacks_tone_curve(image):
        return image
    if (known := with_recorded_tone_curve(image)) is not image:
        return known
    if image.pixels.dtype == np.uint8 and not image.scale:
        return image
    sample = _sample(image)
    # False for 8-bit values stored in 16 bits
    has_over_8_bits = np.abs(255 * sample - np.rint(255 * sample)).max() > _ROUNDING
    guess = _guess_tone_curve(sample)
    if guess == "encoded" or (guess == "either" and not has_over_8_bits):
        return image
    is_own_scan = "depth" in origin.settings  # leaflab asks every scanner for linear values at 16 bits
    if has_over_8_bits and (guess == "linear" or is_own_scan):
        doubt = None if guess == "linear" and is_own_scan else ASSUMED_LINEAR
        return replace(image, icc_profile=gamma_profile(1.0), origin=replace(origin, colour_doubt=doubt))
    return replace(image, origin=replace(origin, colour_doubt=TONE_CURVE_UNKNOWN))


def with_recorded_tone_curve(image: Image) -> Image:
    """Like `with_tone_curve`, but from the scanner's settings only, so that it also works on a strip."""
    gamma = scanner_gamma(image.origin.device, image.origin.settings) if _lacks_tone_curve(image) else None
    return replace(image, icc_profile=gamma_profile(gamma)) if gamma else image


def is_linear(image: Image) -> bool:
    """Whether the image's profile, which `with_tone_curve` may have guessed, has a linear tone curve."""
    return is_linear_profile(image.icc_profile) if image.icc_profile else False


def is_gamma_encoded(image: Image) -> bool:
    """Whether the image has no linear profile, and its leaves are too light to suggest linear values."""
    return not is_linear(image) and _guess_tone_curve(_sample(image)) != "linear"


def _sample(image: Image) -> NDArray[np.float32]:
    step = max(1, round(np.sqrt(image.height * image.width / _SAMPLED_PIXELS)))
    return to_unit(image.pixels[::step, ::step]).reshape(-1, 3)


def _lacks_tone_curve(image: Image) -> bool:
    is_converted = image.encoding is not Encoding.DEVICE_RGB or CONVERTED_TO in image.origin.settings
    return not (image.icc_profile or is_converted or image.origin.is_photo)


def _guess_tone_curve(sample: NDArray) -> Literal["linear", "encoded", "either"]:
    """Return the tone curve under which the leaf-coloured pixels of (n, 3) RGB are as dark as real leaves."""
    red, green, blue = sample.T
    brighter = np.maximum(red, green)
    is_leafy = (blue < _MAX_LEAF_BLUE_RATIO * brighter) & (brighter > _NOISE_LEVEL)
    if is_leafy.sum() < _MIN_PIXELS:
        return "encoded" if _quantile(blue, 0.002) > _BRIGHTEST_LINEAR_BLUE else "either"
    # A low quantile, because nearly all of these pixels may be yellowed paper.
    if _quantile(blue[is_leafy], 0.02) > _BRIGHTEST_LINEAR_BLUE:
        return "encoded"
    tissue = brighter[is_leafy & (brighter < _PAPER_LEVEL)]
    is_dark = len(tissue) >= _MIN_PIXELS and _quantile(tissue, 0.7) < _DARKEST_ENCODED_LEAF
    return "linear" if is_dark else "either"


def _quantile(values: NDArray, share: float) -> float:
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank])
