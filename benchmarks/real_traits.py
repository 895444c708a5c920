"""Traits of real leaves: lengths against tracings, and how steady they are when a scan is retaken."""

from dataclasses import replace
from pathlib import Path

import leafid
import leaflab
from benchmarks.common import DATA, print_table
from imaging import Image, Scale, read_image
from leafid.traits.ends import NETWORK_FILE
from simulators.retakes import RETAKES
from training.ends.real import SCORED_SWEDISH, UNSEEN_SWEDISH
from training.ends.scores import score_table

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
_SCORED_COFFEE = slice(5, None, 10)
_SAME_MASK = "mirrored with its mask"


def ends() -> None:
    print(f"### Base, apex and length\n\n{score_table(NETWORK_FILE)}\n")


def steadiness() -> None:
    folders = sorted((DATA / "leaves" / "swedish").iterdir())
    swedish = {file: _moves(file) for folder in folders for file in sorted(folder.iterdir())[SCORED_SWEDISH]}
    unseen = [moves for file, moves in swedish.items() if file.parent.name in UNSEEN_SWEDISH]
    coffee = sorted((DATA / "leaves" / "studies" / "coffee" / "images").iterdir())[_SCORED_COFFEE]
    _print_counts("Swedish leaves", list(swedish.values()))
    _print_counts("of them, from the folders that the fit left out", unseen)
    _print_counts("coffee leaves", [_moves(file) for file in coffee])


def _moves(file: Path) -> dict[str, list[str]]:
    """For each way of scanning the leaf again, the traits that move."""
    image = replace(read_image(file), scale=Scale.from_dpi(_DPI, "dpi"))
    form, row = _largest_leaf(image)
    flipped = leafid.analyse_form(form.mask[:, ::-1].copy(), form.pixels[:, ::-1].copy())
    others = {name: _largest_leaf(retake(image))[1] for name, retake in RETAKES.items()}
    return {
        name: _moved(row, other) for name, other in ({_SAME_MASK: _traits(flipped, image)} | others).items()
    }


def _print_counts(leaves: str, moves: list[dict[str, list[str]]]) -> None:
    rows = []
    for scan in (_SAME_MASK, *RETAKES):
        moved = [leaf[scan] for leaf in moves if leaf[scan]]
        rows.append([scan, len(moved), *(sum(trait in traits for traits in moved) for trait in _LIMITS)])
    print_table(
        f"Of {len(moves)} {leaves}, the number whose traits move", ["The scan", "Any", *_LIMITS], rows
    )


def _largest_leaf(image: Image) -> tuple[leafid.Form, dict]:
    form = max(leaflab.measure_sheet(image, dpi=image.scale.dpi).leaves, key=lambda leaf: leaf.area_px).form
    return form, _traits(form, image)


def _traits(form: leafid.Form, image: Image) -> dict:
    return leafid.size_traits(form, image.scale.mm_per_px) | leafid.shape_traits(form, image.scale.mm_per_px)


def _moved(row: dict, other: dict) -> list[str]:
    def differs(column: str, amount: float, share: float) -> bool:
        one, two = row.get(column), other.get(column)
        return one != two if None in (one, two) else abs(one - two) > amount + share * max(one, two)

    return [
        trait
        for trait, limits in _LIMITS.items()
        if any(differs(name, *limit) for name, limit in limits.items())
    ]
