"""The options that a sheet is measured with."""

from typing import Annotated, Literal, Self

from pydantic import Field

from leaflab.workspace.fields import Coordinate, Label, Millimetres, Strict

SCALE_OPTIONS = ("dpi", "square_mm", "dots_mm", "card_mm", "scale_line")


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
    card_reference: Label | None = None
    """Which of the built-in references the colour card in the picture has. By default it is judged."""
    scale_line: tuple[Coordinate, Coordinate, Coordinate, Coordinate, Millimetres] | None = None
    """Two points in pixels of the file, and their distance: x, y, x, y, mm. It overrules any other scale."""
    backing: Literal["white", "black"] = "white"
    traits: Literal["basic", "all"] = "basic"
    all_objects: bool = False
    """Also measure what is not a leaf."""

    def updated(self, changes: "MeasureOptions") -> Self:
        """These options, with those of `changes` that are not defaults. A new scale replaces the old one."""
        given = changes.model_dump(exclude_defaults=True)
        cleared = {} if given.keys().isdisjoint(SCALE_OPTIONS) else dict.fromkeys(SCALE_OPTIONS)
        return self.model_copy(update=cleared | given)

    def for_locating(self) -> Self:
        """Without the options that only matter once the leaves have been found."""
        return self.model_copy(update={"scale_line": None, "backing": "white", "traits": "basic"})

    def for_outlines(self) -> Self:
        """Only the options that can change an outline."""
        return self.for_locating().model_copy(update={"card_reference": None})
