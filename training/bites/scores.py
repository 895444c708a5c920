"""Herbivory on real leaves that the network was not fitted to, as found and with bites cut from them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

import leafid
from leafid.traits.bites import TOLERANCE
from simulators.bites import IRREGULAR, cut_bites, round_bite
from training.real_leaves import real_leaves

UNSEEN_SPECIES = (
    "05_alnus_incana", "09_ulmus_glabra", "14_sorbus_intermedia", "acer_buergerianum", "cercis_chinensis",
    "kalopanax_septemlobus", "ligustrum_lucidum", "prunus_persica",
)  # fmt: skip
"""The network is fitted to no leaf of these."""
FITTED, SCORED = slice(0, None, 2), slice(3, None, 8)
"""Of each species' files."""
HEADER = ("Leaves", "Count", "Eaten, %", "Mean error", "Worst", "Over 2", "Of those, unflagged", "Flagged")

Results = Mapping[str, Sequence[tuple[float, float, str]]]
"""For each group of leaves: the measured percentage, the true one and the flags."""

_LOBED = (
    "02_acer", "04_quercus", "10_sorbus_aucuparia", "14_sorbus_intermedia", "acer_buergerianum",
    "acer_palmatum", "kalopanax_septemlobus", "liriodendron_chinense",
)  # fmt: skip
_DAMAGE = {"as found": (), "round bites": (round_bite,), "irregular bites": IRREGULAR}
_RADII = (0.08, 0.25)


def real_herbivory() -> Results:
    """A leaf as found counts as intact, though a few have real damage."""
    results = defaultdict(list)
    for file, leaf, pixels in real_leaves(SCORED):
        rng = np.random.default_rng(list(file.name.encode()))
        blade_area = np.count_nonzero(leafid.analyse_form(leaf.mask, pixels).blade_mask)
        kind = "Lobed" if file.parent.name in _LOBED else "Unlobed"
        species = "unseen" if file.parent.name in UNSEEN_SPECIES else "seen"
        for damage, cutters in _DAMAGE.items():
            bitten = cut_bites(leaf.mask, rng.uniform(*_RADII, 2 if cutters else 0), cutters, rng)
            traits = leafid.shape_traits(leafid.analyse_form(bitten, pixels), None)
            if (measured := traits["herbivory_percent"]) is not None:
                eaten = 100 * np.count_nonzero(leaf.mask & ~bitten) / blade_area
                flags = ";".join(leafid.shape_flags(traits))
                results[f"{kind}, {species} species, {damage}"].append((measured, float(eaten), flags))
    return results


def score_rows(results: Results) -> list[list[object]]:
    """A row under `HEADER` for each group. Errors are in percentage points."""
    rows = []
    for name, leaves in sorted(results.items()):
        measured, true, flags = map(np.array, zip(*leaves, strict=True))
        errors, flagged = np.abs(measured - true), np.char.find(flags, "_herbivory") >= 0
        missed = errors > 100 * TOLERANCE
        figures = [f"{true.mean():.1f}", f"{errors.mean():.2f}", f"{errors.max():.1f}"]
        rows.append([name, len(leaves), *figures, missed.sum(), (missed & ~flagged).sum(), flagged.sum()])
    return rows
