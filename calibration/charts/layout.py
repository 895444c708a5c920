"""A chart's layout: its reference values, and the position of each patch."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from imaging import InputError
from imaging.tables import Samples

_MANY_PATCHES = 100
_MIN_PANEL_PATCHES = 12


@dataclass(frozen=True, eq=False)
class Layout:
    name: str
    reference: Samples
    positions: NDArray[np.float64]
    """Each patch's (column, row). The main block has whole numbers from (0, 0), and other patches do not."""
    has_known_orientation: bool = True
    """False if letters may name either rows or columns, so that a mirror image cannot be detected."""
    has_dark_frame: bool = False
    editions: Mapping[str, Samples] = field(default_factory=dict)
    """The possible references by name, if the card has several and the user chose none."""

    @property
    def lab(self) -> NDArray[np.float64]:
        if self.reference.lab is None:
            raise InputError("The reference has no colours. Give one with spectra, Lab or XYZ.")
        return self.reference.lab

    @property
    def has_many_patches(self) -> bool:
        return len(self.positions) >= _MANY_PATCHES

    @cached_property
    def on_grid(self) -> NDArray[np.bool_]:
        """False for an IT8's grey scale, and for a panel beyond a hinge."""
        return (self.positions % 1 == 0).all(axis=1)

    @cached_property
    def shape(self) -> NDArray[np.int_]:
        """Columns and rows of the main block."""
        return self.positions[self.on_grid].max(axis=0).astype(int) + 1

    @property
    def has_second_panel(self) -> bool:
        """Whether the patches off the main grid form a second block, whose distance may vary."""
        off_grid = self.positions[~self.on_grid]
        return len(off_grid) >= _MIN_PANEL_PATCHES and bool(np.ptp(off_grid, axis=0).all())

    def main_block(self) -> Self:
        note = f"The {self.name}'s second panel was not found, so only {self.on_grid.sum()} patches are used."
        reference = self.reference.take(self.on_grid)
        reference = replace(reference, notes=(*reference.notes, note))
        return replace(self, reference=reference, positions=self.positions[self.on_grid], editions={})
