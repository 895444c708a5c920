"""`leaflab measure` beside PlantCV and a bare OpenCV script. Arguments name sections."""

import csv
import json
import shutil
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

import leaflab
from benchmarks.commands import LEAFLAB, Run, run_command
from benchmarks.common import DATA, best_seconds, chosen_sections, print_table
from benchmarks.peers import opencv_measure
from imaging import one_blas_thread

PLANTCV = (
    Path(__file__).parents[1] / ".venv-peers/bin/python",
    Path(__file__).parent / "peers/plantcv_measure.py",
)
A4_PX = (2480, 3508)
REPEATS = 3
COPIES = 3
LEAVES_ON_SCANS = 13
STUDIES = {
    "coffee": "Phone photos of one leaf",
    "herbarium": "Herbarium sheets",
    "grapevine": "Light-box photos",
    "bitten": "Scans of damaged leaves",
    "basil": "Photos of a dozen leaves",
    "arabidopsis": "Photos of six leaves",
}
PICTURES_A_STUDY = 5


def enlarged_scans(folder: Path, suffix: str) -> list[Path]:
    folder.mkdir()
    for scan in sorted((DATA / "leaves/scenes").glob("leafarea_*")):
        first = folder / f"0_{scan.stem}{suffix}"
        options = {"quality": 92} if suffix == ".jpg" else {}
        PIL.Image.open(scan).resize(A4_PX, PIL.Image.Resampling.BICUBIC).save(
            first, dpi=(300, 300), **options
        )
        for copy in range(1, COPIES):
            shutil.copy(first, folder / f"{copy}_{scan.stem}{suffix}")
    return sorted(folder.iterdir())


@cache
def calibration_and_library(work: Path) -> list[object]:
    """The Epson pairs, and five Swedish leaves a species."""
    paired = DATA / "spectra/paired"
    tables = paired / "epson_v850_inkjet_2871_rgb.csv", paired / "epson_v850_inkjet_2871_spectra.csv"
    run_command(LEAFLAB, "calibrate", "table", *tables, "--rgb-max", 255, "-o", work / "epson.cal")
    for species in (DATA / "leaves/swedish").iterdir():
        (work / "flora" / species.name).mkdir(parents=True)
        for leaf in sorted(species.iterdir())[:5]:
            shutil.copy(leaf, work / "flora" / species.name)
    run_command(LEAFLAB, "library", "add", work / "flora.lib", work / "flora", cores=2)
    return ["--calibration", work / "epson.cal", "--library", work / "flora.lib"]


def measure(out: Path, *arguments: object, cores: int = 1, repeats: int = REPEATS, **environment: str) -> Run:
    runs = []
    for _ in range(repeats):
        shutil.rmtree(out, ignore_errors=True)
        runs.append(run_command(LEAFLAB, "measure", *arguments, "-o", out, cores=cores, **environment))
    return min(runs)


def check_same_leaves(table: Path, sheets: list[Path], peer_output: str) -> None:
    """Each of our leaves is one of the peer's objects, which also include the scanner's edge."""
    lines = map(json.loads, peer_output.splitlines())
    theirs = dict(zip([sheet.name for sheet in sheets], lines, strict=True))
    with table.open() as file:
        errors = [
            np.abs(int(row["area_px"]) / np.array(theirs[row["image"]]) - 1).min()
            for row in csv.DictReader(file)
            if row["image"] in theirs
        ]
    if len(errors) != LEAVES_ON_SCANS * len(sheets) * COPIES // len(list(sheets[0].parent.iterdir())):
        raise SystemExit(f"leaflab did not find the scans' leaves: it gave {len(errors)} rows.")
    if max(errors) > 0.02:
        raise SystemExit(f"leaflab and its peer disagree: areas are up to {max(errors):.1%} apart.")


def costs(one: Run, every: Run, sheets: int) -> np.ndarray:
    """Milliseconds for each further sheet, milliseconds for one sheet alone, and the peak in MB."""
    return np.array([1000 * (every.seconds - one.seconds) / (sheets - 1), 1000 * one.seconds, every.peak_mb])


def rows_for_format(work: Path, suffix: str, plantcv_repeats: int) -> list[list[str]]:
    sheets = enlarged_scans(work / suffix[1:], suffix)
    peers = {}
    for name, command, chosen, repeats in (
        ("PlantCV", PLANTCV, sheets[: len(sheets) // COPIES], plantcv_repeats),
        ("OpenCV", (sys.executable, opencv_measure.__file__, work), sheets, REPEATS),
    ):
        one = min(run_command(*command, chosen[0]) for _ in range(repeats + 1))
        peers[name] = chosen, one, min(run_command(*command, *chosen) for _ in range(repeats))
    ours = []
    for options in ([], calibration_and_library(work)):
        one = measure(work / "out", sheets[0], "--no-report", *options)
        every = measure(work / "out", *sheets, "--no-report", *options, repeats=2)
        ours.append(costs(one, every, len(sheets)))
        for chosen, _, peer_run in peers.values():
            check_same_leaves(work / "out/leaves.csv", chosen, peer_run.output)
    theirs = [costs(one, every, len(chosen)) for chosen, one, every in peers.values()]
    kind = {".jpg": "JPEG", ".tif": "TIFF"}[suffix]
    titles = (f"Each {kind}", "ms"), (f"One {kind} in a new process", "ms"), (f"Peak memory, {kind}", "MB")
    return [
        [
            title,
            *(f"{each[at]:.0f} {unit}" for each in ours),
            *(f"{each[at]:.0f} {unit}, {each[at] / ours[0][at]:.1f}x" for each in theirs),
        ]
        for at, (title, unit) in enumerate(titles)
    ]


def scans(work: Path) -> None:
    header = ["Work", "leaflab", "With calibration and species", "PlantCV", "Bare OpenCV"]
    print_table("A4 scans", header, rows_for_format(work, ".jpg", 2) + rows_for_format(work, ".tif", 1))


def studies(work: Path) -> None:
    """In this process, on one thread, once everything is loaded."""

    def ours(pictures: list[Path], traits: str) -> None:
        leaflab.measure(pictures, tempfile.mkdtemp(dir=work), traits=traits, report=False, jobs=1)

    def theirs(pictures: list[Path]) -> None:
        for picture in pictures:
            opencv_measure.measure(picture, work)

    cv2.setNumThreads(1)
    rows = []
    with one_blas_thread():
        for study, title in STUDIES.items():
            pictures = sorted((DATA / "leaves/studies" / study / "images").iterdir())[:PICTURES_A_STUDY]
            if not rows:
                ours(pictures[:1], "all")
            megapixels = np.mean([np.prod(PIL.Image.open(each).size) for each in pictures]) / 1e6
            runs = partial(ours, pictures, "basic"), partial(ours, pictures, "all"), partial(theirs, pictures)
            times = [best_seconds(run, repeats) for run, repeats in zip(runs, (2, 1, 2), strict=True)]
            cells = (f"{1000 * seconds / len(pictures):.0f} ms" for seconds in times)
            rows.append([f"{title} (`{study}`)", f"{megapixels:.1f}", *cells])
    print_table("Other labs' pictures", ["Pictures", "Mpx", "leaflab", "`--traits all`", "Bare OpenCV"], rows)


def starting(work: Path) -> None:
    sheet = min((DATA / "leaves/scenes").glob("leafarea_*"))
    cold = measure(work / "out", sheet, repeats=1, NUMBA_CACHE_DIR=str(work / "empty cache"))
    starts = {
        "`leaflab --help`": min(run_command(LEAFLAB, "--help") for _ in range(5)),
        "The first `measure` after installing, with its report": cold,
    }
    print_table(
        "Starting", ["Work", "Time"], [[name, f"{run.seconds:.2f} s"] for name, run in starts.items()]
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for section in chosen_sections(scans, studies, starting):
            section(Path(folder))


if __name__ == "__main__":
    main()
