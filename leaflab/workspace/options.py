"""The options that a sheet is measured with."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from leaflab.workspace.fields import Coordinate, Label, Millimetres, Strict

SCALE_OPTIONS = ("dpi", "square_mm", "dots_mm", "card_mm", "ruler", "scale_line")

Size = Annotated[float, Field(gt=0, le=1e9)]


class MeasureOptions(Strict):
    """As for `leaflab measure`. Give at most one source of scale."""

    dpi: Annotated[float, Field(ge=10, le=20_000)] | None = None
    """The resolution, in place of the file's."""
    square_mm: Millimetres | None = None
    """The side of a reference square in the picture."""
    dots_mm: Millimetres | None = None
    """The side of the square that four dots mark out."""
    card_mm: Millimetres | None = None
    """The distance between a colour card's patch centres."""
    ruler: Literal["mm", "inch"] | None = None
    """The unit of a ruler in the picture."""
    card_reference: Label | None = None
    """The built-in reference of the colour card in the picture. By default it is recognised."""
    scale_line: tuple[Coordinate, Coordinate, Coordinate, Coordinate, Millimetres] | None = None
    """Two points in pixels of the file, and their distance: x, y, x, y, mm. It overrules any other scale."""
    backing: Literal["white", "black"] = "white"
    traits: Literal["basic", "all"] = "basic"
    all_objects: bool = False
    """Also measure what is not a leaf."""
    crop: Label | None = None
    """The part to measure: "LEFT,TOP,RIGHT,BOTTOM", in pixels of the file."""
    whole_frame: bool = False
    """Take the whole picture, or the crop, for one leaf."""
    min_area: Size | None = None
    """The area of the smallest leaf to measure, in mm²."""
    min_pixels: Size | None = None
    """The area of the smallest leaf in pixels, for pictures with no scale."""

    def updated(self, changes: "MeasureOptions") -> Self:
        """These options, with those of `changes` that are not defaults. A new scale replaces the old one."""
        given = changes.model_dump(exclude_defaults=True)
        cleared = {} if given.keys().isdisjoint(SCALE_OPTIONS) else dict.fromkeys(SCALE_OPTIONS)
        return self.model_copy(update=cleared | given)

    def for_locating(self) -> Self:
        """Without the options that only matter once the leaves have been found."""
        changes: dict[str, Any] = {"scale_line": None, "backing": "white", "traits": "basic"}
        if self.scale_line and self.min_area:  # leaves are found before the line gives its scale
            *points, distance_mm = self.scale_line
            pixels = self.min_area * (math.dist(points[:2], points[2:]) / distance_mm) ** 2
            changes |= {"min_area": None, "min_pixels": max(pixels, self.min_pixels or 0)}
        return self.model_copy(update=changes)

    def for_outlines(self) -> Self:
        """Only the options that can change an outline."""
        return self.for_locating().model_copy(update={"card_reference": None})
