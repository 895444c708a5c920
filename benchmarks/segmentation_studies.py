"""The survey's two studies, and every method on simulated leaves. `benchmarks.segmentation` runs them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import simulators
from benchmarks.common import print_table
from imaging import paint_labels, write_image, write_labels
from leaflab.workflows.locate import LocateOptions, locate_leaves
from leaflab.workflows.segmenting import Row, compare_methods, plan_variants
from segmentation import METHODS, overlay, segment
from segmentation.blocks.labels import majority
from training.region_merging.data import Example, bsds, drawn_scene

NOISE_LEVELS = (0, 0.02, 0.05, 0.1, 0.2, 0.3)
NOISE_METHODS = (
    "decorrelated-histogram",
    "iterative-fuzzy",
    "fuzzy-edges",
    "step-fit-edges",
    "offset-gaussian-edges",
    "default",
)
SPACES = ("rgb", "yiq", "hsl", "lab")
SPACE_METHODS = ("seeded-growing", "directional-derivative-edges", "variance-split-merge")
UNSEEN_SEEDS = range(1000, 1006)  # the default was fitted to drawn scenes with lower seeds
GALLERY = Path(__file__).parents[1] / "docs" / "images" / "segmentation.jpg"
_GALLERY_COLUMNS, _TILE_WIDTH = 7, 180


def compare_folders(
    images: Path, truth: Path, methods: Sequence[str], sweeps: Mapping[str, Sequence]
) -> list[Row]:
    with TemporaryDirectory() as out:
        return compare_methods(
            [images], Path(out), plan_variants(methods, sweeps), truth=truth, gallery=0, jobs=1
        ).rows


def _compare(
    examples: Sequence[Example], methods: Sequence[str], sweeps: Mapping[str, Sequence]
) -> list[Row]:
    """Against each example's first truth."""
    with TemporaryDirectory() as images, TemporaryDirectory() as truth:
        for number, example in enumerate(examples):
            write_image(Path(images, f"{number}.png"), example.image)
            write_labels(Path(truth, f"{number}.png"), example.truths[0])
        return compare_folders(Path(images), Path(truth), methods, sweeps)


def noise() -> None:
    """Allen and Huntsberger (§6.1.9)."""
    table: dict[str, list[str]] = {}
    for level in NOISE_LEVELS:
        for row in _compare([drawn_scene(seed, level) for seed in UNSEEN_SEEDS], NOISE_METHODS, {}):
            table.setdefault(row.variant.method, []).append(
                f"{row.scores.pratt:.2f}" if row.scores else row.status
            )
    header = ["Method", *(f"{level:.0%}" for level in NOISE_LEVELS)]
    print_table(
        "Pratt's figure of merit under noise", header, [[name, *cells] for name, cells in table.items()]
    )


def spaces() -> None:
    """Gauch and Hsia (§6.1.10). Each cell is the best of three thresholds, so that no space is favoured."""
    sweeps = {"space": SPACES, "tolerance": (0.8, 1.2, 1.8), "contrast": (12, 20, 35), "merge": (8, 12, 20)}
    sets = {"drawn": [drawn_scene(seed, 0.03, shading=0.3) for seed in UNSEEN_SEEDS], "BSDS": bsds()[::4]}
    table = []
    for name, examples in sets.items():
        best: dict[tuple, float] = {}
        for row in _compare(examples, SPACE_METHODS, sweeps):  # best first
            best.setdefault(
                (row.variant.method, dict(row.variant.params)["space"]),
                row.scores.covering if row.scores else np.nan,
            )
        table += [
            [method, name, *(f"{best[method, space]:.2f}" for space in SPACES)] for method in SPACE_METHODS
        ]
    print_table("Covering in four colour spaces", ["Method", "Images", *SPACES], table)


def leaves() -> None:
    """What `measure --method` makes of 24 simulated leaves, scanned at 100 dpi."""
    kinds = (("white", "green"), ("white", "any"), ("black", "any"), ("blue", "any"))
    scenes = [
        simulators.leaf_sheet(
            count=6, seed=seed, size_mm=(148, 210), backing=backing, kind=kind, holes=1, lesions=2
        )
        for seed, (backing, kind) in enumerate(kinds)
    ]
    sheets = [(simulators.LED_SCANNER.scan(scene, dpi=100), scene.labels(100)) for scene in scenes]
    rows = []
    for method in (None, *METHODS):
        fits = []
        for image, truth in sheets:
            found = paint_labels(
                locate_leaves(image, None, LocateOptions(method=method)).leaves, *truth.shape
            )
            for leaf, match in enumerate(majority(truth, found)[1:], start=1):
                is_true, is_found = truth == leaf, (found == match) & (match > 0)
                fits.append(np.sum(is_true & is_found) / np.sum(is_true | is_found))
        rows.append([method or "(no method)", sum(fit >= 0.9 for fit in fits), f"{median(fits):.3f}"])
    print_table("Simulated leaves", ["Method", "Leaves with IoU ≥ 0.9", "Median IoU"], rows)


def gallery() -> None:
    """Redraw the picture in the docs."""
    scene = simulators.leaf_sheet(
        count=2, seed=5, size_mm=(100, 75), kind="any", lesions=3, holes=1, length_mm=48
    )
    image = simulators.CAMERA.photo(scene, size=(480, 360))
    tiles = []
    for name in ("simulated photograph", *METHODS):
        drawing = overlay(image, segment(image, name) if name in METHODS else None, max_side=_TILE_WIDTH)
        tiles.append(np.pad(drawing, ((16, 2), (2, 2), (0, 0)), constant_values=255))
        cv2.putText(tiles[-1], name, (2, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0), lineType=cv2.LINE_AA)
    sheet = np.vstack(
        [np.hstack(tiles[at : at + _GALLERY_COLUMNS]) for at in range(0, len(tiles), _GALLERY_COLUMNS)]
    )
    cv2.imwrite(str(GALLERY), sheet[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 70))
