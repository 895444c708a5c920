"""The true values of the chips and leaves in a scene."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from simulators.geometry import Matrix, Points, transform
from simulators.spectral import Spectrum


@dataclass(frozen=True, eq=False)
class ChipTruth:
    name: str
    centre_mm: Points
    spectrum: Spectrum

    def moved(self, matrix: Matrix) -> Self:
        return replace(self, centre_mm=transform(matrix, self.centre_mm))


@dataclass(frozen=True, eq=False, kw_only=True)
class LeafTruth:
    species: str
    centre_mm: Points
    """The middle of the midrib."""
    rotation: float
    """The direction in which the leaf points, in degrees clockwise from the x axis."""
    outline_mm: Points
    holes_mm: tuple[Points, ...]
    area_mm2: float
    """Tissue: the petiole counts, and holes and bites do not."""
    blade_area_mm2: float
    perimeter_mm: float
    """Round the outside, petiole included."""
    length_mm: float
    """Along the midrib, from the petiole to the apex."""
    width_mm: float
    """Of the intact blade, across the midrib."""
    petiole_length_mm: float
    teeth: int
    """On the intact blade."""
    lobes: int
    bites: int
    herbivory: float
    """The fraction of the intact blade that has been eaten."""
    lesions: int
    lesion_share: float
    """The fraction of the remaining blade."""
    spectrum: NDArray[np.float64]
    """The mean over the tissue as it lies on the backing, at the reported wavelengths."""
    lab: NDArray[np.float64]
    own_spectrum: NDArray[np.float64]
    """The same with nothing behind the leaf."""
    own_lab: NDArray[np.float64]

    @property
    def holes(self) -> int:
        return len(self.holes_mm)

    def moved(self, matrix: Matrix) -> Self:
        return replace(
            self,
            centre_mm=transform(matrix, self.centre_mm),
            rotation=(self.rotation + np.degrees(np.arctan2(matrix[1, 0], matrix[0, 0]))) % 360,
            outline_mm=transform(matrix, self.outline_mm),
            holes_mm=tuple(transform(matrix, hole) for hole in self.holes_mm),
        )
