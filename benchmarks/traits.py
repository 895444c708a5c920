"""Traits against the simulator's truth and on real leaves."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle

import numpy as np

import leaflab
import simulators
from benchmarks.common import chosen_sections, print_table
from benchmarks.real_traits import ends, steadiness
from imaging import Image
from leaflab.workflows.measure import MeasuredLeaf
from training.bites.scores import HEADER, real_herbivory, score_rows

RESOLUTIONS = (100, 200, 300, 600, 1200)
BITTEN_SCANS = {100: 18, 200: 18, 300: 18, 600: 4, 1200: 2}
"""How many of each kind of leaf, at each resolution."""
LOBED = ("lobed", "palmate")


def paired(
    image: Image, scene: simulators.Scene, settings: leaflab.MeasureSettings
) -> Iterator[tuple[MeasuredLeaf, simulators.LeafTruth]]:
    """Each true leaf with the measured one that lies on it."""
    leaves = leaflab.measure_sheet(image, settings).leaves
    centres = np.array(
        [
            np.add((leaf.region.left, leaf.region.top), np.divide(leaf.region.mask.shape[::-1], 2))
            for leaf in leaves
        ]
    )
    for truth in scene.leaves:
        middle = (truth.outline_mm.min(axis=0) + truth.outline_mm.max(axis=0)) / 2
        yield leaves[np.hypot(*(centres * image.scale.mm_per_px - middle).T).argmin()], truth


def shape_errors() -> None:
    errors = defaultdict(list)
    settings = leaflab.MeasureSettings(traits="all")
    for seed, (dpi, species) in enumerate(
        ((dpi, name) for dpi in RESOLUTIONS for name in simulators.SPECIES), 500
    ):
        for damage in (0, 2):
            options = {"holes": damage, "bites": damage}
            scene = simulators.leaf_sheet(species, count=1, seed=seed, size_mm=(110, 110), **options)
            for leaf, truth in paired(
                simulators.BROADBAND_SCANNER.scan(scene, dpi=dpi, depth=8), scene, settings
            ):
                row = leaf.row
                kind = "lobed" if species in LOBED else "unlobed"
                errors[f"Herbivory, {kind} leaves, points"].append(
                    row["herbivory_percent"] - 100 * truth.herbivory
                )
                if damage:
                    continue
                for name, column, true in (
                    ("Perimeter", "perimeter_mm", truth.perimeter_mm),
                    ("Blade length", "blade_length_mm", truth.length_mm),
                    ("Width", "width_mm", truth.width_mm),
                ):
                    errors[f"{name}, %"].append(100 * (row[column] / true - 1))
                errors["Petiole length, mm"].append(row["petiole_length_mm"] - truth.petiole_length_mm)
                errors["Lobes, count"].append(row["lobes"] - truth.lobes)
                errors["Teeth, count"].append(row["teeth"] - truth.teeth)
    rows = [
        [name, len(found), f"{np.mean(np.abs(found)):.2f}", f"{np.abs(found).max():.2f}"]
        for name, found in sorted(errors.items())
    ]
    print_table(
        "Traits on simulated scans, 100 to 1200 dpi", ["Trait", "Leaves", "Mean error", "Worst"], rows
    )


def simulated_herbivory() -> None:
    results = defaultdict(list)
    settings = leaflab.MeasureSettings(traits="all")
    unlobed = cycle(name for name in simulators.SPECIES if name not in LOBED)
    resolutions = [dpi for dpi, count in BITTEN_SCANS.items() for _ in range(count)]
    for seed, dpi in enumerate(resolutions, 9000):
        for kind, species in (("unlobed", next(unlobed)), *zip(LOBED, LOBED, strict=True)):
            scene = simulators.leaf_sheet(species, count=1, seed=seed, size_mm=(110, 110), holes=2, bites=2)
            image = simulators.BROADBAND_SCANNER.scan(scene, dpi=dpi, depth=8)
            for leaf, truth in paired(image, scene, settings):
                results[kind].append(
                    (leaf.row["herbivory_percent"], 100 * truth.herbivory, leaf.row["flags"])
                )
    print_table("Herbivory on simulated scans, two bites and two holes a leaf", HEADER, score_rows(results))


def bitten_real_leaves() -> None:
    print_table("Herbivory on real leaves with simulated bites", HEADER, score_rows(real_herbivory()))


def main() -> None:
    for section in chosen_sections(shape_errors, simulated_herbivory, bitten_real_leaves, ends, steadiness):
        section()


if __name__ == "__main__":
    main()
