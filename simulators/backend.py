"""A simulated scanner's SANE backend: its options and quirks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from imaging import Setting

Condition = Mapping[str, Sequence[Setting]]
"""True when each named option has one of the listed values. An empty condition is always true."""


@dataclass(frozen=True)
class Option:
    default: Setting
    """Its type is also the option's type."""
    constraint: tuple[float, float, float] | list[Any] | None = None
    """A range as (least, most, step), or a list of choices."""
    unit: str = "none"
    active_when: Condition = field(default_factory=dict)
    also_sets: tuple[str, ...] = ()
    resets: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Gamma:
    when: Condition = field(default_factory=dict)
    value: float | str
    """A number, or the name of the option that holds it."""


@dataclass(frozen=True, kw_only=True)
class ColourMatrix:
    when: Condition = field(default_factory=dict)
    values: tuple[float | str, ...]
    """Nine, row by row. Each is a number, or the name of the option that holds it."""


@dataclass(frozen=True, kw_only=True)
class Quirks:
    gamma: tuple[Gamma, ...] = ()
    """The first whose condition is true is used, or else the sensor's own gamma."""
    colour_matrix: ColourMatrix | None = None
    jpeg_when: Condition | None = None
    shading_minutes_option: str | None = None
    """The option that sets for how many minutes the last shading calibration is reused."""
    averages_bytes_below_dpi: int = 0
    true_glass_mm: tuple[float, float] | None = None
    """The size that it really scans, if that is less than its options claim."""
    announces_true_length: bool = True
    width_step_px: int = 1


@dataclass(frozen=True, kw_only=True)
class Backend:
    name: str
    options: Mapping[str, Option]
    quirks: Quirks = Quirks()


def glass_options(width_mm: float, height_mm: float) -> dict[str, Option]:
    across, down = (0.0, float(width_mm), 0.0), (0.0, float(height_mm), 0.0)
    return {
        "tl_x": Option(0.0, across, "mm"),
        "tl_y": Option(0.0, down, "mm"),
        "br_x": Option(across[1], across, "mm"),
        "br_y": Option(down[1], down, "mm"),
    }


def holds(condition: Condition, values: Mapping[str, Setting]) -> bool:
    return all(values.get(name) in allowed for name, allowed in condition.items())
