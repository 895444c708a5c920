"""Real leaves whose ends are known: from labels.csv, and from the grapevine study's tracings."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Region, read_image
from leafid.curves import erase, evenly_spaced, to_curve
from leafid.outline import trace_outline
from leafid.traits.petiole import follow_petiole
from leaflab.workflows.locate import locate_leaves
from training.ends.leaf import KnownLeaf
from training.real_leaves import LEAVES

GRAPEVINE = LEAVES / "studies" / "grapevine"
UNSEEN_VINES = ("K0278", "K0740", "K1524", "L0334", "L0703", "L0849", "L0971", "L1267")
UNSEEN_SWEDISH = (
    "01_ulmus_carpinifolia", "05_alnus_incana", "08_populus_tremula", "12_populus", "14_sorbus_intermedia",
)  # fmt: skip
SCORED_SWEDISH = slice(2, None, 5)
"""Of the files in every folder. The recipe leaves out all these leaves: labels.csv has no row for them."""

_LONGEST_BLADE_PX = 260
_BORDER_PX = 2


@dataclass(frozen=True)
class Tracing:
    """One leaf's midvein, in pixels of its photo. A leaf that was traced twice has the mean."""

    base: complex
    apex: complex
    length: float


def vine_of(photo: str) -> str:
    return photo[:5]


def tracings() -> dict[str, list[Tracing]]:
    """By photo."""
    repeats: dict[str, list[list[tuple[complex, complex, float]]]] = defaultdict(list)
    for row in _rows(GRAPEVINE / "midveins.csv"):
        base, length, leaves = _point(row, "base"), float(row["midvein_px"]), repeats[row["image"]]
        if not (same := next((leaf for leaf in leaves if abs(leaf[0][0] - base) < length / 10), [])):
            leaves.append(same)
        same.append((base, _point(row, "apex"), length))
    means = {photo: [np.mean(leaf, axis=0) for leaf in leaves] for photo, leaves in repeats.items()}
    return {
        photo: [Tracing(base, apex, length.real) for base, apex, length in each]
        for photo, each in means.items()
    }


def leaf_under(leaves: tuple[Region, ...], base: complex, apex: complex) -> Region | None:
    """The leaf that covers most of the line between two points."""
    line = np.linspace(base, apex, 50)

    def covered(leaf: Region) -> int:
        rows, columns = line.imag.astype(int) - leaf.top, line.real.astype(int) - leaf.left
        inside = (rows >= 0) & (rows < leaf.mask.shape[0]) & (columns >= 0) & (columns < leaf.mask.shape[1])
        return int(leaf.mask[rows[inside], columns[inside]].sum())

    best = max(leaves, key=covered, default=None)
    return best if best and covered(best) else None


def known_leaves() -> dict[str, list[KnownLeaf]]:
    """The leaves to fit to, by collection."""
    collections = defaultdict(list)
    for collection, file, base, apex, stalk_end in _labels():
        image = read_image(file)
        region = leaf_under(locate_leaves(image).leaves, base, apex)
        if region and (leaf := known_leaf(region, image.pixels[region.box], base, apex, stalk_end)):
            collections[collection].append(leaf)
    return dict(collections)


def known_leaf(
    region: Region, pixels: NDArray, base: complex, apex: complex, stalk_end: complex | None
) -> KnownLeaf | None:
    """A reduced copy of a leaf. Points are in pixels of its image. None if its petiole is not in its mask."""
    corner, blade, stalk = complex(region.left, region.top), region.mask, None
    if stalk_end is not None:
        outline = to_curve(trace_outline(region.mask))
        outline = evenly_spaced(outline, len(outline))
        end_at, apex_at = (float(np.abs(outline + corner - point).argmin()) for point in (stalk_end, apex))
        if not (petiole := follow_petiole(outline, end_at, apex_at, base - corner)):
            return None
        blade, stalk = erase(blade, petiole.edge), petiole.line + corner
    zoom = min(1, _LONGEST_BLADE_PX / abs(apex - base))

    def reduced(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)

    def moved(points: Any) -> Any:
        return (points - corner + (0.5 + 0.5j)) * zoom + (_BORDER_PX - 0.5) * (1 + 1j)

    # A low threshold keeps a thin stalk in one piece.
    mask, blade = (np.pad(reduced(each * np.uint8(255)) > 80, _BORDER_PX) for each in (region.mask, blade))
    grey = np.pad(reduced(pixels.mean(axis=2).astype(np.uint8)), _BORDER_PX, "edge")
    return KnownLeaf(grey, mask, blade, moved(base), moved(apex), None if stalk is None else moved(stalk))


def _labels() -> Iterator[tuple[str, Path, complex, complex, complex | None]]:
    for row in _rows(Path(__file__).with_name("labels.csv")):
        file, stalk_end = LEAVES / row["file"], _point(row, "stalk_end") if row["stalk_end_x"] else None
        yield file.parents[1].name, file, _point(row, "base"), _point(row, "apex"), stalk_end
    for photo, traced in tracings().items():
        for tracing in [] if vine_of(photo) in UNSEEN_VINES else traced:
            yield "grapevine", GRAPEVINE / "images" / photo, tracing.base, tracing.apex, None


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _point(row: dict[str, str], name: str) -> complex:
    return complex(float(row[f"{name}_x"]), float(row[f"{name}_y"]))
