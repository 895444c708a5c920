"""Reading charts and removing glare, beside OpenCV's chart detector and ArgyllCMS's scanin."""

import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.common import DATA, best_seconds, print_table
from calibration.charts import FoundChart, colorchecker_reference, find_card, read_chart
from calibration.glare import Glare, remove_glare
from imaging import Image, InputError, Scale, delta_e00, lab_converter, read_image, to_unit, write_image
from imaging.tables import Samples, read_reference, read_samples
from leaflab.workflows.calibrate.glare import measure_glare
from simulators.chart_photos import READABLE, UNREADABLE, Card, photograph, random_shot

TARGETS = DATA / "targets"
TRIALS = 25
ARGYLL_IT8 = Path("/usr/share/color/argyll/ref/it8.cht")


def attempt(image: Image, reference: Samples | None = None) -> FoundChart | None:
    """The chart, unless it is refused."""
    try:
        chart = read_chart(image, reference)
    except InputError:
        return None
    return None if chart.problem else chart


def opencv_centres(image: Image) -> NDArray | None:
    detector = cv2.mcc.CCheckerDetector.create()
    if not detector.process(cv2.cvtColor(image.pixels, cv2.COLOR_RGB2BGR)):
        return None
    return np.reshape(detector.getBestColorChecker().getColorCharts(), (-1, 4, 2)).mean(axis=1)


def outcome(centres: NDArray | None, truth: NDArray | None) -> str:
    if centres is None:
        return "refused"
    if truth is None:
        return "wrong"
    pitch = np.linalg.norm(truth[1] - truth[0])
    return "read" if np.linalg.norm(centres - truth, axis=1).max() < pitch / 4 else "wrong"


def simulated_charts(first_seed: int = 1000) -> None:
    rows = []
    for name, conditions in (READABLE | UNREADABLE).items():
        ours, theirs, it8 = Counter[str](), Counter[str](), Counter[str]()
        for seed in range(first_seed, first_seed + TRIALS):
            for card, tally in (
                (Card.framed(colorchecker_reference(), 0.85 if seed % 2 else 0.72), ours),
                (Card.it8(), it8),
            ):
                image, centres = photograph(card, random_shot(card, conditions, seed))
                truth = centres if name in READABLE else None
                chart = attempt(image, card.reference)
                tally[outcome(chart and chart.centres, truth)] += 1
                if tally is ours:
                    theirs[outcome(opencv_centres(image), truth)] += 1
        tallies = (ours, theirs, it8)
        rows.append(
            [name, *(f"{tally['read']} / {tally['refused']} / {tally['wrong']}" for tally in tallies)]
        )
    header = ["Case", "ColorChecker", "ColorChecker, cv2.mcc", "IT8.7"]
    print_table("Simulated photos: read / refused / wrongly accepted", header, rows)


def real_photos() -> None:
    rows = []
    for path in sorted((TARGETS / "photos").iterdir()):
        image = read_image(path)
        chart = read_chart(image)
        peer = outcome(opencv_centres(image), None if chart.problem else chart.centres)
        times = [
            best_seconds(lambda find=find, image=image: find(image), 3)
            for find in (find_card, opencv_centres)
        ]
        verdict = chart.problem or f"{len(chart.samples)} patches read"
        rows.append([path.name, verdict, peer, *(f"{1000 * seconds:.0f}" for seconds in times)])
    print_table(
        "Real photos", ["Photo", "leaflab", "cv2.mcc, judged by leaflab's grid", "ms", "cv2.mcc ms"], rows
    )


def kodak_scan() -> None:
    folder = TARGETS / "kodak-q60e3"
    image, reference = read_image(folder / "scandmo.png"), read_reference(folder / "e3199608.TXT")
    ours = read_chart(image, reference).samples
    # Both list the patches in the reference's order.
    differences = 255 * np.abs(ours.rgb - read_samples(folder / "scandmo.ti3").rgb)
    with tempfile.TemporaryDirectory() as scratch:
        write_image(Path(scratch, "scan.tif"), image)
        command = ["scanin", "scan.tif", ARGYLL_IT8, folder / "e3199608.TXT"]
        theirs_s = best_seconds(lambda: subprocess.run(command, cwd=scratch, check=True, capture_output=True))
    ours_s = best_seconds(lambda: read_chart(image, reference))
    row = [
        len(ours),
        f"{differences.mean():.2f}",
        f"{differences.max():.1f}",
        f"{1000 * ours_s:.0f}",
        f"{1000 * theirs_s:.0f}",
    ]
    header = ["Patches", "Mean difference from scanin, of 255", "Largest", "ms", "scanin ms (whole command)"]
    print_table("Kodak Q-60 scan", header, [row])


def same_ink_spread(image: Image) -> float:
    """Mean ΔE00 of each ink in cc.jpg from its own average over the six surrounds, by the file's profile."""
    first_centre, pitch, panel_steps, half_window = np.array([194, 660]), 94.5, np.array([614, 425.3]), 12
    panels = np.array(list(np.ndindex(2, 3))) * panel_steps
    centres = (first_centre + panels[:, None] + np.array(list(np.ndindex(6, 4))) * pitch).round().astype(int)
    windows = [
        image.pixels[y - half_window : y + half_window, x - half_window : x + half_window]
        for x, y in centres.reshape(-1, 2)
    ]
    lab = lab_converter(image)(to_unit(np.array(windows)).mean(axis=(1, 2))).reshape(len(panels), -1, 3)
    return float(delta_e00(lab, lab.mean(axis=0)).mean())


def glare_removal() -> None:
    folder = TARGETS / "epson-v850-glare"
    glare = measure_glare(folder / "Scanner273_33x29_96.tif")
    image = read_image(folder / "cc.jpg")
    before, after = same_ink_spread(image), same_ink_spread(remove_glare(image, glare))
    row = [
        f"{glare.strength:.0%}",
        f"{before:.2f}",
        f"{after:.2f}",
        f"{after / before:.2f}",
        f"{a4_ms(glare):.0f}",
    ]
    header = ["Glare", "Spread before", "After", "Ratio", "ms for A4, 300 dpi, 16 bits"]
    print_table("The same ink on six surrounds, glare from the other scan", header, [row])


def a4_ms(glare: Glare) -> float:
    pixels = np.random.default_rng(0).integers(0, 65535, (3508, 2480, 3), dtype=np.uint16)
    page = Image(pixels, scale=Scale.from_dpi(300, "dpi"))
    return 1000 * best_seconds(lambda: remove_glare(page, glare))


def main() -> None:
    real_photos()
    kodak_scan()
    glare_removal()
    simulated_charts()


if __name__ == "__main__":
    main()
