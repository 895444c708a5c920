"""What a plot is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import NDArray

INK, ACCENT = "#1d2a22", "#2c6e49"


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: tuple[float, ...]
    names: tuple[str, ...] = ()
    """For an axis of categories, the name at each tick."""

    @property
    def ends(self) -> tuple[float, float]:
        """Categories run from the top down, with room around the first and the last."""
        return (self.ticks[-1] + 0.6, -0.6) if self.names else (self.ticks[0], self.ticks[-1])


@dataclass(frozen=True, eq=False)
class Series:
    kind: Literal["line", "dashed", "bars", "dots", "swatches", "intervals", "names"]
    x: NDArray
    """For bars, their edges. For intervals, rows of (low, middle, high)."""
    y: NDArray
    colour: str | Sequence[str] = ACCENT
    """Dots, swatches, intervals and names may have one each."""
    label: str = ""
    """What the legend calls it."""
    names: Sequence[str] = ()


@dataclass(frozen=True, repr=False)
class Figure:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    size: tuple[int, int] = (360, 240)
    """The width, and the height below the title and the legend."""
    is_picture: bool = False
    """Whether it shows shapes: both directions then have one scale, and no axes are drawn."""
