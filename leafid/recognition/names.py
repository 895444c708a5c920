"""Species' names, which may be in any script."""

import difflib
import unicodedata
from collections.abc import Collection

from imaging import InputError

_LONGEST_NAME = 200


def clean_name(name: str) -> str:
    """One spelling for names that look the same: composed accents and single spaces."""
    cleaned = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(cleaned) <= _LONGEST_NAME:
        raise InputError(f"A species needs a name of 1 to {_LONGEST_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in cleaned):
        raise InputError(f"The name {cleaned!a} holds characters that are not text. Rename it.")
    if species_key(cleaned) == "unknown":
        raise InputError("'unknown' is the answer for leaves that match no species. Choose another name.")
    return cleaned


def species_key(name: str) -> str:
    """The same text for all names that differ only in letter case or spaces."""
    return unicodedata.normalize("NFC", "".join(name.split()).casefold())


def matching_name(name: str, names: Collection[str]) -> str | None:
    """The spelling that `names` has for this species, if any. An exact match comes first."""
    cleaned = clean_name(name)
    if cleaned in names:
        return cleaned
    key = species_key(cleaned)
    return next((each for each in names if species_key(each) == key), None)


def existing_name(name: str, names: Collection[str], *, kind: str = "species") -> str:
    if found := matching_name(name, names):
        return found
    cleaned = clean_name(name)
    close = difflib.get_close_matches(cleaned, names, n=1)
    advice = f"Did you mean '{close[0]}'?" if close else f"Check the name in the list of {kind}."
    raise InputError(f"The library has no {kind} '{cleaned}'. {advice}")
