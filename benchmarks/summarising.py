"""The time and memory that summarising 100,000 leaves takes: python -m benchmarks.summarising"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import imaging
import leaflab
import simulators
from benchmarks.common import print_table
from imaging.tables import write_csv
from leaflab.workflows.samples import ImageRecord

LEAVES = 100_000
_TIMED = (
    "import re, sys, time; from leaflab.cli import main; started = time.monotonic()\n"
    "try: main()\n"
    "finally: print(time.monotonic() - started, time.process_time(),"
    " re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
)


def write_results(folder: Path, pattern: Path, leaves_a_sample: int, *, spectra: bool) -> None:
    """One measured leaf's rows, repeated with noise. Each sample is one image."""
    random = np.random.default_rng(0)
    samples = [f"plot{number // 20}-{number % 20}" for number in range(LEAVES // leaves_a_sample)]
    keys = [(f"{sample}.jpg", leaf + 1, sample) for sample in samples for leaf in range(leaves_a_sample)]
    folder.mkdir()
    for name in ("leaves.csv", "spectra.csv", "fourier.csv"):
        if not (pattern / name).exists() or (name == "spectra.csv" and not spectra):
            continue
        header, *rows = csv.reader((pattern / name).read_text().splitlines())
        cells = rows[0] if rows else ["", "", *["0.12345"] * (len(header) - 2)]
        columns: dict[str, list] = {}
        for column, cell in zip(header, cells, strict=True):
            is_figure = column != "image" and ("." in cell or "e-" in cell)
            noisy = float(cell) * random.uniform(0.8, 1.2, LEAVES) if is_figure else np.full(LEAVES, cell)
            columns[column] = (noisy.round(6) if is_figure else noisy).tolist()
        for column, values in zip(("image", "leaf", "sample"), zip(*keys, strict=True), strict=True):
            columns |= {column: list(values)} if column in columns else {}
        write_csv(folder / name, header, zip(*columns.values(), strict=True))
    write_csv(
        folder / "images.csv", ImageRecord._fields, (ImageRecord(f"{each}.jpg", each) for each in samples)
    )
    table = ([sample, f"T{at % 6}", random.uniform(0.1, 0.3)] for at, sample in enumerate(samples))
    write_csv(folder / "masses.csv", ["sample", "treatment", "dry_mass_g"], table)


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        scene = simulators.leaf_sheet("elliptic", count=1, seed=1)
        imaging.write_image(work / "sheet.tif", simulators.LED_SCANNER.scan(scene, dpi=100))
        for traits in ("basic", "all"):
            leaflab.measure(work / "sheet.tif", work / traits, traits=traits, report=False)
            for leaves_a_sample in (10, 1):
                folder = work / f"{traits}{leaves_a_sample}"
                write_results(folder, work / traits, leaves_a_sample, spectra=traits == "all")
                options = [
                    "summarise",
                    str(folder),
                    "--samples",
                    str(folder / "masses.csv"),
                    "--by",
                    "treatment",
                ]
                printed = subprocess.check_output(
                    [sys.executable, "-c", _TIMED, *options], stderr=subprocess.DEVNULL
                )
                seconds, processor, peak_kb = map(float, printed.splitlines()[-1].split())
                kind = "basic" if traits == "basic" else "all, with spectra"
                rows.append(
                    [
                        kind,
                        leaves_a_sample,
                        f"{seconds:.1f} s",
                        f"{processor:.1f} s",
                        f"{peak_kb / 1000:.0f} MB",
                    ]
                )
    header = ["Traits", "Leaves a sample", "Time", "Processor time", "Peak memory"]
    print_table("Summarising 100,000 leaves", header, rows)


if __name__ == "__main__":
    main()
