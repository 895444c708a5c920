"""Traits against the simulator's truth and on real leaves, with seeds and files that nothing was tuned on."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np

import leaflab
import simulators
from benchmarks.common import print_table
from benchmarks.real_traits import real_ends
from imaging import Image, delta_e00
from leaflab.workflows.devices import open_scanner
from leaflab.workflows.measure import MeasuredLeaf
from leaflab.workflows.session import open_session, run_unattended
from training.bites.scores import HEADER, score_rows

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
            options = {"holes": damage, "bites": damage, "lesions": damage}
            scene = simulators.leaf_sheet(species, count=1, seed=seed, size_mm=(110, 110), **options)
            for leaf, truth in paired(
                simulators.BROADBAND_SCANNER.scan(scene, dpi=dpi, depth=8), scene, settings
            ):
                row = leaf.row
                kind = "lobed" if species in LOBED else "unlobed"
                errors[f"Herbivory, {kind} leaves, points"].append(
                    row["herbivory_percent"] - 100 * truth.herbivory
                )
                errors["Lesion share, points"].append(row["lesion_percent"] - 100 * truth.lesion_share)
                errors["Lesions, count"].append(row["lesions"] - truth.lesions)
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


def scanner_agreement() -> None:
    """Each scanner is calibrated by its own 126-chip session, with no glare correction."""
    scenes = [simulators.leaf_sheet(seed=seed, kind="any") for seed in range(600, 605)]
    colours = defaultdict(list)
    for model in simulators.SCANNERS.values():
        bench = simulators.Bench(scanner=model)
        with (
            tempfile.TemporaryDirectory() as folder,
            open_session(Path(folder) / "x.cal", scanner="sim", spectrometer="sim", bench=bench) as session,
        ):
            calibration = run_unattended(session, lambda step: None).calibration
        with open_scanner("sim", bench) as scanner:
            for scene in scenes:
                bench.glass = scene
                image = scanner.scan()
                for name, used in (("Read as sRGB", None), ("Calibrated", calibration)):
                    pairs = paired(image, scene, leaflab.MeasureSettings(calibration=used))
                    colours[name] += [[leaf.row[axis] for axis in "Lab"] for leaf, _ in pairs]
    rows = []
    for name, lab in colours.items():
        apart = delta_e00(*np.split(np.array(lab), 2))
        rows.append([name, len(apart), f"{apart.mean():.2f}", f"{apart.max():.2f}"])
    print_table("The same leaves on two simulated scanners", ["Colour", "Leaves", "Mean ΔE00", "Worst"], rows)


def main() -> None:
    shape_errors()
    simulated_herbivory()
    real_ends()
    scanner_agreement()


if __name__ == "__main__":
    main()
