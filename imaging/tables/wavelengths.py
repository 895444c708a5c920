"""Recognising wavelengths in a table's header."""

import re
from collections.abc import Sequence

from imaging.tables.ids import name_key
from imaging.tables.numbers import parse_number

SHORTEST_NM, LONGEST_NM = 150.0, 3000.0

_WAVELENGTH_NAME = re.compile(r"(wave(length)?s?(nm)?|wl(nm)?|wvl|nanomet(er|re)s|lambda|λ)\d?\d?|w|nm")

# 550, 550.5 nm, nm550, R550, X550, SPEC_550, SPECTRAL_NM550, Reflectance 550 nm (%)
_WAVELENGTH = re.compile(
    r"(?:spec(?:tral|trum)?|refl(?:ectance)?|wavelength|wl|[rwx])?[ _]?(?:nm)?[ _]?"
    r"(\d{1,9}(?:[.,]\d+)?(?:e\+?\d+)?)[ _]?(?:nm)? ?(?:[(\[].*[)\]]|%)?",
    re.IGNORECASE,
)


def names_wavelength(name: str) -> bool:
    """Whether a column of this name holds wavelengths. A number may follow, as programs add to repeats."""
    return _WAVELENGTH_NAME.fullmatch(name_key(name)) is not None


def header_wavelengths(header: Sequence[str]) -> dict[int, float]:
    """The wavelength in nm of each column named after one. Empty if the numbers are not wavelengths."""
    matches = ((column, _WAVELENGTH.fullmatch(name)) for column, name in enumerate(header))
    found = {column: parse_number(match[1]) for column, match in matches if match}
    return found if len(found) > 1 and all(SHORTEST_NM <= nm <= LONGEST_NM for nm in found.values()) else {}
