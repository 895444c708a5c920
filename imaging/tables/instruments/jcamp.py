"""JCAMP-DX, with points in pairs or evenly spaced, plain or compressed."""

import re
from math import isnan

import numpy as np
from numpy.typing import NDArray

from imaging.tables.instruments.reading import named_after_file
from imaging.tables.numbers import parse_number
from imaging.tables.reflectance import MAX_WAVELENGTHS, Unit, percent_from_counts, refuse_other_quantity
from imaging.tables.samples import Samples
from imaging.tables.source import Source

Block = dict[str, list[str]]
"""The lines of each labelled record."""

# In compressed data a letter stands for a number's sign and first digit, and says what kind of number it is.
_VALUES = dict(zip("ihgfedcba@ABCDEFGHI", range(-9, 10), strict=True))
_DIFFERENCES = dict(zip("rqponmlkj%JKLMNOPQR", range(-9, 10), strict=True))
_REPEATS = dict(zip("STUVWXYZs", range(1, 10), strict=True))
_FIRST_DIGITS = _VALUES | _DIFFERENCES | _REPEATS
_TOKEN = re.compile(r"[-+]?[\d.]+(?:[eE][-+]\d+)?|[@%A-Za-s][\d.]*")


def matches(source: Source) -> bool:
    return re.match(r"\s*##(TITLE|JCAMP-?DX)\s*=", source.text, re.IGNORECASE) is not None


def read(source: Source, unit: Unit | None) -> Samples:
    blocks = [block for block in _blocks(source) if "XYDATA" in block or "XYPOINTS" in block]
    if not blocks:
        raise source.error("it has no ##XYDATA or ##XYPOINTS. Export it again as a spectrum.")
    # Compression can store a value in one character, and a whole spectrum in a few.
    source.check_size(cells=max(len(source.content), len(blocks) * MAX_WAVELENGTHS))
    for block in blocks:
        refuse_other_quantity(source.path, _value(block, "YUNITS"))
        if not re.search("nm|nanomet", _value(block, "XUNITS").lower()):
            raise source.error(
                f"its x axis is in '{_value(block, 'XUNITS')}'. Export it with wavelengths in nm."
            )
    with source.parsing("JCAMP-DX file"), np.errstate(all="ignore"):
        points = [_points(source, block) for block in blocks]
    wavelengths = points[0][0]
    if not all(np.array_equal(other, wavelengths, equal_nan=True) for other, _ in points):
        raise source.error("its spectra have different wavelengths. Export them separately.")
    values = np.array([ordinates for _, ordinates in points])

    # SpectraSuite labels all three blocks as percent, though they hold counts.
    roles = [_value(block, "TITLE").upper().rpartition(": ")[2] for block in blocks]
    if roles == ["PROCESSED SPECTRUM", "DARK SPECTRUM", "REFERENCE SPECTRUM"]:
        return named_after_file(source, wavelengths, percent_from_counts(*values), "percent")
    y_units = _value(blocks[0], "YUNITS")
    if unit is None and not re.search("refl|transm|%", y_units.lower()):
        raise source.error(f"its values are in '{y_units}', which is not reflectance. Export reflectance.")
    return named_after_file(source, wavelengths, values, "percent" if "%" in y_units else unit)


def _blocks(source: Source) -> list[Block]:
    blocks: list[Block] = [{}]
    record: list[str] = []
    for commented_line in source.lines:
        line = commented_line.partition("$$")[0].strip()
        if line.startswith("##"):
            name, _, value = line[2:].partition("=")
            label = re.sub(r"[ _/-]", "", name).upper()
            if label == "TITLE":
                blocks.append({})
            record = blocks[-1][label] = [value.strip()]
        elif line:
            record.append(line)
    return blocks


def _value(block: Block, label: str, default: str = "") -> str:
    return block.get(label, [default])[0]


def _points(source: Source, block: Block) -> tuple[NDArray, NDArray]:
    def number(label: str, default: str = "") -> float:
        return parse_number(_value(block, label, default))

    form, *lines = block.get("XYDATA") or block["XYPOINTS"]
    if "++" in form:
        ordinates = np.array(_decompress(lines))
        wavelengths = np.linspace(number("FIRSTX"), number("LASTX"), len(ordinates))
    else:
        wavelengths, ordinates = (
            np.array([value for line in lines for value in _pairs(line)]).reshape(-1, 2).T
        )
        wavelengths = wavelengths * number("XFACTOR", "1")
    if not isnan(stated := number("NPOINTS")) and stated != len(ordinates):
        raise source.error(
            f"it has {len(ordinates)} points where ##NPOINTS says {stated:g}, so it is damaged. Export it "
            "again."
        )
    return wavelengths, ordinates * number("YFACTOR", "1")


def _pairs(line: str) -> list[float]:
    has_decimal_commas = (
        "." not in line and re.search(r"\d,\d+,?\s+-?\d+,\d", line) and re.search(r",\s|\t", line)
    )
    separator = r",?[;\s]+" if has_decimal_commas else r"[,;\s]+"
    return [parse_number(cell) for cell in re.split(separator, line) if cell]


def _decompress(lines: list[str]) -> list[float]:
    """Return the y values of (X++(Y..Y)) lines."""
    values: list[float] = []
    difference = None
    for line in lines:
        if re.search(r"\d,\d+\s+-?\d+,\d", line):
            line = line.replace(",", ".")
        # After a line that ends on a difference, the next repeats the last value as a check.
        is_check = difference is not None
        for token in _TOKEN.findall(line)[1:]:
            letter = token[0]
            number = float(f"{_FIRST_DIGITS.get(letter, letter)}{token[1:]}")
            if letter in _REPEATS:
                if len(values) + number > MAX_WAVELENGTHS:
                    raise ValueError(f"more than {MAX_WAVELENGTHS:,} points")
                values += [values[-1] + (difference or 0) * step for step in range(1, int(number))]
            elif letter in _DIFFERENCES:
                difference = number
                values.append(values[-1] + number)
            else:
                if is_check and not np.isclose(values.pop(), number):
                    raise ValueError("a check value does not match")
                difference = None
                values.append(number)
            is_check = False
    return values
