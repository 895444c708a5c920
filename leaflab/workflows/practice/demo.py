"""Calibrating, building a library and measuring on simulated devices, scored against the true values."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import simulators
from acquisition import Area, Scanner, ScanSettings
from calibration import Calibration, Chips
from imaging import Image, Progress, check_output, delta_e00, output_path, write_image
from imaging.tables import write_csv, write_spectra
from leafid.recognition import Library
from leaflab.workflows.calibrate import calibrate
from leaflab.workflows.devices import SIMULATED, open_scanner
from leaflab.workflows.measure import MeasuredLeaf, MeasureSettings, Sheet, measure, measure_sheet
from leaflab.workflows.session import Step, open_session, run_unattended
from leaflab.workflows.species.library import add_to_library
from simulators import Bench, LeafTruth, Scene

_SPECIES = ("elliptic", "serrate", "lanceolate", "round", "lobed", "palmate")
_LEAVES_PER_SPECIES = 6
_SPECIMEN_MM, _SPECIMEN_DPI = 100, 100
_SCAN = ScanSettings(dpi=150)
_RGB_MAX = 255
_RGB_TABLE, _SPECTRA_TABLE, _LIBRARY, _SHEET = "chips_rgb.csv", "chips_spectra.csv", "flora.lib", "sheet.tif"


@dataclass(frozen=True, kw_only=True)
class ColourErrors:
    """Means over chips that the session did not measure, and over the leaves."""

    chips_de00: float
    chips_rms: float
    leaves_de00: float
    leaves_rms: float


@dataclass(frozen=True, kw_only=True)
class Demonstration:
    by_model: dict[str, ColourErrors]
    uncalibrated_de00: float
    leaves: int
    found: int
    identified: int
    worst_area_error: float
    report: Path | None


def run_demo(folder: Path, announce: Callable[[str], None], progress: Progress) -> Demonstration:
    for name in (_RGB_TABLE, _SPECTRA_TABLE, _LIBRARY, _SHEET):
        check_output(folder / name)
    bench = Bench()

    def show(step: Step) -> None:
        progress(step.measured, step.target)

    announce("Calibrating a simulated scanner against a simulated spectrometer.")
    with open_session(
        folder / "scanner.cal", scanner=SIMULATED, spectrometer=SIMULATED, bench=bench, scan_settings=_SCAN
    ) as session:
        default = run_unattended(session, show).calibration
        assert session.operator is not None
        unseen = session.operator.true_chips(session.journal.record.unread())
    _write_tables(default.chips, folder)
    announce(
        f"For comparison, fitting the neural network of Guerrero et al. to the same {len(default.chips)} "
        "chips."
    )
    network = calibrate(
        default.chips,
        folder / "network.cal",
        model="network",
        device=default.device,
        settings=default.settings,
        report=False,
    ).calibration

    announce(f"Scanning {len(_SPECIES)} species into a library.")
    scene = simulators.leaf_sheet(_SPECIES, seed=1)
    with open_scanner(SIMULATED, bench, route="direct") as scanner:
        _scan_specimens(scanner, bench, folder)
        bench.glass = scene.with_dust(30)
        image = scanner.scan(_SCAN)
    with output_path(folder / _LIBRARY) as temporary:
        add_to_library(temporary, [folder / "species"], calibration=default, jobs=1)

    announce("Measuring a sheet of new leaves.")
    _save(image, folder / _SHEET, folder)
    measured = measure(
        folder / _SHEET,
        folder / "results",
        calibration=folder / "scanner.cal",
        library=folder / _LIBRARY,
        traits="all",
    )
    library = Library.open(folder / _LIBRARY)
    sheet = measure_sheet(image, MeasureSettings(calibration=default, library=library))
    pairs = pair_with_truth(sheet, scene)

    def errors(calibration: Calibration) -> ColourErrors:
        chips = calibration.predict(unseen.rgb)
        leaves = pair_with_truth(measure_sheet(image, MeasureSettings(calibration=calibration)), scene)
        assert chips.spectra is not None and unseen.reflectance is not None
        return ColourErrors(
            chips_de00=float(delta_e00(chips.lab, unseen.lab).mean()),
            chips_rms=_mean_rms(chips.spectra - unseen.reflectance),
            leaves_de00=_mean_de00(leaves),
            leaves_rms=_mean_rms(
                np.array([np.asarray(leaf.spectrum) - truth.spectrum for leaf, truth in leaves])
            ),
        )

    return Demonstration(
        by_model={"default": errors(default), "network": errors(network)},
        uncalibrated_de00=_mean_de00(pair_with_truth(measure_sheet(image), scene)),
        leaves=len(scene.leaves),
        found=len(pairs),
        identified=sum(leaf.row["species"] == truth.species for leaf, truth in pairs),
        worst_area_error=max(
            abs(np.float64(leaf.row["area_mm2"]) / truth.area_mm2 - 1) for leaf, truth in pairs
        ),
        report=measured.report,
    )


def _write_tables(chips: Chips, folder: Path) -> None:
    with output_path(folder / _RGB_TABLE) as temporary:
        rows = zip(chips.ids, *np.round(_RGB_MAX * chips.rgb, 2).T.tolist(), strict=True)
        write_csv(temporary, ["id", "R", "G", "B"], rows)
    assert chips.spectra is not None
    with output_path(folder / _SPECTRA_TABLE) as temporary:
        write_spectra(temporary, chips.spectra)


def _scan_specimens(scanner: Scanner, bench: Bench, folder: Path) -> None:
    settings = ScanSettings(dpi=_SPECIMEN_DPI, area=Area(0, 0, _SPECIMEN_MM, _SPECIMEN_MM))
    for index, species in enumerate(_SPECIES, start=1):
        for number in range(1, _LEAVES_PER_SPECIES + 1):
            size_mm = (_SPECIMEN_MM, _SPECIMEN_MM)
            bench.glass = simulators.leaf_sheet(species, 1, seed=100 * index + number, size_mm=size_mm)
            _save(scanner.scan(settings), folder / "species" / species / f"{species}_{number}.png", folder)


def _save(image: Image, path: Path, folder: Path) -> None:
    with output_path(path, root=folder) as temporary:
        write_image(temporary, image)


def pair_with_truth(sheet: Sheet, scene: Scene) -> list[tuple[MeasuredLeaf, LeafTruth]]:
    assert sheet.located.image.scale is not None
    mm_per_px = sheet.located.image.scale.mm_per_px

    def nearest(leaf: MeasuredLeaf) -> LeafTruth:
        rows, columns = leaf.region.box
        middle = np.array([columns.start + columns.stop, rows.start + rows.stop]) / 2 * mm_per_px
        return min(scene.leaves, key=lambda truth: np.linalg.norm(truth.centre_mm - middle))

    return [(leaf, nearest(leaf)) for leaf in sheet.leaves]


def _mean_de00(pairs: list[tuple[MeasuredLeaf, LeafTruth]]) -> float:
    measured = np.array([[leaf.row[axis] for axis in "Lab"] for leaf, _ in pairs])
    return float(delta_e00(measured, np.array([truth.lab for _, truth in pairs])).mean())


def _mean_rms(differences: NDArray) -> float:
    return float(np.sqrt(np.mean(differences**2, axis=1)).mean())
