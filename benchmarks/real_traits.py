"""Traits of Swedish and Flavia leaves, as they are and with bites or petioles cut from their masks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

import leafid
from benchmarks.bitten_leaves import (
    IRREGULAR,
    SCORED,
    UNSEEN_SPECIES,
    cut_bites,
    real_leaves,
    round_bite,
)
from benchmarks.common import print_table

_LOBED = (
    "02_acer",
    "04_quercus",
    "10_sorbus_aucuparia",
    "14_sorbus_intermedia",
    "acer_buergerianum",
    "acer_palmatum",
    "kalopanax_septemlobus",
    "liriodendron_chinense",
)
_DAMAGE = {"as found": (), "round bites": (round_bite,), "irregular bites": IRREGULAR}
_RADII = (0.08, 0.25)
_TARGET_POINTS = 2


def print_herbivory(title: str, results: Mapping[str, Sequence[tuple[float, float, str]]]) -> None:
    """Each result is the measured percentage, the true one and the flags."""
    rows = []
    for name, leaves in sorted(results.items()):
        measured, true, flags = map(np.array, zip(*leaves, strict=True))
        errors, flagged = np.abs(measured - true), np.char.find(flags, "_herbivory") >= 0
        missed = errors > _TARGET_POINTS
        figures = [f"{true.mean():.1f}", f"{errors.mean():.2f}", f"{errors.max():.1f}"]
        rows.append([name, len(leaves), *figures, missed.sum(), (missed & ~flagged).sum(), flagged.sum()])
    header = [
        "Leaves",
        "Count",
        "Eaten, %",
        "Mean error",
        "Worst",
        "Over 2",
        "Of those, unflagged",
        "Flagged",
    ]
    print_table(title, header, rows)


def real_herbivory() -> None:
    """A leaf as found counts as intact, though a few have real damage."""
    results = defaultdict(list)
    for file, mask, pixels in real_leaves(SCORED):
        rng = np.random.default_rng(list(file.name.encode()))
        blade_area = np.count_nonzero(leafid.analyse_form(mask, pixels).blade_mask)
        kind = "lobed" if file.parent.name in _LOBED else "unlobed"
        species = "unseen" if file.parent.name in UNSEEN_SPECIES else "seen"
        for damage, cutters in _DAMAGE.items():
            bitten = cut_bites(mask, rng.uniform(*_RADII, 2 if cutters else 0), cutters, rng)
            form = leafid.analyse_form(bitten, pixels)
            traits = leafid.shape_traits(form, None)
            eaten = 100 * np.count_nonzero(mask & ~bitten) / blade_area
            flags = ";".join(leafid.shape_flags(traits))
            results[f"{kind}, {species} species, {damage}"].append(
                (traits["herbivory_percent"], eaten, flags)
            )
    print_herbivory("Herbivory on real leaves", results)


def real_ends() -> None:
    """Swedish leaves were scanned upright, and Flavia's have no petiole."""
    faults = defaultdict(list)
    for file, mask, pixels in real_leaves(SCORED):
        form = leafid.analyse_form(mask, pixels)
        has_petiole = form.division.petiole is not None
        if file.parents[1].name != "swedish":
            faults["Flavia: given a petiole"].append(has_petiole)
            continue
        is_upright = _is_upright(form)
        faults["Swedish: base and apex swapped"].append(not is_upright)
        if has_petiole and is_upright:
            cut = leafid.analyse_form(form.blade_mask, pixels)
            faults["Swedish, petiole cut off: base and apex swapped"].append(not _is_upright(cut))
            faults["Swedish, petiole cut off: blade length changes by over 5 %"].append(
                abs(cut.midline.length / form.midline.length - 1) > 0.05
            )
    rows = [[name, len(found), sum(found)] for name, found in sorted(faults.items())]
    print_table("The ends of real leaves", ["Fault", "Leaves", "With the fault"], rows)


def _is_upright(form: leafid.Form) -> bool:
    return bool(form.midline.line[0].imag > form.midline.line[-1].imag)
