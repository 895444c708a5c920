"""Natural Colour System notation, such as `S 2040-Y10R`."""

import re
from dataclasses import dataclass

from imaging.errors import InputError

_HUE_CIRCLE = "YRBG"
_PREFIX = r"(?:NCS)?\s*S?\s*"
_DASH = r"\s*[-\u2010-\u2015]\s*"
_FLAGS = re.IGNORECASE | re.ASCII
_NOTATION = re.compile(rf"{_PREFIX}(\d\d)\s?(\d\d)(?:{_DASH}|\s*)(N|[YRBG](?:\d\d[YRBG])?)", _FLAGS)
_LOOSE_NOTATION = re.compile(rf"NCS\s|S\s*\d{{3,5}}{_DASH}|\d{{4}}{_DASH}[NYRBG]", _FLAGS)


@dataclass(frozen=True)
class Ncs:
    blackness: int
    chromaticness: int
    hue: int | None
    """Steps round the hue circle: yellow is 0, red 100, blue 200 and green 300. None is neutral."""

    def __str__(self) -> str:
        return f"S {self.blackness:02d}{self.chromaticness:02d}-{_hue_name(self.hue)}"


def parse_ncs(text: str) -> Ncs:
    """Parse a notation, with or without `NCS S`, in any letter case. Raises InputError if it is invalid."""
    match = _NOTATION.fullmatch(text.strip())
    if not match:
        raise InputError(f"'{text}' is not NCS notation, which looks like S 2040-Y10R or S 3000-N.")
    blackness, chromaticness, hue = int(match[1]), int(match[2]), match[3].upper()
    if blackness + chromaticness > 100:
        raise InputError(f"In '{text}', blackness and chromaticness add up to more than 100.")
    if (hue == "N") != (chromaticness == 0):
        raise InputError(f"In '{text}', the hue N and a chromaticness of 00 must go together.")
    if hue == "N":
        return Ncs(blackness, 0, None)
    quadrant = _HUE_CIRCLE.index(hue[0])
    following = _HUE_CIRCLE[(quadrant + 1) % 4]
    if hue[3:] not in ("", following):
        raise InputError(f"In '{text}', a hue that starts from {hue[0]} must go towards {following}.")
    return Ncs(blackness, chromaticness, 100 * quadrant + int(hue[1:3] or 0))


def looks_like_ncs(text: str) -> bool:
    """Whether a chip's name is meant as NCS notation, even if it has a mistake."""
    return bool(_NOTATION.fullmatch(text.strip()) or _LOOSE_NOTATION.match(text.strip()))


def _hue_name(hue: int | None) -> str:
    if hue is None:
        return "N"
    quadrant, steps = divmod(hue, 100)
    return _HUE_CIRCLE[quadrant] + (f"{steps:02d}{_HUE_CIRCLE[(quadrant + 1) % 4]}" if steps else "")
