"""Running the U-Net, which classifies each cell of the overview. `training/finder` fits and describes it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaging import Region, run_network
from segmentation.leaves.found import OBJECT_KINDS
from segmentation.leaves.masks import Plane

WEIGHTS = Path(__file__).with_name("finder.onnx")

_SIDE_MULTIPLE = 64
_COARSE = 4  # cells along the side of a coarse prediction
_PER_LAB_UNIT = 0.02


@dataclass(frozen=True, eq=False)
class Prediction:
    """The network's probabilities for each cell."""

    leaf: Plane
    contact: Plane
    """That two leaves meet within two cells of here."""
    other: Plane
    """That this is an object other than a leaf."""
    coarse: NDArray[np.float32]
    """For each square of 4 × 4 cells: shoot, tissue under tape, then each of `OBJECT_KINDS`."""

    def shoot(self, cells: Region) -> float:
        return float(self.classes(cells)[0])

    def covered(self, cells: Region) -> float:
        return float(self.classes(cells)[1])

    def kind(self, cells: Region) -> str:
        return OBJECT_KINDS[self.classes(cells)[2:].argmax()]

    def classes(self, cells: Region) -> NDArray[np.float32]:
        """The mean of `coarse` over these cells."""
        stride = 1 + min(cells.mask.shape) // 32
        rows, columns = np.nonzero(cells.mask[::stride, ::stride])
        if not len(rows):
            stride, (rows, columns) = 1, np.nonzero(cells.mask)
        rows, columns = cells.top + stride * rows, cells.left + stride * columns
        squares = rows // _COARSE * self.coarse.shape[2] + columns // _COARSE
        return self.coarse.reshape(len(self.coarse), -1).take(squares, axis=1).mean(axis=1)


def predict(lab: NDArray[np.float32]) -> Prediction:
    rows, columns = lab.shape[:2]
    padded = np.zeros((1, 4, rows + -rows % _SIDE_MULTIPLE, columns + -columns % _SIDE_MULTIPLE), np.float32)
    picture = padded[0, :, :rows, :columns]
    np.multiply(lab.transpose(2, 0, 1), _PER_LAB_UNIT, out=picture[:3])
    picture[0] -= 1
    picture[3] = 1
    fine, coarse = run_network(WEIGHTS, padded)
    leaf, contact, other = fine[0, :, :rows, :columns]
    return Prediction(leaf, contact, other, coarse[0])
