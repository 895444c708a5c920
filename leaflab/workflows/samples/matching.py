"""Matching sample IDs with each other and with the user's table, however they are spelt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from imaging.tables import id_key

_IMAGE_EXTENSION = re.compile(r"\.(jpe?g|png|tiff?|heic|pdf|bmp|webp)$", re.IGNORECASE)
_DIGITS = re.compile(r"(\d{1,30})")


@dataclass(slots=True)
class Match:
    """One sample: how its images spell its ID, and its rows in the table."""

    spellings: list[str]
    table_rows: list[int] = field(default_factory=list)


def match_ids(measured: Iterable[str], listed: Sequence[str]) -> tuple[list[Match], list[int]]:
    """The samples among the measured IDs, in natural order, and the table's rows that match none.

    Letter case, spaces and leading zeros are ignored, unless the images and the table both have the same
    different spellings, such as the genotypes `Aa` and `AA`.
    """
    spellings: dict[str, list[str]] = defaultdict(list)
    keys = {sample: id_key(sample) for sample in dict.fromkeys(measured)}
    for sample, key in keys.items():
        spellings[key].append(sample)
    rows: dict[str, list[int]] = defaultdict(list)
    for row, sample in enumerate(listed):
        key = keys.get(sample) or id_key(sample)
        rows[key if key in spellings else id_key(_IMAGE_EXTENSION.sub("", sample))].append(row)

    matches = []
    for key, alike in spellings.items():
        candidates = rows.pop(key, [])
        if len(alike) > 1 and set(alike) == {listed[row] for row in candidates}:
            matches += [Match([one], [row for row in candidates if listed[row] == one]) for one in alike]
        else:
            matches.append(Match(alike, candidates))
    matches.sort(key=lambda match: natural_order(match.spellings[0]))
    return matches, sorted(row for left_over in rows.values() for row in left_over)


def natural_order(text: str) -> str:
    """A sorting key that puts plot2 before plot10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(30), text.casefold())
