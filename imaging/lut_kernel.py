"""Tetrahedral interpolation in a 3-D table, compiled for this processor when it is first used.

It is built with llvmlite, the library under numba. That takes some 45 ms, where importing numba and loading a
cached kernel takes 350 ms, which would be half of a run on one image.
"""

import ctypes
import threading
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from llvmlite import binding, ir

GROUP = 8
"""The number of pixels that are processed together with SIMD instructions."""

_INT, _FLOAT, _ADDRESS = ir.IntType(32), ir.FloatType(), ir.IntType(64)
_NODE = ir.VectorType(_FLOAT, 4)
_PROTOTYPE = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4, ctypes.c_int64, ctypes.c_int32, ctypes.c_float)
_COMPILING = threading.Lock()

Kernel = Callable[[int, int, int, int, int, int, float], None]
"""The compiled function, which runs without the GIL.

Its arguments are the addresses of the pixels, grid positions, table and result; the number of groups (at
least 1); the number of nodes per side; and the lowest 16-bit result. `positions[value]` is the grid
coordinate of a pixel value.
"""


def kernel(pixel_type: np.dtype, result_type: np.dtype) -> Kernel:
    """Return the compiled function for uint8 or uint16 pixels and a float32 or uint16 result."""
    with _COMPILING:
        return _compile(8 * pixel_type.itemsize, result_type == np.uint16)[0]


@cache
def _compile(pixel_bits: int, to_uint16: bool) -> tuple[Kernel, binding.ExecutionEngine]:
    """The engine is returned too, because it owns the machine code and must stay alive."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), opt=1, jit=True
    )
    engine = binding.create_mcjit_compiler(
        binding.parse_assembly(str(_module(pixel_bits, to_uint16))), machine
    )
    engine.finalize_object()
    return _PROTOTYPE(engine.get_function_address("interpolate")), engine


def _module(pixel_bits: int, to_uint16: bool) -> ir.Module:
    module = ir.Module()
    elements = ir.IntType(pixel_bits), _FLOAT, _FLOAT, ir.IntType(16) if to_uint16 else _FLOAT
    signature = ir.FunctionType(
        ir.VoidType(), [*(kind.as_pointer() for kind in elements), _ADDRESS, _INT, _FLOAT]
    )
    function = ir.Function(module, signature, "interpolate")
    pixels, positions, table, result, groups, size, lowest = function.args
    entry, loop, end = (function.append_basic_block() for _ in range(3))
    code = _Builder(entry)
    row = code.mul(size, _INT(3))
    steps = [code.broadcast(step, GROUP) for step in (code.mul(row, size), row, _INT(3))]
    code.branch(loop)

    code.position_at_end(loop)
    group = code.phi(_ADDRESS)
    start = code.mul(group, _ADDRESS(3 * GROUP))
    pixels, result = code.gep(pixels, [start]), code.gep(result, [start])
    places = [
        code.vector(
            [code.item(positions, code.item(pixels, _INT(3 * pixel + channel))) for pixel in range(GROUP)]
        )
        for channel in range(3)
    ]
    corners, weights = _tetrahedra(code, places, steps)
    for pixel in range(GROUP):
        value = _blend(code, table, corners, weights, pixel)
        value = code.pick(_to_uint16(code, value, lowest) if to_uint16 else value, [0, 1, 2])
        target = code.bitcast(code.gep(result, [_INT(3 * pixel)]), value.type.as_pointer())
        code.store(value, target, align=2)
    following = code.add(group, _ADDRESS(1))
    group.add_incoming(_ADDRESS(0), entry)
    group.add_incoming(following, loop)
    code.cbranch(code.icmp_signed("<", following, groups), loop, end)
    code.position_at_end(end)
    code.ret_void()
    return module


class _Builder(ir.IRBuilder):
    def item(self, array: ir.Value, index: ir.Value) -> ir.Value:
        return self.load(self.gep(array, [self.zext(index, _ADDRESS)]), align=1)

    def vector(self, items: Sequence[ir.Value]) -> ir.Value:
        vector = ir.VectorType(items[0].type, len(items))(ir.Undefined)
        for lane, item in enumerate(items):
            vector = self.insert_element(vector, item, _INT(lane))
        return vector

    def pick(self, vector: ir.Value, lanes: list[int]) -> ir.Value:
        return self.shuffle_vector(vector, vector, ir.VectorType(_INT, len(lanes))(lanes))

    def broadcast(self, scalar: ir.Value, lanes: int) -> ir.Value:
        return self.pick(self.vector([scalar]), [0] * lanes)

    def extreme(self, order: str, first: ir.Value, *others: ir.Value) -> ir.Value:
        """The largest for ">", and the smallest for "<"."""
        for other in others:
            first = self.select(self.fcmp_ordered(order, first, other), first, other)
        return first


def _tetrahedra(
    code: _Builder, places: Sequence[ir.Value], steps: Sequence[ir.Value]
) -> tuple[list[ir.Value], list[ir.Value]]:
    """Return the four corners of each pixel's tetrahedron, as indices into the table, and their weights.

    The corners lie on a path across the cell, which follows the axes from the largest fraction to the
    smallest.
    """
    cells = [code.fptosi(place, ir.VectorType(_INT, GROUP)) for place in places]
    red, green, blue = (
        code.fsub(at, code.sitofp(cell, at.type)) for at, cell in zip(places, cells, strict=True)
    )
    offsets = [code.mul(cell, step) for cell, step in zip(cells, steps, strict=True)]
    near = code.add(code.add(offsets[0], offsets[1]), offsets[2])
    far = code.add(near, code.add(code.add(steps[0], steps[1]), steps[2]))
    high, low = code.extreme(">", red, green, blue), code.extreme("<", red, green, blue)
    middle = code.extreme(
        ">", code.extreme("<", red, green), code.extreme("<", code.extreme(">", red, green), blue)
    )

    def if_equal(one: ir.Value, other: ir.Value, then: ir.Value, otherwise: ir.Value) -> ir.Value:
        return code.select(code.fcmp_ordered("==", one, other), then, otherwise)

    first = if_equal(red, high, steps[0], if_equal(green, high, steps[1], steps[2]))
    last = if_equal(blue, low, steps[2], if_equal(green, low, steps[1], steps[0]))
    corners = [near, code.add(near, first), code.sub(far, last), far]
    return corners, [code.fsub(high.type(1.0), high), code.fsub(high, middle), code.fsub(middle, low), low]


def _blend(
    code: _Builder, table: ir.Value, corners: Sequence[ir.Value], weights: Sequence[ir.Value], pixel: int
) -> ir.Value:
    total = None
    for corner, weight in zip(corners, weights, strict=True):
        node = code.gep(table, [code.zext(code.extract_element(corner, _INT(pixel)), _ADDRESS)])
        values = code.load(code.bitcast(node, _NODE.as_pointer()), align=4)
        share = code.fmul(values, code.pick(weight, [pixel] * 4), flags=["contract"])
        total = share if total is None else code.fadd(total, share, flags=["contract"])
    return total


def _to_uint16(code: _Builder, value: ir.Value, lowest: ir.Value) -> ir.Value:
    clipped = code.extreme("<", code.extreme(">", value, code.broadcast(lowest, 4)), _NODE(65535.0))
    # Adding 65536 makes negative values positive, so that truncation rounds them correctly too.
    whole = code.fptosi(code.fadd(clipped, _NODE(65536.5)), ir.VectorType(_INT, 4))
    return code.trunc(whole, ir.VectorType(ir.IntType(16), 4))
