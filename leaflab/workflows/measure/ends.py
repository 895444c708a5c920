"""The base and apex of each leaf: their columns in the table, and a user's corrections of them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import dist
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import leafid
from imaging import InputError, Region, tables
from imaging.tables import Table
from leaflab.workflows.measure.colour import Row

Point = tuple[float, float]

_FARTHEST = 0.15
"""How far a given point may lie outside its leaf's convex hull, as a share of the leaf's size."""
_UNMOVED_PX = 0.11
"""The table holds tenths of a pixel."""


@dataclass(frozen=True, kw_only=True)
class LeafEnds:
    """A corrected base or apex, or both, of the leaf on which the points lie.

    Attributes:
        base, apex: (x, y) in pixels of the mask, as in the columns `base_x` to `apex_y`: y runs downward, and
            the centre of the top left pixel is (0, 0). An end that is None is found as usual.

    Example:
        >>> picture = "demo/species/elliptic/elliptic_1.png"
        >>> (leaf,) = leaflab.measure_sheet(picture).leaves
        >>> turned = leaflab.LeafEnds(base=(leaf.apex_x, leaf.apex_y), apex=(leaf.base_x, leaf.base_y))
        >>> (corrected,) = leaflab.measure_sheet(picture, leaflab.MeasureSettings(ends=[turned])).leaves
        >>> abs(corrected.base_x - leaf.apex_x) < 3
        True
    """

    base: Point | None = None
    apex: Point | None = None

    def __post_init__(self) -> None:
        if not self.points or any(np.shape(point) != (2,) for point in self.points):
            raise InputError("Give the base, the apex or both, each as (x, y) in pixels.", options=["ends"])
        if not np.isfinite(self.points).all():
            raise InputError("The base and apex must be finite numbers.", options=["ends"])
        if len(self.points) == 2 and dist(*self.points) < 1:
            raise InputError("The base and the apex are the same point. Move one of them.", options=["ends"])

    @property
    def points(self) -> list[Point]:
        return [point for point in (self.base, self.apex) if point is not None]


def match_ends(corrections: Sequence[LeafEnds], leaves: Sequence[Region]) -> list[LeafEnds | None]:
    """The correction of each leaf. Position decides, since leaves are renumbered when a mask changes."""
    matched: list[LeafEnds | None] = [None] * len(leaves)
    outlines = [_outlines(leaf) for leaf in leaves] if corrections else []
    for ends in corrections:
        distances = [_distance(ends, *each) for each in zip(leaves, outlines, strict=True)]
        if min(distances, default=np.inf) == np.inf:
            places = " and ".join(f"({x:g}, {y:g})" for x, y in ends.points)
            raise InputError(
                f"No leaf lies at {places}. Give the base and apex of one leaf, in pixels of its mask.",
                options=["ends"],
            )
        nearest = int(np.argmin(distances))
        earlier = matched[nearest]
        if earlier and ((earlier.base and ends.base) or (earlier.apex and ends.apex)):
            raise InputError(f"Leaf {nearest + 1} is corrected twice. Keep one.", options=["ends"])
        matched[nearest] = (
            replace(ends, base=ends.base or earlier.base, apex=ends.apex or earlier.apex) if earlier else ends
        )
    return matched


def _outlines(leaf: Region) -> Sequence[NDArray]:
    mask, corner = np.ascontiguousarray(leaf.mask).view(np.uint8), (leaf.left, leaf.top)
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner)[0]


def _distance(ends: LeafEnds, leaf: Region, outlines: Sequence[NDArray]) -> float:
    """How far outside a leaf the points lie, in all. Infinite if one of them cannot belong to it."""

    def outside(point: Point, outline: NDArray) -> float:
        return max(0, -cv2.pointPolygonTest(outline, (float(point[0]), float(point[1])), measureDist=True))

    hull = cv2.convexHull(np.concatenate(outlines))
    if any(outside(point, hull) > _FARTHEST * max(leaf.mask.shape) for point in ends.points):
        return np.inf
    return sum(min(outside(point, outline) for outline in outlines) for point in ends.points)


def analyse_leaf(leaf: Region, pixels: NDArray, ends: LeafEnds | None) -> "leafid.Form":
    """A leaf's form. Points given back as they were found, in a copy of the table, correct nothing.

    A close-up has no shape. Nor has a shoot, unless the user gives it ends and so says that it is one leaf.
    """
    if "whole_frame" in leaf.flags:
        return leafid.Form.shapeless(leaf.mask)
    form = (
        leafid.Form.shapeless(leaf.mask) if "shoot" in leaf.flags else leafid.analyse_form(leaf.mask, pixels)
    )
    if ends is None:
        return form
    corner = complex(leaf.left, leaf.top)
    base, apex = (None if point is None else complex(*point) - corner for point in (ends.base, ends.apex))
    if form.midline is not None:
        pairs = zip((base, apex), form.midline.line[[0, -1]], strict=True)
        if all(given is None or abs(given - found) < _UNMOVED_PX for given, found in pairs):
            return form
    return leafid.analyse_form(leaf.mask, pixels, base=base, apex=apex)


def end_columns(leaf: Region, form: "leafid.Form") -> Row:
    if form.midline is None:
        return dict.fromkeys(("base_x", "base_y", "apex_x", "apex_y", "ends_source"))
    base, apex = (complex(end) + complex(leaf.left, leaf.top) for end in form.midline.line[[0, -1]])
    return {
        "base_x": round(base.real, 1),
        "base_y": round(base.imag, 1),
        "apex_x": round(apex.real, 1),
        "apex_y": round(apex.imag, 1),
        "ends_source": "user" if form.is_corrected else "automatic",
    }


def read_ends(path: Path, images: Collection[str]) -> dict[str, tuple[LeafEnds, ...]]:
    """The corrections of each image, from a table such as an edited copy of leaves.csv."""
    table = tables.read_table(path)
    image = table.find("image")
    columns = {end: (table.find(f"{end}_x"), table.find(f"{end}_y")) for end in ("base", "apex")}
    given = {end: (x, y) for end, (x, y) in columns.items() if x is not None and y is not None}
    if image is None or not given or any(pair.count(None) == 1 for pair in columns.values()):
        raise table.error("it needs the columns image, base_x, base_y, apex_x and apex_y, as in leaves.csv.")
    points = {end: _points(table, pair) for end, pair in given.items()}
    corrections = defaultdict(list)
    for row, name in enumerate(table.text(image)):
        if not (ends := {end: points[end][row] for end in given if row in points[end]}):
            continue
        if name not in images:
            raise table.error(f"'{name}' is not among the images. Name it as leaves.csv does.", row)
        try:
            corrections[name].append(LeafEnds(**ends))
        except InputError as error:
            raise table.error(str(error), row) from None
    return {name: tuple(ends) for name, ends in corrections.items()}


def _points(table: Table, columns: tuple[int, int]) -> dict[int, Point]:
    """By row, for the rows that have one. R writes an empty cell as NA."""
    filled = [
        row for row, cells in enumerate(table.rows) if any(cells[at] not in ("", "NA") for at in columns)
    ]
    part = replace(
        table,
        rows=[table.rows[row] for row in filled],
        line_numbers=[table.line_numbers[row] for row in filled],
    )
    return {row: (x, y) for row, (x, y) in zip(filled, part.numbers(columns).tolist(), strict=True)}
