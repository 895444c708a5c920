"""The names that an operator gives to the chips of a page."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from calibration.chips.find import PageChip
from imaging import InputError
from imaging.materials import looks_like_ncs, parse_ncs

_LONGEST_NAME = 60


def split_names(text: str) -> list[str]:
    """Split names at commas, semicolons, tabs and line ends."""
    return [name.strip() for name in re.split(r"[,;\t\r\n]", text) if name.strip()]


def name_chips(chips: Sequence[PageChip], names: Sequence[str]) -> list[PageChip]:
    """Return the chips with these names, in reading order. NCS notation is checked and normalised."""
    if len(names) != len(chips):
        rows = ", ".join(map(str, Counter(chip.row for chip in chips).values()))
        raise InputError(
            f"There are {len(names)} names for {len(chips)} chips, which were found in rows of {rows}. "
            "Give one name for each, in reading order, or none."
        )
    for name in names:
        if len(name) > _LONGEST_NAME or not name.isprintable():
            raise InputError(
                f"The chip name {name[:20]!r} is not valid. Use up to {_LONGEST_NAME} printable characters."
            )
    tidy = [str(parse_ncs(name)) if looks_like_ncs(name) else name for name in names]
    if repeated := [name for name, count in Counter(tidy).items() if count > 1]:
        raise InputError(
            f"The name '{repeated[0]}' is given to more than one chip of this page. Use each name once."
        )
    return [replace(chip, name=name) for chip, name in zip(chips, tidy, strict=True)]
