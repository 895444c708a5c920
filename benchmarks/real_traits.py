"""How often a real leaf's traits move when its scan is taken another way."""

from collections import Counter, defaultdict
from dataclasses import replace

import leaflab
from benchmarks.common import DATA, print_table
from imaging import Image, Scale, read_image
from simulators.retakes import RETAKES

_DPI = 100
"""The files have no scale. This makes the leaves larger than life, and so the limit of 2 mm strict."""
_LIMITS = {
    "Length": {"length_mm": (0, 0.02), "blade_length_mm": (0, 0.02)},
    "Petiole": {"petiole_length_mm": (2, 0)},
    "Angles": {"apex_angle_deg": (5, 0), "base_angle_deg": (5, 0)},
    "Lobes": {"lobes": (0, 0)},
    "Teeth": {"teeth": (0, 0.1)},
}
"""How far each column may move: by an amount, or by a share of the larger value."""
_SCORED = slice(2, None, 5)
"""Of each species' files. The rules for lobes and teeth were chosen on another fifth."""


def steadiness() -> None:
    counts: dict[str, Counter] = defaultdict(Counter)
    files = [
        file
        for folder in sorted((DATA / "leaves" / "swedish").iterdir())
        for file in sorted(folder.iterdir())[_SCORED]
    ]
    for file in files:
        image = replace(read_image(file), scale=Scale.from_dpi(_DPI, "dpi"))
        row = _largest_leaf(image)
        for name, retake in RETAKES.items():
            moved = _moved(row, _largest_leaf(retake(image)))
            counts[name].update([*moved, *(["Any"] if moved else [])])
    traits = ["Any", *_LIMITS]
    rows = [
        [name, *(f"{100 * counts[name][trait] / len(files):.1f}" for trait in traits)] for name in RETAKES
    ]
    print_table(f"Share of {len(files)} Swedish leaves whose traits move, %", ["The scan", *traits], rows)


def _largest_leaf(image: Image) -> dict:
    settings = leaflab.MeasureSettings(traits="all", locate=leaflab.LocateOptions(dpi=image.scale.dpi))
    return max(
        (leaf.row for leaf in leaflab.measure_sheet(image, settings).leaves),
        key=lambda row: row["area_px"],
        default={},
    )


def _moved(row: dict, other: dict) -> list[str]:
    def differs(column: str, amount: float, share: float) -> bool:
        one, two = row.get(column), other.get(column)
        return one != two if None in (one, two) else abs(one - two) > amount + share * max(one, two)

    return [
        trait
        for trait, limits in _LIMITS.items()
        if any(differs(name, *limit) for name, limit in limits.items())
    ]
