"""How time and memory grow: with pixels, leaves, cores, pages and images. Arguments name sections."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import tifffile

import imaging
import simulators
from benchmarks.commands import LEAFLAB, run_command
from benchmarks.common import DATA, chosen_sections, print_table
from benchmarks.measure_speed import calibration_and_library, measure


def linked(source: list[Path], folder: Path, count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        original = source[number % len(source)]
        (folder / f"{number:05}{original.suffix}").symlink_to(original)
    return folder


@cache
def a4_scan() -> imaging.Image:
    return simulators.BROADBAND_SCANNER.scan(simulators.leaf_sheet(seed=3), dpi=300)


def pixels(work: Path) -> None:
    calibration = calibration_and_library(work)[1]
    rows = []
    for dpi in (300, 600, 1200):
        enlarged = cv2.resize(a4_scan().pixels, None, fx=dpi / 300, fy=dpi / 300)
        path = work / f"{dpi}.tif"
        imaging.write_image(path, imaging.Image(enlarged, scale=imaging.Scale.from_dpi(dpi, "resolution")))
        measured = measure(work / "out", path, "--calibration", calibration, repeats=2)
        applied = run_command(LEAFLAB, "apply", calibration, path, "--to", "lab", "-o", work / "lab")
        figures = (f"{run.seconds:.2f} s, {run.peak_mb:.0f} MB" for run in (measured, applied))
        rows.append([dpi, f"{enlarged.nbytes / 1e6:.0f} MB", *figures])
        shutil.rmtree(work / "lab")
        path.unlink()
    print_table("More pixels", ["A4 at dpi", "Pixels", "`measure`, calibrated", "`apply --to lab`"], rows)


def leaves(work: Path) -> None:
    rows = []
    for across in (5, 20, 40):
        sheet = np.full((3508, 2480, 3), 245, np.uint8)
        for column, row in np.ndindex(across, across):
            centre = 100 + column * 2280 // across, 150 + row * 3200 // across
            cv2.ellipse(sheet, centre, (30, 14), 70, 0, 360, (60, 110, 40), cv2.FILLED, cv2.LINE_AA)
        imaging.write_image(
            work / "many.tif", imaging.Image(sheet, scale=imaging.Scale.from_dpi(300, "resolution"))
        )
        run = measure(work / "out", work / "many.tif", "--no-report", repeats=1)
        rows.append(
            [across**2, len((work / "out/leaves.csv").read_text().splitlines()) - 1, f"{run.seconds:.2f}"]
        )
    print_table("More leaves", ["Leaves on one A4 sheet", "Found", "Seconds"], rows)


def cores(work: Path) -> None:
    _, calibration, _, library = calibration_and_library(work)
    imaging.write_image(work / "a4.tif", a4_scan())
    sheets = linked([work / "a4.tif"], work / "sheets", 150)
    small = linked(sorted((DATA / "leaves/swedish").glob("*/*")), work / "leaves", 600)
    photos = sorted((DATA / "bsds/images").iterdir())
    out = work / "out"
    jobs = {
        "`measure`, 150 A4 sheets": ["measure", sheets, "-o", out],
        "`apply --to lab`, 20 A4 sheets": [
            "apply",
            calibration,
            *sorted(sheets.iterdir())[:20],
            "--to",
            "lab",
            "-o",
            out,
        ],
        "`identify`, 600 leaves": ["identify", library, small, "--json"],
        "`compare`, 4 photographs": ["compare", *photos[:4], "-o", out],
    }
    rows = []
    for name, arguments in jobs.items():
        seconds = []
        for count in (1, 2):
            shutil.rmtree(out, ignore_errors=True)
            seconds.append(run_command(LEAFLAB, *arguments, cores=count).seconds)
        rows.append([name, f"{seconds[0]:.1f} s", f"{seconds[1]:.1f} s", f"{seconds[0] / seconds[1]:.2f}x"])
    print_table("More cores", ["Work", "One core", "Two", "Ratio"], rows)


def pages(work: Path) -> None:
    page = np.full((300, 300, 3), 245, np.uint8)
    cv2.ellipse(page, (150, 150), (90, 45), 30, 0, 360, (60, 110, 40), cv2.FILLED, cv2.LINE_AA)
    seconds = {}
    for count in (150, 1500):
        with tifffile.TiffWriter(work / "book.tif") as book:
            for _ in range(count):
                book.write(page, photometric="rgb", resolution=(300, 300), compression="zlib", metadata=None)
        seconds[count] = measure(work / "out", work / "book.tif", "--no-report", cores=2, repeats=1).seconds
    rows = [[count, f"{took:.1f} s", f"{took / seconds[150]:.1f}"] for count, took in seconds.items()]
    print_table("More pages", ["Pages in one TIFF", "Time on two cores", "Times as long"], rows)


def images(work: Path) -> None:
    """The peak is that of the coordinator alone."""
    script = (
        "import leaflab, re, sys, time; leaflab.measure(*sys.argv[1:], report=False);"
        "print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1], time.process_time())"
    )
    small = sorted((DATA / "leaves/flavia_grey").glob("*/*"))
    rows = []
    for count in (100, 1000):
        folder = linked(small, work / f"images{count}", count)
        run = run_command(LEAFLAB.with_name("python"), "-c", script, folder, work / f"out{count}", cores=2)
        peak_kb, cpu_seconds = map(float, run.output.split())
        rows.append([count, f"{run.seconds:.1f} s", f"{peak_kb / 1000:.0f} MB", f"{cpu_seconds:.1f} s"])
    print_table(
        "More images",
        ["Small images", "Time on two cores", "Coordinator's memory", "Its processor time"],
        rows,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for section in chosen_sections(pixels, leaves, cores, pages, images):
            section(Path(folder))


if __name__ == "__main__":
    main()
