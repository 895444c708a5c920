"""Sheets of leaves."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from math import ceil

import numpy as np

from imaging import InputError
from simulators.geometry import placing, transform
from simulators.leaf import Condition, grow_leaf
from simulators.scene import A4_MM, Area, Scene
from simulators.species import SPECIES
from simulators.spectral import backing_spectrum

_MARGIN_SHARE = 0.04


def leaf_sheet(
    species: str | Sequence[str] | None = None,
    count: int = 6,
    *,
    seed: int = 0,
    size_mm: tuple[float, float] = A4_MM,
    backing: str = "white",
    kind: str = "green",
    holes: int = 0,
    bites: int = 0,
    lesions: int = 0,
    rotation: float | None = None,
    length_mm: float | None = None,
    petioles: bool = True,
    under: Scene | None = None,
    area_mm: Area | None = None,
) -> Scene:
    """Leaves in rows, none touching another.

    `species` is one name for all `count` leaves, a name for each leaf, or None for each species in turn.
    Holes, bites and lesions are counts for each leaf. Blades fill their places unless `length_mm` is given.
    `under` replaces the plain sheet, and `area_mm` is the part of it that the leaves may take.
    """
    names = _names(species, count)
    sheet = under or Scene(*size_mm, backing_spectrum(backing))
    margin = _MARGIN_SHARE * min(sheet.width_mm, sheet.height_mm)
    area = area_mm or (margin, margin, sheet.width_mm - margin, sheet.height_mm - margin)
    centres, cell = _cells(area, len(names))
    condition = Condition(kind=kind, holes=holes, bites=bites, lesions=lesions, petiole=petioles)

    layers, leaves = [], []
    for number, (name, centre) in enumerate(zip(names, centres, strict=True)):
        rng = np.random.default_rng([seed, number])
        random_turn, fill = rng.uniform((0, 0.72), (360, 0.86))
        span = max(1 + SPECIES[name].petiole * petioles, SPECIES[name].width)
        patch, truth = grow_leaf(
            name, length_mm or fill * cell.min() / span, condition, sheet.background, rng
        )
        turn = placing(degrees=random_turn if rotation is None else rotation)
        outline = transform(turn, truth.outline_mm)
        if np.any(np.ptp(outline, axis=0) > cell):
            raise InputError(f"{len(names)} leaves of {truth.length_mm:.0f} mm do not fit on this sheet.")
        placement = placing(*centre - (outline.min(axis=0) + outline.max(axis=0)) / 2) @ turn
        layers.append(replace(patch, placement=placement))
        leaves.append(truth.moved(placement))
    return replace(sheet, layers=(*sheet.layers, *layers), leaves=(*sheet.leaves, *leaves))


def _names(species: str | Sequence[str] | None, count: int) -> list[str]:
    if species is None:
        return list(islice(cycle(SPECIES), count))
    names = [species] * count if isinstance(species, str) else list(species)
    if unknown := set(names) - set(SPECIES):
        raise InputError(f"There is no simulated species '{min(unknown)}'. Choose from {', '.join(SPECIES)}.")
    return names


def _cells(area: Area, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres and size of the cells, in the grid that gives the largest ones."""
    corner, size = np.array(area[:2]), np.subtract(area[2:], area[:2])
    grids = [(columns, ceil(count / columns)) for columns in range(1, count + 1)] or [(1, 1)]
    grid = max(grids, key=lambda grid: (size / grid).min())
    cells = np.column_stack(np.divmod(np.arange(count), grid[0])[::-1])
    return corner + (cells + 0.5) * size / grid, size / grid
