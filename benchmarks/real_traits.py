"""Traits of real leaves: lengths against tracings, and how steady they are when a scan is retaken."""

from collections import Counter, defaultdict
from dataclasses import replace

import leafid
import leaflab
from benchmarks.common import DATA, print_table
from imaging import Image, Scale, read_image
from leafid.traits.ends import NETWORK_FILE
from simulators.retakes import RETAKES
from training.ends.real import UNSEEN_SWEDISH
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
_SCORED = slice(2, None, 5)
"""Of each species' files. The rules for lobes and teeth were chosen on another fifth."""
_SAME_MASK = "mirrored with its mask"


def ends() -> None:
    print(f"### Base, apex and length\n\n{score_table(NETWORK_FILE)}\n")


def steadiness() -> None:
    counts: dict[str, Counter] = defaultdict(Counter)
    folders = sorted((DATA / "leaves" / "swedish").iterdir())
    files = [file for folder in folders for file in sorted(folder.iterdir())[_SCORED]]
    for file in files:
        image = replace(read_image(file), scale=Scale.from_dpi(_DPI, "dpi"))
        form, row = _largest_leaf(image)
        others = {name: _largest_leaf(retake(image))[1] for name, retake in RETAKES.items()}
        flipped = leafid.analyse_form(form.mask[:, ::-1].copy(), form.pixels[:, ::-1].copy())
        for name, other in ({_SAME_MASK: _traits(flipped, image)} | others).items():
            if moved := _moved(row, other):
                counts[name].update([*moved, "Any", *(["Unseen"] * (file.parent.name in UNSEEN_SWEDISH))])
    unseen = sum(file.parent.name in UNSEEN_SWEDISH for file in files)
    traits = ["Any", *_LIMITS, "Unseen"]
    print_table(
        f"Of {len(files)} Swedish leaves, the number whose traits move",
        ["The scan", *traits[:-1], f"Any, of {unseen} of species left out"],
        [[name, *(counts[name][trait] for trait in traits)] for name in (_SAME_MASK, *RETAKES)],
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
