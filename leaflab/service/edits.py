"""The corrections that can be made to a sheet. Points are (x, y) in pixels of the mask, from its corner."""

from typing import Annotated, Literal

from pydantic import Field

from leaflab.workspace import Millimetres, Point, RecordId, Strict

LeafNumber = Annotated[int, Field(ge=1, le=65_535)]
Stroke = Annotated[list[Point], Field(min_length=1, max_length=10_000)]
Radius = Annotated[float, Field(gt=0, le=5000)]


class Remove(Strict):
    action: Literal["remove"]
    leaf: LeafNumber


class Join(Strict):
    """The joined leaf keeps the number of a piece whose species is confirmed, or else the lowest."""

    action: Literal["join"]
    leaves: Annotated[list[LeafNumber], Field(min_length=2, max_length=100)]


class Split(Strict):
    """The largest piece keeps the leaf's number and species."""

    action: Literal["split"]
    points: Stroke


class Paint(Strict):
    action: Literal["paint"]
    points: Stroke
    radius: Radius
    leaf: LeafNumber | Literal["touched"] | None = None
    """The leaf to add to. By default a new leaf is made. `touched` means the leaf most under the stroke."""


class Erase(Strict):
    action: Literal["erase"]
    points: Stroke
    radius: Radius


class TakeBack(Strict):
    """Measure the set-aside object at this point as a leaf."""

    action: Literal["take_back"]
    point: Point


class FindAgain(Strict):
    """Replace all the outlines with automatic ones."""

    action: Literal["find_again"]


class SetScale(Strict):
    action: Literal["scale"]
    points: tuple[Point, Point]
    distance_mm: Millimetres


class MoveEnd(Strict):
    action: Literal["base", "apex"]
    leaf: LeafNumber
    point: Point | None
    """Null goes back to the automatic position."""


class MarkTissue(Strict):
    """Mark the tissue under a stroke, whatever the lesion model says. `unmark` erases earlier strokes."""

    action: Literal["lesion", "healthy", "unmark"]
    points: Stroke
    radius: Radius


class Step(Strict):
    action: Literal["undo", "redo"]


Edit = Annotated[
    Remove | Join | Split | Paint | Erase | TakeBack | FindAgain | SetScale | MoveEnd | MarkTissue | Step,
    Field(discriminator="action"),
]


class QueuedEdit(Strict):
    measurement: RecordId
    """The measurement that the user saw when making the correction."""
    edit: Edit


class EditRequest(QueuedEdit):
    capture: RecordId | None = None
    """If given, the edit applies to this sheet's newest measurement, after any edits queued before it."""
