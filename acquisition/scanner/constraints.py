"""The values that a SANE option may take."""

from typing import Any

from imaging import Setting

Constraint = tuple[float, float, float] | list[Any] | None
"""A range as (least, most, step), a list of choices, or nothing. A step of 0 allows any value."""

FIXED_POINT_TOLERANCE = 1e-3
"""SANE stores fractions in steps of 1/65536, so 1.8 comes back as 1.79999."""


def allows(constraint: Constraint, value: Setting) -> bool:
    """Whether the value is one of the choices or lies in the range, perhaps between its steps."""
    if isinstance(constraint, tuple):
        return constraint[0] - FIXED_POINT_TOLERANCE <= float(value) <= constraint[1] + FIXED_POINT_TOLERANCE
    return not constraint or any(is_same(choice, value) for choice in constraint)


def is_same(one: Setting, other: Setting, tolerance: float = FIXED_POINT_TOLERANCE) -> bool:
    if isinstance(one, str) or isinstance(other, str):
        return one == other
    return abs(one - other) <= tolerance


def nearest(constraint: Constraint, value: Setting) -> Setting:
    """Return the allowed value that is closest to this one."""
    if not constraint or isinstance(value, str):
        return value
    if isinstance(constraint, list):
        return min(constraint, key=lambda choice: abs(choice - value))
    least, most, step = constraint
    return least + step * min(round((value - least) / step), (most - least) // step) if step else value


def extremes(constraint: tuple[float, float, float] | list[Any]) -> tuple[float, float]:
    return constraint[:2] if isinstance(constraint, tuple) else (min(constraint), max(constraint))


def describe(constraint: Constraint) -> str:
    return "{:g} to {:g}".format(*constraint) if isinstance(constraint, tuple) else str(constraint)[1:-1]
