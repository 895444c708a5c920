"""3-D lookup tables, which apply any smooth function of RGB in a few nanoseconds per pixel."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class ColourLut:
    """An (N, N, N, 3) table over RGB, with tetrahedral interpolation.

    Node i lies at (i / (N - 1)) ** warp. A warp above 1 puts more nodes in the shadows, which linear RGB
    needs.
    """

    table: NDArray[np.float32]
    warp: float = 1.0

    def __post_init__(self) -> None:
        # The compiled code checks no bounds.
        if (
            self.table.shape != (len(self.table),) * 3 + (3,)
            or len(self.table) < 2
            or not 0 < self.warp < 100
        ):
            raise ValueError(
                f"A table of shape {self.table.shape} with warp {self.warp} is not a 3-D lookup table."
            )

    @staticmethod
    def nodes(size: int, warp: float = 1.0) -> NDArray[np.float64]:
        """Return the (size³, 3) RGB of all nodes, from 0 to 1."""
        steps = np.linspace(0, 1, size) ** warp
        return np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1).reshape(-1, 3)

    @classmethod
    def of(cls, values: NDArray, warp: float = 1.0) -> Self:
        """Make a table from the (size³, 3) outputs at `nodes`."""
        size = round((values.size / 3) ** (1 / 3))
        return cls(np.ascontiguousarray(values, np.float32).reshape(size, size, size, 3), warp)

    @classmethod
    def sample(cls, function: Callable[[NDArray], NDArray], size: int = 33, warp: float = 1.0) -> Self:
        """Tabulate a function of (count, 3) RGB from 0 to 1."""
        return cls.of(function(cls.nodes(size, warp)), warp)

    def refined(self) -> Self:
        """Return the same table with a new node halfway between each pair of neighbours."""
        # Looked up without the warp, because the darkest warped nodes are less than a 16-bit step apart.
        steps = np.rint(np.linspace(0, 65535, 2 * len(self.table) - 1)).astype(np.uint16)
        nodes = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1)
        return self.of(ColourLut(self.table)(nodes), self.warp)

    def __call__(self, pixels: NDArray) -> NDArray[np.float32]:
        """Look up (..., 3) RGB that is uint8, uint16, or float from 0 to 1."""
        return self._look_up(pixels, np.float32, 0)

    def words(self, pixels: NDArray, *, signed: bool = False) -> NDArray[np.uint16]:
        """Look up as uint16, rounded and clipped. `signed` keeps negative outputs, in two's complement."""
        return self._look_up(pixels, np.uint16, -32768 if signed else 0)

    def _look_up(self, pixels: NDArray, dtype: type, lowest: int) -> NDArray:
        if pixels.dtype.kind == "f":
            pixels = (np.clip(pixels, 0, 1) * 65535 + 0.5).astype(np.uint16)
        if pixels.dtype not in (np.uint8, np.uint16) or pixels.shape[-1:] != (3,):
            raise ValueError(f"Pixels of type {pixels.dtype} and shape {pixels.shape} are not RGB.")
        from imaging.lut_kernel import GROUP, kernel

        rows = np.ascontiguousarray(pixels).reshape(-1, 3)
        result: NDArray = np.empty(rows.shape, dtype)
        groups, rest = divmod(len(rows), GROUP)
        if groups:
            size, table = len(self.table), self._padded
            positions = _grid_positions(np.iinfo(rows.dtype).max, size, self.warp)
            addresses = rows.ctypes.data, positions.ctypes.data, table.ctypes.data, result.ctypes.data
            kernel(rows.dtype, result.dtype)(*addresses, groups, size, lowest)
        if rest:
            result[-rest:] = self._look_up(np.resize(rows[-rest:], (GROUP, 3)), dtype, lowest)[:rest]
        return result.reshape(pixels.shape)

    @cached_property
    def _padded(self) -> NDArray[np.float32]:
        """The flat table plus one spare value, because the kernel reads four floats for each node."""
        return np.append(self.table.astype(np.float32, copy=False), np.float32(0))


@lru_cache(maxsize=16)
def _grid_positions(largest: int, size: int, warp: float) -> NDArray[np.float32]:
    positions = np.linspace(0, 1, largest + 1) ** (1 / warp) * (size - 1)
    # Full scale stays inside the last cell.
    return np.minimum(positions.astype(np.float32), np.nextafter(np.float32(size - 1), np.float32(0)))
