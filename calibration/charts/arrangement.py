"""Working out the position of each of a reference's patches on its chart."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from calibration.charts.cards import known_cards
from calibration.charts.layout import Layout
from imaging import InputError, delta_e00
from imaging.tables import Samples, id_key, list_ids

_IT8_SHAPE = (22, 12)
_IT8_GREY_ROW = 13.5
_IT8_GREY_ENDS = {"dmin": "gs0", "dmax": "gs23"}
_MIN_PATCHES, _MAX_PATCHES, _MAX_SIDE = 18, 1500, 60
_NUMBERED_COLUMNS = {24: 6, 140: 14}
"""The number of columns assumed for a chart whose patches are only numbered. 140 is the ColorChecker SG."""
_SAME_CARD_DE00 = 6.0
_MAX_CARD_SET_PATCHES = 60


def layout_of(reference: Samples) -> Layout:
    """Find the layout from a matching built-in card, stated positions, ids such as A1, or the row order."""
    keys = [id_key(name) for name in reference.ids]
    if len(set(keys)) < len(keys):
        raise InputError("The reference has several rows with the same id. Keep one for each patch.")
    layout = (
        known_card(reference, whole=True)
        or _as_stated(reference)
        or _lettered(reference)
        or known_card(reference, whole=False)
        or _in_reading_order(reference)
    )
    if layout is None or len(reference) > _MAX_PATCHES or layout.shape.max() > _MAX_SIDE:
        raise InputError(
            f"The reference ({list_ids(reference.ids, 3)}) does not show where its patches lie. It needs a "
            f"grid of {_MIN_PATCHES} to {_MAX_PATCHES} patches, with ids such as A1 or with columns called "
            "column and row. Give the file that came with the chart."
        )
    return layout


def known_card(reference: Samples, *, whole: bool) -> Layout | None:
    """Return the built-in card whose colours match, with this reference's values, or None.

    Unless `whole`, the reference may have extra patches. Makers label their patches by rows or by columns,
    and the colours show which.
    """
    if reference.lab is None or len(reference) > _MAX_CARD_SET_PATCHES:
        return None
    for card in known_cards():
        if len(reference) < len(card.positions) or whole != (len(reference) == len(card.positions)):
            continue
        for rows in _possible_rows(card, reference):
            if np.quantile(delta_e00(card.lab, reference.lab[rows]), 0.8) < _SAME_CARD_DE00:
                own = reference.take(np.sort(rows))
                if not whole:
                    note = f"The {card.name}'s {len(rows)} patches are used, of {len(reference)} in all."
                    own = replace(own, notes=(*own.notes, note))
                return replace(card, reference=own, positions=card.positions[np.argsort(rows)], editions={})
    return None


def _possible_rows(card: Layout, reference: Samples) -> Iterator[NDArray[np.intp]]:
    """Yield the candidate orderings: for each of the card's patches, its row in the reference."""
    columns, rows = (np.unique(axis, return_inverse=True)[1] for axis in card.positions.T)
    namings = [card.reference.ids]
    for major, minor in ((rows, columns), (columns, rows)):
        namings.append(tuple(f"{chr(97 + a)}{b + 1}" for a, b in zip(major, minor, strict=True)))
        namings.append(tuple(map(str, major * (minor.max() + 1) + minor + 1)))
    for names in filter(None, (reference.ids, reference.locations)):
        row_of = {id_key(name): row for row, name in enumerate(names)}
        for naming in namings:
            if all(id_key(name) in row_of for name in naming):
                yield np.array([row_of[id_key(name)] for name in naming])
    for start in range(len(reference) - len(rows) + 1):
        yield start + rows * (columns.max() + 1) + columns
        yield start + columns * (rows.max() + 1) + rows


def _as_stated(reference: Samples) -> Layout | None:
    positions = reference.positions
    if positions is None or len(np.unique(positions, axis=0)) < len(positions):
        return None
    on_grid = (positions % 1 == 0).all(axis=1)
    if on_grid.sum() < _MIN_PATCHES:
        return None
    return Layout("card", reference, positions - positions[on_grid].min(axis=0))


def _lettered(reference: Samples) -> Layout | None:
    for names in filter(None, (reference.ids, reference.locations)):
        positions = [_position(name) for name in names]
        if None in positions or len(set(positions)) < len(positions):
            continue
        grid = Layout("chart", reference, np.array(positions, dtype=float), has_known_orientation=False)
        # Ids such as C01 to C24 only count the patches.
        if grid.on_grid.sum() < _MIN_PATCHES or not np.ptp(grid.positions, axis=0).all():
            return None
        is_it8 = not grid.on_grid.all() or tuple(grid.shape) == _IT8_SHAPE
        return Layout("IT8.7 chart", reference, grid.positions) if is_it8 else grid
    return None


def _position(name: str) -> tuple[float, float] | None:
    key = id_key(name)
    match = re.fullmatch(r"(gs|[a-z])([0-9]{1,2})", _IT8_GREY_ENDS.get(key, key))
    if match is None:
        return None
    letter, column = match[1], int(match[2]) - 1
    if letter == "gs":
        return column, _IT8_GREY_ROW
    return (column, ord(letter) - ord("a")) if column >= 0 else None


def _in_reading_order(reference: Samples) -> Layout | None:
    """Arrange the patches by their numbers, or else in the order of the file."""
    if len(reference) not in _NUMBERED_COLUMNS:
        return None
    keys = [id_key(name) for name in reference.ids]
    numbers = [str(number + 1) for number in range(len(keys))]
    order = numbers if set(numbers) == set(keys) else keys
    rows, columns = np.divmod([order.index(key) for key in keys], _NUMBERED_COLUMNS[len(keys)])
    return Layout(
        "chart", reference, np.column_stack([columns, rows]).astype(float), has_known_orientation=False
    )
