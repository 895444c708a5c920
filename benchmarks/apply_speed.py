"""Speed of applying and fitting calibrations, beside Little CMS and ArgyllCMS. Arguments name sections."""

from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory

import cv2
import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray

from benchmarks.calibration import EPSON_RGB, EPSON_SPECTRA, argyll_lookup, epson, split
from benchmarks.commands import LEAFLAB, run_command
from benchmarks.common import DATA, best_seconds, chosen_sections, print_table
from calibration import fit_calibration, lab_profile, load_calibration, make_conversion, save_calibration
from imaging import delta_e00, read_image, srgb_to_lab
from imaging.tables import write_ti3

A4_AT_300_DPI = (2480, 3508)
SHEETS = 7
HEADER = ["Work", "Peer", "leaflab", "Peer's time", "Ratio", "Agreement"]


def a4_scan() -> NDArray[np.uint16]:
    """A real scan of a colourful page, with noise in the low byte so that no two neighbours are equal."""
    page = cv2.resize(read_image(DATA / "targets/epson-v850-glare/cc.jpg").pixels, A4_AT_300_DPI)
    return page.astype(np.uint16) * 256 + np.random.default_rng(0).integers(0, 256, page.shape, np.uint16)


def run(command: list, folder: Path) -> float:
    return run_command(*command, cwd=folder).seconds


def row(work: str, peer: str, ours: float, theirs: float, agreement: str) -> list[str]:
    return [work, peer, f"{ours:.3f} s", f"{theirs:.3f} s", f"{theirs / ours:.1f}x", agreement]


def lab_agreement(ours: NDArray, theirs: NDArray) -> str:
    difference = delta_e00(ours, theirs).mean()
    if difference > 0.5:
        raise SystemExit(f"The two programs did not do the same work: mean ΔE00 {difference:.2f}.")
    return f"ΔE00 {difference:.2f}"


def in_memory(folder: Path) -> list[list[str]]:
    pixels, convert = a4_scan(), make_conversion(load_calibration(folder / "x.cal"), "srgb")
    profiles = (folder / "x.icc").read_bytes(), imagecodecs.cms_profile("srgb")

    def little_cms() -> NDArray:
        return imagecodecs.cms_transform(pixels, *profiles, colorspace="rgb", outcolorspace="rgb", intent=1)

    agreement = lab_agreement(
        *(srgb_to_lab(each[::23, ::23] / 65535) for each in (convert(pixels), little_cms()))
    )
    times = best_seconds(lambda: convert(pixels)), best_seconds(little_cms)
    return [row("A4, 16 bits, to sRGB in memory", "Little CMS", *times, agreement)]


def file_to_file(folder: Path) -> list[list[str]]:
    scans, out = folder / "scans", folder / "out"
    scans.mkdir()
    tifffile.imwrite(
        scans / "0.tif", a4_scan(), photometric="rgb", resolution=(300, 300), rowsperstrip=64, metadata=None
    )
    for number in range(1, SHEETS):
        (scans / f"{number}.tif").hardlink_to(scans / "0.tif")

    def ours(sheets: int) -> float:
        rmtree(out, ignore_errors=True)
        files = [scans / f"{number}.tif" for number in range(sheets)]
        return run([LEAFLAB, "apply", "x.cal", *files, "--to", "lab", "-o", out], folder)

    def cctiff(sheets: int) -> float:
        rmtree(folder / "peer", ignore_errors=True)
        (folder / "peer").mkdir()
        commands = (
            ["cctiff", "-N", "-t1", "-ir", "x.icc", f"scans/{n}.tif", f"peer/{n}.tif"] for n in range(sheets)
        )
        return sum(run(command, folder) for command in commands)

    # The two take turns and write as many files each, so that they meet the same load and page cache.
    rounds = [(cctiff(SHEETS) / SHEETS, ours(1), ours(SHEETS)) for _ in range(5)]
    theirs, alone, many = np.min(rounds, axis=0)
    labs = (read_image(place / "0.tif").pixels[::23, ::23] for place in (out, folder / "peer"))
    agreement = lab_agreement(*labs)
    return [
        row("`apply --to lab`, one A4 TIFF, start-up included", "`cctiff`", alone, theirs, agreement),
        row(
            "`apply --to lab`, each further A4 TIFF",
            "`cctiff`",
            (many - alone) / (SHEETS - 1),
            theirs,
            agreement,
        ),
    ]


def fitting(folder: Path) -> list[list[str]]:
    chips = epson()
    write_ti3(folder / "all.ti3", chips.ids, chips.rgb, chips.lab)
    command = [LEAFLAB, "calibrate", "table", EPSON_RGB, EPSON_SPECTRA, "--rgb-max", 255, "-o", "all.cal"]
    ours = min(run(command, folder) for _ in range(3))
    theirs = run(["colprof", "-qm", "-ax", "-bn", "all"], folder)
    answers = (
        argyll_lookup(folder / "all.icc", chips.rgb),
        load_calibration(folder / "all.cal").predict(chips.rgb).lab,
    )
    agreement = f"ΔE00 {delta_e00(*answers).mean():.2f}"
    return [row("`calibrate table`, 2871 patches", "`colprof -qm -ax -bn`", ours, theirs, agreement)]


def main() -> None:
    sections = chosen_sections(in_memory, file_to_file, fitting)
    with TemporaryDirectory() as name:
        folder, calibration = Path(name), fit_calibration(split(epson(), 500, 0)[0])
        save_calibration(calibration, folder / "x.cal")
        (folder / "x.icc").write_bytes(lab_profile(calibration.to_lab(), "benchmark"))
        print_table(
            "Calibrating and applying", HEADER, [line for section in sections for line in section(folder)]
        )


if __name__ == "__main__":
    main()
