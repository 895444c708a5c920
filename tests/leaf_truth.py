"""The true counts and areas of real and simulated sheets, for the tests and the benchmarks."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pypdfium2
from numpy.typing import NDArray

from leaflab.workflows.locate import Located
from leaflab.workflows.locate.field_sheet import print_field_sheet
from segmentation import FIELD_SHEETS
from simulators import Scene, leaf_sheet, picture_scene
from training.common import DATA

SCENES = DATA / "leaves" / "scenes"


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((SCENES / name).read_text().splitlines()))


def true_counts() -> dict[str, int]:
    return {row["file"]: int(row["leaves"]) for row in _rows("leaf_counts.csv")}


def reference_areas_mm2(kind: str) -> dict[str, list[float]]:
    areas: dict[str, list[float]] = {}
    for row in _rows("reference_areas.csv"):
        if row["kind"] == kind:
            areas.setdefault(row["file"], []).append(100 * float(row["area_cm2"]))
    return areas


def area_errors(located: Located, true_mm2: Sequence[float]) -> NDArray[np.float64]:
    """In per cent, matching leaves by size. All are infinite if the count or the scale is wrong."""
    scale = located.image.scale
    if scale is None or len(located.leaves) != len(true_mm2):
        return np.full(len(true_mm2), np.inf)
    areas = np.sort([leaf.area_px * scale.mm_per_px**2 for leaf in located.leaves])
    return 100 * (areas / np.sort(true_mm2) - 1)


def true_areas(scene: Scene) -> list[float]:
    return [leaf.area_mm2 for leaf in scene.leaves]


@cache
def printed_field_sheet(paper: str = "a4") -> Scene:
    with TemporaryDirectory() as folder:
        print_field_sheet(path := Path(folder, "sheet.pdf"), paper)
        page = pypdfium2.PdfDocument(path.read_bytes())[0]
    pixels = page.render(scale=254 / 72, rev_byteorder=True).to_numpy()
    return picture_scene(pixels[..., :3].copy(), FIELD_SHEETS[paper].width)


def leaves_on_field_sheet(seed: int, paper: str = "a4") -> Scene:
    area = FIELD_SHEETS[paper].leaf_area
    return leaf_sheet(count=6, seed=seed, kind="any", under=printed_field_sheet(paper), area_mm=area)
