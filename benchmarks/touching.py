"""Touching leaves: how many are separated or flagged, and how many single leaves are taken for several.

The networks were fitted to cut-outs of about a quarter of these scans, of the same species.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.common import DATA, print_table
from imaging import Image, Region
from leaflab.workflows.locate import locate_leaves
from segmentation.leaves.found import SEPARATED, TOUCHING
from segmentation.leaves.masks import share_within
from simulators import LED_SCANNER, leaf_sheet
from simulators.piles import BORDER, OVERLAPS, Cutout, cut_out, flattened, photograph, pile

SEED = 600
PAIRS, CHAINS, SHEETS = 200, 50, 12
SAME_LEAF = 0.75  # of each of two outlines lies within the other

Species = Sequence[Sequence[Path]]


def _any_leaves(species: Species, count: int, rng: Generator, *, alike: bool = True) -> list[Cutout]:
    chosen = np.repeat(rng.integers(len(species)), count) if alike else rng.choice(len(species), count, False)
    return [cut_out(species[index][rng.integers(len(species[index]))]) for index in chosen]


def _area_errors(found: Sequence[Region], laid: Sequence[Cutout]) -> list[float]:
    """In per cent of each whole leaf, hidden part included. Empty unless every leaf was found."""
    truth = [Region.from_mask(leaf.mask, BORDER, BORDER) for leaf in laid]
    for order in permutations(found) if len(found) == len(truth) else ():
        pairs = list(zip(order, truth, strict=True))
        if all(min(share_within(*pair), share_within(*pair[::-1])) > SAME_LEAF for pair in pairs):
            return [100 * abs(leaf.area_px / true.area_px - 1) for leaf, true in pairs]
    return []


def piles(species: Species, leaves: int, count: int) -> Iterator[list[object]]:
    """Half are of one species."""
    rng = np.random.default_rng([SEED, leaves])
    for overlap in OVERLAPS:
        outcomes, errors = Counter[str](), []
        for number in range(count):
            laid = pile(_any_leaves(species, leaves, rng, alike=number % 2 == 0), overlap, rng)
            found = locate_leaves(photograph(flattened(laid))).leaves
            flags = {flag for leaf in found for flag in leaf.flags}
            errors += (own_errors := _area_errors(found, laid))
            if own_errors:
                outcomes["right"] += 1
            else:
                outcomes["cut" if SEPARATED in flags else "flagged" if TOUCHING in flags else "silent"] += 1
        shares = [f"{100 * outcomes[each] / count:.1f}" for each in ("right", "cut", "flagged", "silent")]
        spread = "{:.1f}, {:.1f}".format(*np.percentile(errors, (50, 95))) if errors else ""
        yield [f"{overlap:.1%}", *shares, spread]


def _false_alarms(label: str, images: Iterable[Image], leaves_in_each: int = 1) -> list[object]:
    count = cut = flagged = 0
    for image in images:
        found = locate_leaves(image).leaves
        count += leaves_in_each
        cut += sum(SEPARATED in leaf.flags for leaf in found) // 2
        flagged += sum(TOUCHING in leaf.flags for leaf in found)
    return [label, count, cut, f"{100 * flagged / count:.1f}"]


def singles() -> Iterator[list[object]]:
    for bites in (0, 4):
        sheets = (leaf_sheet(count=8, seed=SEED + each, bites=bites, holes=bites) for each in range(SHEETS))
        scans = (LED_SCANNER.scan(sheet, dpi=100, depth=8) for sheet in sheets)
        yield _false_alarms(f"Simulated, with {bites} bites and holes", scans, 8)


def main() -> None:
    species = [
        sorted(folder.glob("*.jpg"))
        for name in ("swedish", "flavia_grey", "flavia_colour")
        for folder in sorted((DATA / "leaves" / name).iterdir())
    ]
    outcomes = ["Separated", "Cut otherwise", "Only flagged", "No flag", "Area error: median, 95th centile"]
    print_table(f"{PAIRS} pairs of real leaves, %", ["Overlap", *outcomes], piles(species, 2, PAIRS))
    print_table(f"{CHAINS} chains of three, %", ["Overlap", *outcomes], piles(species, 3, CHAINS))
    print_table("Single leaves", ["Set", "Leaves", "Cut", "Flagged, %"], singles())


if __name__ == "__main__":
    main()
