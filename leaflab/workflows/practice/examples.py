"""Small simulated studies, on which to try the manual's walk-throughs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import simulators
from calibration.charts import colorchecker_reference
from imaging import output_path, write_image
from imaging.tables import write_csv

Sample = tuple[list[simulators.Scene], dict[str, object]]
"""Its sheets, and its row in the study's table."""

_PLANTS = 4
_SHEET_MM = (130.0, 70.0)
_DPI = 100


def write_example(study: str, folder: Path) -> None:
    """Write scans/SAMPLE_SHEET.png and plants.csv for the study `sla`, `disease` or `shape`.

    For `chart`, write only chart.tif, a scan of a ColorChecker.
    """
    if study == "chart":
        _write_chart(folder)
        return
    simulate = {"sla": _shading, "disease": _infection, "shape": _cultivars}[study]
    samples = list(simulate(np.random.default_rng(0)))
    rows = [{"sample": f"P{number:02}", **row} for number, (_, row) in enumerate(samples, 1)]
    for (sheets, _), row in zip(samples, rows, strict=True):
        for number, sheet in enumerate(sheets, 1):
            with output_path(folder / "scans" / f"{row['sample']}_{number}.png", root=folder) as temporary:
                write_image(temporary, simulators.LED_SCANNER.scan(sheet, dpi=_DPI))
    with output_path(folder / "plants.csv") as temporary:
        write_csv(temporary, list(rows[0]), (row.values() for row in rows))


def _write_chart(folder: Path) -> None:
    spectra = colorchecker_reference().spectra
    assert spectra is not None
    patches = simulators.to_fine(spectra.wavelengths, spectra.values).reshape(4, 6, -1)
    scene = simulators.patch_chart(patches, patch_mm=14, gap_mm=3).on("white", 20)
    with output_path(folder / "chart.tif") as temporary:
        write_image(temporary, simulators.LED_SCANNER.scan(scene, dpi=_DPI))


def _shading(random: np.random.Generator) -> Iterator[Sample]:
    for treatment, sla_mm2_mg, length_mm in (("sun", 14, 36), ("shade", 24, 44)):
        for plant in range(_PLANTS):
            sheets = [
                _sheet("elliptic", random, length_mm=length_mm * random.uniform(0.9, 1.1))
                for _ in range(1 + plant % 2)
            ]
            area_mm2 = sum(leaf.area_mm2 for sheet in sheets for leaf in sheet.leaves)
            dry_g = area_mm2 / (sla_mm2_mg * random.normal(1, 0.07)) / 1000
            fresh_g = dry_g / random.normal(0.5 - sla_mm2_mg / 100, 0.015)
            yield (
                sheets,
                {"treatment": treatment, "dry_mass_g": round(dry_g, 4), "fresh_mass_g": round(fresh_g, 4)},
            )


def _infection(random: np.random.Generator) -> Iterator[Sample]:
    for treatment, lesions in (("untreated", 7), ("fungicide", 1)):
        for _ in range(_PLANTS):
            yield (
                [_sheet("obovate", random, lesions=lesions + int(random.integers(3)))],
                {"treatment": treatment},
            )


def _cultivars(random: np.random.Generator) -> Iterator[Sample]:
    for cultivar in ("elliptic", "obovate", "lanceolate"):
        for _ in range(_PLANTS):
            yield [_sheet(cultivar, random)], {"cultivar": cultivar}


def _sheet(
    species: str, random: np.random.Generator, length_mm: float | None = None, lesions: int = 0
) -> simulators.Scene:
    seed = int(random.integers(1 << 30))
    return simulators.leaf_sheet(
        species, 2, seed=seed, size_mm=_SHEET_MM, length_mm=length_mm, lesions=lesions
    )
