"""The RGB, Lab and XYZ columns of a table, and their scales."""

import re
from math import isfinite

import numpy as np
from numpy.typing import NDArray

import imaging
from imaging.errors import InputError
from imaging.tables.reference_white import StatedColours, viewing_with_white
from imaging.tables.stated_viewing import stated_viewings
from imaging.tables.table import Table

_RGB = (("r", "g", "b"), ("red", "green", "blue"))
_LAB = (("l", "a", "b"),)
_XYZ = (("x", "y", "z"),)
_PRINTER_SOFTWARE = re.compile(r"i1 ?profiler|profilemaker|colorport|measuretool|chartread", re.IGNORECASE)
_OVERSHOOT = 1.02
"""Patch means can exceed full scale a little after corrections."""
_MIN_SHARE_OF_SCALE = 0.005
_MIN_PURE_COLOURS = 5
PRINTER_RGB = (
    "its RGB columns are the values sent to a printer or screen, not what a scanner or camera read. "
    "Give the scanned RGB as the table, and this file as the reference."
)


def rgb_columns(table: Table) -> list[int]:
    return _find_triple(table, _RGB, "rgb")


def reference_columns(table: Table) -> list[int]:
    return _find_triple(table, _LAB, "lab") or _find_triple(table, _XYZ, "xyz")


def _find_triple(table: Table, spellings: tuple[tuple[str, str, str], ...], space: str) -> list[int]:
    for pattern in ("{}", space + "{}", "cie{}", "mean{}", "{}mean", "{}star"):
        for names in spellings:
            first, second, third = (table.find_all(pattern.format(name)) for name in names)
            if len(first) > 1 and len(second) > 1 and third:
                raise table.error(f"it has two columns named {table.header[first[0]]}. Keep one of them.")
            if (
                first
                and second
                and (own := [column for column in third if _belongs_with(table, column, second[0])])
            ):
                return [first[0], second[0], own[0]]
    return []


def _belongs_with(table: Table, column: int, middle: int) -> bool:
    """Both R,G,B and L,a,b have a "b". It belongs to the triple whose middle column is nearest."""
    middles = table.find_all("g") + table.find_all("a")
    return middle not in middles or middle == min(middles, key=lambda other: abs(column - other - 0.5))


def read_rgb(table: Table, rgb_max: float | None, default_max: float | None) -> tuple[NDArray, float]:
    """Return (rows, 3) device RGB from 0 to 1, and the full scale that it was divided by."""
    columns = rgb_columns(table)
    if not columns:
        found = ", ".join(table.header[:8]) if any(table.header) else "no header"
        raise table.error(f"it has no R, G and B columns (found: {found}). The header should be id,R,G,B.")
    if _is_printer_file(table):
        raise table.error(PRINTER_RGB)
    values = table.numbers(columns)
    largest = float(values.max())
    if len(table) > 2 and largest == 0:
        raise table.error("its RGB columns are all zero. Give the scanned RGB first, and this file after it.")
    scale = _full_scale(table, largest, rgb_max, default_max)
    outside = (values > scale * _OVERSHOOT) | (values < scale * (1 - _OVERSHOOT))
    if outside.any():
        raise table.error(
            f"{values[outside][0]:g} is outside the RGB scale of 0 to {scale:g}. Check the full scale.",
            int(outside.any(axis=1).argmax()),
            options=["rgb_max"],
        )
    typical = np.percentile(values, 80)
    if len(table) > 2 and typical < scale * _MIN_SHARE_OF_SCALE:
        raise table.error(
            f"most of its RGB values are under {typical:.4g}, too dark for a full scale of {scale:g}. "
            "Check the full scale, and write numbers without thousands separators.",
            options=["rgb_max"],
        )
    return np.clip(values / scale, 0, 1), scale


def _full_scale(table: Table, largest: float, given: float | None, default: float | None) -> float:
    is_ti3 = table.cgats_kind == "CTI3" and largest <= 100 * _OVERSHOOT
    if given is not None:
        if not (isfinite(given) and given > 0):
            raise InputError(f"Full scale must be a positive number, not {given:g}.", options=["rgb_max"])
        if is_ti3 and given != 100:
            raise table.error(
                f"RGB in a .ti3 file runs from 0 to 100, not {given:g}. Leave the full scale unset.",
                options=["rgb_max"],
            )
        return given
    if is_ti3:
        return 100.0
    if table.cgats_kind and 100 * _OVERSHOOT < largest <= 255:
        return 255.0
    if default is None:
        raise table.error(
            f"it does not say which RGB value is full scale (its largest is {largest:g}). Give it: 255 for "
            "8 bits, 65535 for 16 bits, 1 for fractions.",
            options=["rgb_max"],
        )
    return default


def _is_printer_file(table: Table) -> bool:
    if device_class := table.keywords.get("DEVICE_CLASS"):
        return device_class.upper() != "INPUT"
    return table.cgats_kind in ("CTI1", "CTI2") or bool(
        _PRINTER_SOFTWARE.search(table.keywords.get("ORIGINATOR", ""))
    )


def looks_printed(rgb: NDArray) -> bool:
    """Whether the RGB includes pure primaries and secondaries, as printer values do and scans never do."""
    corners = np.unique(rgb[np.isin(rgb, (0, 1)).all(axis=1)], axis=0)
    return bool(np.count_nonzero(np.ptp(corners, axis=1)) >= _MIN_PURE_COLOURS)


def read_colours(table: Table) -> StatedColours | None:
    """Return the Lab and XYZ columns unconverted, with any illuminant that the table states."""
    lab_columns, xyz_columns = _find_triple(table, _LAB, "lab"), _find_triple(table, _XYZ, "xyz")
    if not (lab_columns or xyz_columns):
        return None
    lab, xyz = table.numbers(lab_columns) if lab_columns else None, None
    try:
        if xyz_columns:
            xyz = table.numbers(xyz_columns)
            xyz = xyz / (100 if xyz[:, 1].max() > 2 else 1)
    except InputError:
        if lab is None:  # If there is Lab, XYZ is only used to check the white point.
            raise
    values = imaging.xyz_to_lab(np.asarray(xyz)) if lab is None else lab
    impossible = (values[:, 0] < -1) | (values[:, 0] > 120) | (np.abs(values[:, 1:]).max(axis=1) > 200)
    if impossible.any():
        raise table.error(
            "this colour is impossible for a surface. L and Y must run from 0 to 100.",
            int(impossible.argmax()),
        )
    viewings = stated_viewings(table, lab_columns or xyz_columns)
    if white := table.keywords.get("ILLUMINANT_WHITE_POINT_XYZ"):
        numbers = np.array(re.findall(r"\d+\.?\d*", white), float)
        has_white = len(numbers) == 3 and numbers.all()
        named = viewing_with_white(numbers / numbers[1]) if has_white else None
        if named is None:
            raise table.error(
                f"its white point, {white}, matches no CIE illuminant. Export spectra, or colours for D50."
            )
        viewings = {named}
    is_icc_format = (table.cgats_kind or "").startswith(("CTI3", "IT8.7"))
    return StatedColours(table.path, lab, xyz, viewings, is_icc_format)
