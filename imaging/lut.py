"""3-D lookup tables, which make any smooth function of RGB cost a few nanoseconds a pixel."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any, Self

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

_LANES = 4
_BLOCK = 256
_BLAS = "scipy.linalg.cython_blas"

# Loading any kernel makes numba import scipy.linalg, only to learn whether its np.convolve may use BLAS.
# That is a sixth of a one-sheet run, so the import is skipped, and numba is told the answer: scipy is here.
if _BLAS not in sys.modules:
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        import_module("numba.np.arraymath")._HAVE_BLAS = True  # type: ignore[attr-defined]
    finally:
        del sys.modules[_BLAS]


@dataclass(frozen=True, eq=False)
class ColourLut:
    """Three outputs at each node of an (N, N, N) grid over RGB, interpolated in tetrahedra.

    Node i lies at (i / (N - 1)) ** warp. A warp above 1 crowds the shadows, as linear RGB needs.
    """

    table: NDArray[np.float32]
    warp: float = 1.0

    @staticmethod
    def nodes(size: int, warp: float = 1.0) -> NDArray[np.float64]:
        """The RGB of every node, one a row."""
        steps = np.linspace(0, 1, size) ** warp
        return np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1).reshape(-1, 3)

    @classmethod
    def of(cls, values: NDArray, warp: float = 1.0) -> Self:
        """A table of these outputs at `nodes`."""
        size = round((values.size / 3) ** (1 / 3))
        return cls(np.ascontiguousarray(values, np.float32).reshape(size, size, size, 3), warp)

    @classmethod
    def sample(cls, function: Callable[[NDArray], NDArray], size: int = 33, warp: float = 1.0) -> Self:
        """Tabulate a function of (count, 3) RGB from 0 to 1."""
        return cls.of(function(cls.nodes(size, warp)), warp)

    def refined(self) -> Self:
        """With a node halfway between each two."""
        # Looked up without the warp, whose darkest nodes lie closer together than 16 bits can tell.
        steps = np.rint(np.linspace(0, 65535, 2 * len(self.table) - 1)).astype(np.uint16)
        nodes = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1)
        return self.of(ColourLut(self.table)(nodes), self.warp)

    def __call__(self, pixels: NDArray) -> NDArray[np.float32]:
        """Look up (..., 3) RGB that is uint8, uint16, or float from 0 to 1."""
        return self._look_up(pixels, np.float32, 0)

    def words(self, pixels: NDArray, *, signed: bool = False) -> NDArray[np.uint16]:
        """The outputs rounded and clipped to 16 bits. `signed` keeps negative ones, in two's complement."""
        return self._look_up(pixels, np.uint16, -32768 if signed else 0)

    def _look_up(self, pixels: NDArray, dtype: type, lowest: int) -> NDArray:
        if pixels.dtype.kind == "f":
            pixels = (np.clip(pixels, 0, 1) * 65535 + 0.5).astype(np.uint16)
        if pixels.dtype not in (np.uint8, np.uint16) or pixels.shape[-1:] != (3,):
            raise ValueError(f"Pixels of type {pixels.dtype} and shape {pixels.shape} are not RGB.")
        size = len(self.table)
        values = pixels.ravel()
        values.flags.writeable = False  # one compiled version then serves read-only pixels too
        result: NDArray = np.empty(pixels.shape, dtype)
        positions = _grid_positions(np.iinfo(pixels.dtype).max, size, self.warp)
        _interpolate(values, positions, self._padded, size, np.float32(lowest), result.ravel())
        return result

    @cached_property
    def _padded(self) -> NDArray[np.float32]:
        """With a spare value at the end, because a node is read as four lanes."""
        return np.append(self.table, 0).astype(np.float32)


@lru_cache(maxsize=16)
def _grid_positions(largest: int, size: int, warp: float) -> NDArray[np.float32]:
    positions = np.linspace(0, 1, largest + 1) ** (1 / warp) * (size - 1)
    # Full scale stays inside the last cell.
    return np.minimum(positions.astype(np.float32), np.nextafter(np.float32(size - 1), np.float32(0)))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _interpolate(
    values: NDArray, positions: NDArray, table: NDArray, size: int, lowest: float, result: NDArray
) -> None:
    """Works on blocks in three passes, so that the compiler can vectorise the choice of tetrahedra."""
    red_step, green_step, blue_step = np.int32(3 * size * size), np.int32(3 * size), np.int32(3)
    diagonal = np.int32(red_step + green_step + blue_step)
    reals, nodes = np.empty(7 * _BLOCK, np.float32), np.empty(3 * _BLOCK, np.int32)
    for start in range(0, len(values), 3 * _BLOCK):
        count = min(_BLOCK, (len(values) - start) // 3)
        for pixel in range(count):
            for channel in range(3):
                reals[channel * _BLOCK + pixel] = positions[values[np.uintp(start + 3 * pixel + channel)]]
        for pixel in range(count):
            red, green, blue = reals[pixel], reals[_BLOCK + pixel], reals[2 * _BLOCK + pixel]
            corner = np.int32(red) * red_step + np.int32(green) * green_step + np.int32(blue) * blue_step
            red, green, blue = red - np.floor(red), green - np.floor(green), blue - np.floor(blue)
            high, low = max(red, green, blue), min(red, green, blue)
            middle = red + green + blue - high - low
            first = red_step if red == high else green_step if green == high else blue_step
            last = blue_step if blue == low else green_step if green == low else red_step
            nodes[pixel] = corner
            nodes[_BLOCK + pixel] = corner + first
            nodes[2 * _BLOCK + pixel] = corner + diagonal - last
            reals[3 * _BLOCK + pixel] = np.float32(1) - high
            reals[4 * _BLOCK + pixel] = high - middle
            reals[5 * _BLOCK + pixel] = middle - low
            reals[6 * _BLOCK + pixel] = low
        for pixel in range(count):
            corners = (
                nodes[pixel],
                nodes[_BLOCK + pixel],
                nodes[2 * _BLOCK + pixel],
                np.int32(nodes[pixel] + diagonal),
            )
            weights = (
                reals[3 * _BLOCK + pixel], reals[4 * _BLOCK + pixel],
                reals[5 * _BLOCK + pixel], reals[6 * _BLOCK + pixel],
            )  # fmt: skip
            _store_blend(table, corners, weights, lowest, result, start + 3 * pixel)


@intrinsic
def _store_blend(_: Any, table: Any, corners: Any, weights: Any, lowest: Any, result: Any, at: Any) -> Any:
    """`result[at : at + 3]` becomes the weighted sum of four nodes; an integer result is rounded and clipped.

    numba would blend the channels one by one. Written as LLVM vectors, all three take one instruction.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lane, floats = ir.IntType(32), ir.VectorType(ir.FloatType(), _LANES)

        def address(array_type: Any, array: Any, index: Any, vector: Any) -> Any:
            data = context.make_array(array_type)(context, builder, array).data
            return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())

        def pick(vector: Any, lanes: list[int]) -> Any:
            return builder.shuffle_vector(vector, vector, ir.VectorType(lane, len(lanes))(lanes))

        def spread(scalar: Any) -> Any:
            return pick(builder.insert_element(floats(None), scalar, lane(0)), [0] * _LANES)

        total = floats(None)
        for corner in range(len(corners)):
            node = address(table, arguments[0], builder.extract_value(arguments[1], corner), floats)
            share = builder.fmul(
                builder.load(node, align=4), spread(builder.extract_value(arguments[2], corner))
            )
            total = builder.fadd(total, share)
        if result.dtype == numba.uint16:
            for order, limit in ((">", spread(arguments[3])), ("<", floats(65535.0))):
                total = builder.select(builder.fcmp_ordered(order, total, limit), total, limit)
            # Adding a whole turn of the word makes truncation round negative values correctly too.
            whole = builder.fptosi(builder.fadd(total, floats(65536.5)), ir.VectorType(lane, _LANES))
            total = builder.trunc(whole, ir.VectorType(ir.IntType(16), _LANES))
        channels = pick(total, [0, 1, 2])
        builder.store(channels, address(result, arguments[4], arguments[5], channels.type), align=2)

    return numba.void(table, corners, weights, lowest, result, at), generate
