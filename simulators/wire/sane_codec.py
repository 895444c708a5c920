"""The encoding of SANE's network protocol (SANE standard, chapter 5)."""

import socket
import struct
from collections.abc import Sequence
from enum import IntEnum

from imaging import Setting
from simulators.backend import Option
from simulators.wire.loopback import receive


class ValueType(IntEnum):
    BOOL = 0
    INT = 1
    FIXED = 2
    STRING = 3


_TYPES = {bool: ValueType.BOOL, int: ValueType.INT, float: ValueType.FIXED, str: ValueType.STRING}
_UNITS = ("none", "pixel", "bit", "mm", "dpi", "percent")
_NO_CONSTRAINT, _RANGE, _WORD_LIST, _STRING_LIST = range(4)
_CAN_SET, _CAN_READ, _INACTIVE = 1, 4, 32
_FREE_TEXT_BYTES = 256
_FIXED_ONE = 1 << 16
_WORD_BYTES = 4
_MAX_ARRAY = 4096

PRESENT = struct.pack(">i", 0)
"""A pointer is sent as whether it is null, then what it points to."""
NULL_POINTER = struct.pack(">i", 1)
NULL_STRING = struct.pack(">i", 0)


def words(*values: int) -> bytes:
    return struct.pack(f">{len(values)}i", *values)


def string(text: str) -> bytes:
    data = text.encode("latin-1", "replace") + b"\0"
    return words(len(data)) + data


def array(items: Sequence[bytes]) -> bytes:
    return words(len(items)) + b"".join(items)


def value(setting: Setting, size: int) -> bytes:
    """An option's type, size and value. A string fills the size that the client gave."""
    if isinstance(setting, str):
        data = setting.encode("latin-1")[: max(size - 1, 0)].ljust(size, b"\0")
        return words(ValueType.STRING, size, size) + data
    return words(_TYPES[type(setting)], _WORD_BYTES) + array([_number(setting)])


def count_descriptor() -> bytes:
    """Option 0, which holds the number of options."""
    names = string("") + string("Number of options") + string("")
    return names + words(ValueType.INT, 0, _WORD_BYTES, _CAN_READ, _NO_CONSTRAINT)


def descriptor(name: str, option: Option, *, is_active: bool) -> bytes:
    kind, size, allowed = _TYPES[type(option.default)], _WORD_BYTES, option.constraint
    if not allowed:
        size, constraint = _FREE_TEXT_BYTES if kind is ValueType.STRING else size, words(_NO_CONSTRAINT)
    elif kind is ValueType.STRING:
        size = max(len(str(choice)) for choice in allowed) + 1
        constraint = words(_STRING_LIST) + array([*(string(str(choice)) for choice in allowed), NULL_STRING])
    else:
        numbers = [_number(float(number) if kind is ValueType.FIXED else int(number)) for number in allowed]
        if isinstance(allowed, tuple):
            constraint = words(_RANGE) + PRESENT + b"".join(numbers)
        else:
            constraint = words(_WORD_LIST) + array([words(len(allowed)), *numbers])
    names = string(name.replace("_", "-")) + string(name) + string("")
    capabilities = _CAN_SET | _CAN_READ | (0 if is_active else _INACTIVE)
    return names + words(kind, _UNITS.index(option.unit), size, capabilities) + constraint


def _number(number: float) -> bytes:
    return words(round(number * _FIXED_ONE) if isinstance(number, float) else number)


class Reader:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def word(self) -> int:
        return int.from_bytes(receive(self._connection, _WORD_BYTES), "big", signed=True)

    def string(self) -> str:
        return receive(self._connection, self._length()).partition(b"\0")[0].decode("latin-1")

    def value(self) -> tuple[Setting, int]:
        """An option's value, and its size in bytes."""
        kind, size = self.word(), self._length()
        if kind == ValueType.STRING:
            return self.string(), size
        first, *_ = [self.word() for _ in range(self._length())] or [0]
        return first / _FIXED_ONE if kind == ValueType.FIXED else first, size

    def _length(self) -> int:
        length = self.word()
        if not 0 <= length <= _MAX_ARRAY:
            raise ConnectionAbortedError("This is not a SANE client.")
        return length
