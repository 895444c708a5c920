"""Reading charts and removing glare, beside OpenCV's chart detector and ArgyllCMS's scanin."""

import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.common import DATA, best_seconds, chosen_sections, print_table
from calibration import Chips, is_clipped
from calibration.charts import FoundChart, colorchecker_reference, find_card, read_chart
from calibration.fitting import cross_validate
from calibration.glare import Glare, remove_glare
from calibration.models import trend
from calibration.models.layered import fit_layered
from calibration.models.trend import fit_trend
from imaging import (
    Image,
    InputError,
    Scale,
    delta_e00,
    lab_converter,
    lab_to_xyz,
    read_image,
    to_unit,
    write_image,
    xyz_to_lab,
)
from imaging.colorimetry import weighted_observer
from imaging.tables import Samples, read_reference, read_samples
from leaflab.workflows.calibrate.glare import measure_glare
from simulators import Sensor, to_fine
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


def photo_errors() -> None:
    """What each cause adds to the error of a real photo's patches, each held out in turn."""
    others = [
        DATA / "faults/charts/calibrite-passport.png",
        *sorted((DATA / "leaves/studies/herbarium/images").iterdir()),
    ]
    rows = []
    for group, paths in (("Six photos", sorted((TARGETS / "photos").iterdir())), ("Other labs'", others)):
        cards = [card for path in paths if (card := find_card(read_image(path))) and not card.problem]
        errors = np.array([_errors_by_cause(card) for card in cards if card.layout.editions])
        rows.append(
            [
                f"{group} ({len(errors)})",
                *(f"{each.mean():.2f} ({each.min():.1f}-{each.max():.1f})" for each in errors.T),
            ]
        )
    header = [
        "",
        "Plain gamma and flare",
        "With the camera's rendering",
        "With the likelier edition",
        "With a slope in the light",
    ]
    print_table("Cross-validated ΔE00 of real ColorChecker photos: mean (range)", header, rows)

    card, rows = colorchecker_reference().spectra, []
    for light in ("D50", "A", "LED-B3", "FL2", "FL11"):
        wavelengths, lit = weighted_observer(light)
        power = to_fine(wavelengths, lit.sum(axis=1) / weighted_observer("E")[1].sum(axis=1))
        errors = []
        for path in sorted((DATA / "spectra/sensitivities").iterdir())[::4]:
            curves = np.loadtxt(path, delimiter=",", skiprows=1)
            rgb = Sensor.from_curves(curves[:, 0], curves[:, 1:], power).rgb(
                to_fine(card.wavelengths, card.values)
            )
            errors.append(
                cross_validate(replace(Chips.from_spectra(rgb, card), spectra=None), "default").mean
            )
        rows.append([light, f"{np.mean(errors):.2f}"])
    print_table(
        "The floor: flawless RAW photos through seven cameras' sensitivities", ["Light", "ΔE00"], rows
    )


def _errors_by_cause(card: FoundChart) -> list[float]:
    usable = ~is_clipped(card.samples.rgb)
    older, likelier = (
        replace(chips, spectra=None).take(usable) for chips in (Chips.from_samples(card.samples), card.chips)
    )
    places = card.layout.positions[~card.suspect][usable]
    places = (places - places.mean(axis=0)) / 5

    def relit(chips: Chips, slopes: NDArray, at: NDArray) -> Chips:
        return replace(chips, lab=xyz_to_lab(lab_to_xyz(chips.lab) * np.exp(at @ slopes)[:, None]))

    def held_out_in_sloping_light(row: int) -> float:
        rest, at, slopes = likelier.without([row]), np.delete(places, row, axis=0), np.zeros(2)
        for _ in range(4):
            lit = relit(rest, slopes, at)
            seen = lab_to_xyz(fit_trend(lit.rgb, lit.lab).lab(lit.rgb))[:, 1].clip(1e-3)
            slopes += np.linalg.lstsq(at, np.log(seen / lab_to_xyz(lit.lab)[:, 1]))[0]
        predicted = fit_layered(relit(rest, slopes, at)).model.estimate(likelier.rgb[[row]]).lab
        return delta_e00(predicted, relit(likelier.take([row]), slopes, places[[row]]).lab)[0]

    with patch.object(trend, "_MAX_PLAIN_DE00", np.inf):
        plain = cross_validate(older, "default").mean
    sloping = np.mean([held_out_in_sloping_light(row) for row in range(len(likelier))])
    return [plain, cross_validate(older, "default").mean, cross_validate(likelier, "default").mean, sloping]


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
    for section in chosen_sections(real_photos, photo_errors, kodak_scan, glare_removal, simulated_charts):
        section()


if __name__ == "__main__":
    main()
