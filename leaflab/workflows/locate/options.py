"""The user's options for finding the leaves and the scale."""

from dataclasses import dataclass
from math import isfinite
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

import segmentation
from imaging import InputError

if TYPE_CHECKING:
    from imaging.tables import Samples

THESIS, THRESHOLD = "thesis", "threshold"

_SCALES = ("dpi", "square_mm", "dots_mm", "card_mm", "ruler")
_SIZES = ("dpi", "square_mm", "dots_mm", "card_mm", "min_area", "min_pixels")


@dataclass(frozen=True, kw_only=True, eq=False)
class LocateOptions:
    """Options for finding a picture's scale and leaves, for `MeasureSettings(locate=...)`.

    Its fields are the same as `measure`'s keywords, such as `dpi`, `square_mm` and `method`.

    Attributes:
        labels: A corrected mask, as an array of leaf numbers, to use in place of the automatic one.

    Example:
        >>> settings = leaflab.MeasureSettings(locate=leaflab.LocateOptions(dpi=300, all_objects=True))
        >>> leaflab.measure_sheet("demo/species/round/round_1.png", settings).leaves[0].scale_source
        'dpi'
    """

    dpi: float | None = None
    square_mm: float | None = None
    """The side of a reference square."""
    dots_mm: float | None = None
    """The distance between the centres of neighbouring dots, of four at the corners of a square."""
    card_mm: float | None = None
    """From the centre of one patch of a colour card to the next: the longer distance, if they differ."""
    card_reference: "Samples | None" = None
    """The colour card's own values, from `calibration.charts.card_reference`.

    By default, any built-in card.
    """
    ruler: Literal["mm", "inch"] | None = None
    """The unit of a ruler in the picture."""
    crop: tuple[int, int, int, int] | None = None
    """The left, top, right and bottom of the part to measure, in pixels of the file."""
    whole_frame: bool = False
    """Treat the whole picture, or the crop, as one leaf."""
    min_area: float | None = None
    """The area of the smallest leaf to measure, in mm²."""
    min_pixels: float | None = None
    """The same in pixels, for pictures with no scale."""
    all_objects: bool = False
    method: str | None = None
    """`threshold`, `thesis`, or the name of a general segmentation method."""
    threshold: int | None = None
    """The grey level, from 0 to 255, for the threshold method. Giving it chooses that method."""
    labels: NDArray[np.integer] | None = None
    """A corrected mask, to use in place of the automatic one."""

    def __post_init__(self) -> None:
        if len(scales := [name for name in _SCALES if getattr(self, name) is not None]) > 1:
            raise InputError("Give only one source of scale.", options=scales)
        for name in _SIZES:
            value = getattr(self, name)
            if value is not None and not (
                isinstance(value, int | float | np.number) and isfinite(value) and value > 0
            ):
                raise InputError(f"A size must be a positive number, not {value}.", options=[name])
        if self.ruler not in (None, "mm", "inch"):
            raise InputError(f"A ruler's unit is mm or inch, not {self.ruler}.", options=["ruler"])
        if self.crop is not None:
            object.__setattr__(self, "crop", as_box(self.crop))
        if self.threshold is not None:
            if self.threshold not in range(256) or self.method not in (None, THRESHOLD):
                raise InputError(
                    "A threshold is a grey level from 0 to 255, for the threshold method.",
                    options=["threshold"],
                )
            object.__setattr__(self, "method", THRESHOLD)
        if self.whole_frame and self.method:
            raise InputError(
                "Choose either the whole frame or a method of finding leaves, not both.",
                options=["whole_frame", "method"],
            )
        if self.method not in (None, THESIS, THRESHOLD):
            segmentation.find_method(self.method)

    @property
    def has_least_size(self) -> bool:
        return bool(self.min_area or self.min_pixels)


def as_box(crop: object) -> tuple[int, int, int, int]:
    """Read a crop from four numbers, or from text such as "100,50,2000,1500"."""
    try:
        sides = [float(side) for side in (crop.split(",") if isinstance(crop, str) else crop)]  # type: ignore[attr-defined]
        left, top, right, bottom = sides
    except (TypeError, ValueError):
        sides, left, top, right, bottom = [], 0, 0, 0, 0
    if not (0 <= left < right - 1 and 0 <= top < bottom - 1 and all(map(isfinite, sides))):
        raise InputError(
            f"{crop} is not a valid crop. Give the left, top, right and bottom of a box, in pixels from the "
            "top left corner of the picture, such as 100,50,2000,1500.",
            options=["crop"],
        )
    return round(left), round(top), round(right), round(bottom)
