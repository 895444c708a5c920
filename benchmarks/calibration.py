"""Accuracy of calibrations, beside ArgyllCMS and colour-science. Name sections to run only those."""

import subprocess
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

import leaflab
import simulators
from benchmarks.common import chosen_sections, print_table
from calibration import (
    Calibration,
    Chips,
    Validation,
    add_measured_leaves,
    fit_calibration,
    lab_profile,
    screen,
)
from calibration.glare import draw_glare_sheet, estimate_glare
from imaging import Viewing, adaptation_matrix, delta_e00, lab_to_xyz, xyz_to_lab
from imaging.interpretation import profile_to_lab
from imaging.tables import read_pairs, write_ti3
from leaflab.workflows.devices import open_scanner
from leaflab.workflows.session import open_session, run_unattended
from simulators import FINE_WAVELENGTHS, Sensor
from training.leaf_prior import recipe
from training.leaf_prior.devices import (
    MUNSELL,
    SPECTRA,
    capture,
    munsell_calibration,
    sensors,
    spectra,
    split,
)

EPSON_RGB = SPECTRA / "paired" / "epson_v850_inkjet_2871_rgb.csv"
EPSON_SPECTRA = SPECTRA / "paired" / "epson_v850_inkjet_2871_spectra.csv"
LEAVES = "leaves/angers_276"
SIZES, SEEDS = (24, 126, 500), (0, 1, 2)
Predictor = Callable[[Chips, NDArray], NDArray]


@cache
def epson(*, corrected: bool = False) -> Chips:
    """`corrected` takes the RGB from which the data's author removed glare."""
    table = EPSON_RGB.with_stem(f"{EPSON_RGB.stem}_glare_corrected") if corrected else EPSON_RGB
    return Chips.from_samples(read_pairs(table, EPSON_SPECTRA, 255))


def score(calibration: Calibration, chips: Chips, subject: str = "general", backing: str = "white") -> list:
    """Mean ΔE00, mean spectral RMS, and the share of errors that `de00_p90` covers."""
    prediction = calibration.predict(chips.rgb, subject, backing)
    errors = Validation.of(prediction, chips)
    return [errors.mean, errors.spectral_rms, np.mean(errors.de00 <= prediction.de00_p90)]


def cell(scores: list, *, coverage: bool = True) -> str:
    de00, rms, covered = np.mean(scores, axis=0)
    return f"{de00:.2f} ({rms:.4f})" + (f", {covered:.0%}" if coverage else "")


def argyll_lookup(profile: Path, rgb: NDArray) -> NDArray:
    lines = "\n".join(" ".join(map(str, row)) for row in rgb) + "\n"
    command = ["xicclu", "-v0", "-ff", "-ia", "-pl", str(profile)]
    output = subprocess.run(command, input=lines, capture_output=True, text=True, check=True).stdout
    return np.array([line.split()[:3] for line in output.splitlines()], float)


def argyll(options: str, train: Chips, rgb: NDArray) -> NDArray:
    with TemporaryDirectory() as folder:
        write_ti3(Path(folder, "chips.ti3"), train.ids, train.rgb, train.lab)
        subprocess.run(
            ["colprof", "-qm", *options.split(), "chips"], cwd=folder, check=True, capture_output=True
        )
        return argyll_lookup(Path(folder, "chips.icc"), rgb)


def colour_science(options: dict, train: Chips, rgb: NDArray) -> NDArray:
    """Given the device's gamma, which it cannot find by itself."""
    with warnings.catch_warnings(action="ignore"):
        from colour import colour_correction

    gamma = 1.68
    return xyz_to_lab(colour_correction(rgb**gamma, train.rgb**gamma, lab_to_xyz(train.lab), **options))


def epson_pairs() -> None:
    rows = []
    for model, corrected in (
        ("default", False),
        ("default", True),
        ("network", False),
        ("network-rgb", False),
    ):
        splits = ([split(epson(corrected=corrected), size, seed) for seed in SEEDS] for size in SIZES)
        scores = ([score(fit_calibration(train, model), test) for train, test in each] for each in splits)
        rows.append([f"leaflab, {model}" + ", glare corrected" * corrected, *map(cell, scores)])
    print_table(
        "Epson V850: held-out ΔE00 (spectral RMS), coverage of de00_p90", ["Model", *map(str, SIZES)], rows
    )


def peers() -> None:
    predictors: dict[str, Predictor] = {
        f"ArgyllCMS colprof -qm {options}": partial(argyll, options)
        for options in ("-am", "-ag", "-aG", "-as", "-aS", "-al -bn", "-ax -bn")
    } | {
        "colour-science, Cheung, 20 terms": partial(colour_science, {"method": "Cheung 2004", "terms": 20}),
        "colour-science, Finlayson, degree 2": partial(
            colour_science, {"method": "Finlayson 2015", "degree": 2}
        ),
        "colour-science, Finlayson, degree 3": partial(
            colour_science, {"method": "Finlayson 2015", "degree": 3}
        ),
    }

    def mean_error(predict: Predictor, size: int, corrected: bool) -> str:
        splits = (split(epson(corrected=corrected), size, seed) for seed in SEEDS)
        return f"{np.mean([delta_e00(predict(train, test.rgb), test.lab) for train, test in splits]):.2f}"

    rows = (
        [name + ", glare corrected" * corrected, *(mean_error(predict, size, corrected) for size in SIZES)]
        for corrected in (False, True)
        for name, predict in predictors.items()
    )
    print_table("Peers on the same splits: held-out ΔE00", ["Model", *map(str, SIZES)], rows)


def leaves() -> None:
    def rows() -> Iterator[list[str]]:
        for device, sensor in sensors().items():
            scores = []
            for seed in SEEDS:
                default, angers = munsell_calibration(device, seed), capture(sensor, LEAVES, seed + 10)
                measured, others = split(angers, 30, seed)
                card = fit_calibration(capture(sensor, "chips/colorchecker_classic_24", seed))
                scores.append(
                    [
                        score(munsell_calibration(device, seed, "network"), angers),
                        score(replace(default, leaf_models={}), angers, "leaves"),
                        score(default, angers, "leaves", "black"),
                        score(default, angers, "leaves", "white"),
                        score(add_measured_leaves(default, measured, "black"), others, "leaves", "black"),
                        score(card, angers, "leaves", "black"),
                    ]
                )
            yield [device, *(cell(column) for column in np.swapaxes(scores, 0, 1))]

    header = [
        "Simulated device",
        "Network",
        "No leaf model",
        "Leaf model",
        "Told white backing",
        "With 30 leaves",
        "From a ColorChecker",
    ]
    print_table("ANGERS leaves, 126 Munsell chips: ΔE00 (spectral RMS), coverage", header, rows())


def collections() -> None:
    title = "Left-out leaf collections, 126 Munsell chips: ΔE00 (spectral RMS), coverage"
    print_table(title, *recipe.score_table(recipe.all_trials()))


def two_scanners() -> None:
    """Each simulated scanner is calibrated by its own 126-chip session, and measures the same sheets."""
    scenes = [simulators.leaf_sheet(seed=seed, kind="any") for seed in range(600, 620)]

    def colours(name: str, corrected: bool) -> list[list[float]]:
        bench = simulators.Bench(scanner=simulators.SCANNERS[name])
        sheet = simulators.picture_scene(draw_glare_sheet(75), 210)
        glare = estimate_glare(bench.scanner.scan(sheet, dpi=100)) if corrected else None
        devices = {"scanner": "sim", "spectrometer": "sim", "bench": bench}
        with (
            TemporaryDirectory() as folder,
            open_session(Path(folder, "x.cal"), glare=glare, **devices) as session,
        ):
            calibration = run_unattended(session, lambda step: None).calibration
        found = []
        with open_scanner("sim", bench) as scanner:
            for bench.glass in scenes:
                measured = leaflab.measure_sheet(
                    scanner.scan(), leaflab.MeasureSettings(calibration=calibration)
                )
                found += [[leaf.row[axis] for axis in "Lab"] for leaf in measured.leaves]
        return found

    def row(corrected: bool) -> list[object]:
        led = np.array(colours("led", corrected))
        apart, is_green = delta_e00(led, colours("broadband", corrected)), led[:, 1] < -led[:, 2] / 4
        figures = f"{apart.mean():.2f}", f"{apart.max():.2f}", f"{np.mean(apart < 1):.0%}"
        return [
            "Corrected" if corrected else "Not corrected",
            len(apart),
            *figures,
            f"{np.mean(apart[is_green] < 1):.0%} of {is_green.sum()}",
        ]

    header = ["Glare", "Leaves", "Mean ΔE00", "Worst", "Under 1", "Green leaves under 1"]
    print_table("The same leaves on two simulated scanners", header, map(row, (False, True)))


def other_whites() -> None:
    def row(viewing: Viewing) -> list[str]:
        cells = [str(viewing), f"{viewing.conversion_de00:.1f}"]
        for chips in (spectra(MUNSELL), epson().spectra):
            xyz, truth = viewing.xyz(chips), xyz_to_lab(Viewing().xyz(chips))
            adapted = xyz_to_lab(xyz @ adaptation_matrix(viewing.white, Viewing().white).T)
            cells += [
                f"{np.quantile(delta_e00(lab, truth), 0.9):.1f}" for lab in (viewing.to_d50_lab(xyz), adapted)
            ]
        return cells

    header = ["From", "Added to the bound", "Munsell", "by Bradford", "Inkjet", "by Bradford"]
    viewings = map(Viewing.parse, ("D65", "D65/10", "C", "A", "F11/10"))
    print_table(
        "Converting a reference to D50/2°: the ΔE00 that nine in ten stay under", header, map(row, viewings)
    )


def infrared() -> None:
    """A red channel that reaches well past 700 nm, where leaves are bright and inks all look alike."""
    widths, peaks = np.array([100, 90, 70]), np.array([650, 540, 450])
    curves = 0.5 ** ((2 * (FINE_WAVELENGTHS[:, None] - peaks) / widths) ** 2)
    sensor, noise = Sensor.from_curves(FINE_WAVELENGTHS, curves), 0.002

    def noisy(name: str, seed: int) -> Chips:
        chips = capture(sensor, name, seed)
        return replace(chips, rgb=np.random.default_rng(seed).normal(chips.rgb, noise).clip(0, 1))

    rows = []
    for kind, name in {"Munsell": MUNSELL, "Inkjet": f"paired/{EPSON_SPECTRA.stem}"}.items():
        fitted = [fit_calibration(split(noisy(name, seed), 126, seed)[0]) for seed in SEEDS]
        cases = (("general", "black"), ("leaves", "black"), ("leaves", "white"))
        rows.append(
            [kind, *(cell([score(each, noisy(LEAVES, 10), *case) for each in fitted]) for case in cases)]
        )
    header = ["126 chips", "General model", "Leaf model", "Told white backing"]
    print_table("ANGERS leaves, weak infrared filter: ΔE00 (spectral RMS), coverage", header, rows)


def unlike_coverage(calibration: Calibration, things: Chips) -> float:
    prediction = calibration.predict(things.rgb)
    bound = np.hypot(prediction.de00_p90, calibration.metamerism_de00)
    return float(np.mean(delta_e00(prediction.lab, things.lab) <= bound))


def objects() -> None:
    def rows() -> Iterator[list[str]]:
        for device, sensor in sensors().items():
            row = [device]
            for name in ("vhrel_objects_170", "joensuu_natural_219"):
                things = capture(sensor, f"objects/{name}", 20)
                for model in ("network", "default"):
                    row.append(
                        cell([score(munsell_calibration(device, seed, model), things) for seed in SEEDS])
                    )
                covered = [unlike_coverage(munsell_calibration(device, seed), things) for seed in SEEDS]
                row.append(f"{np.mean(covered):.0%}")
            foliage = things.take(np.array(["leaf" in name for name in things.ids]))
            for subject in ("general", "leaves"):
                row.append(
                    cell([score(munsell_calibration(device, seed), foliage, subject) for seed in SEEDS])
                )
            yield row

    header = [
        "Simulated device",
        "Vrhel, network",
        "default",
        "de00_p90_unlike",
        "Joensuu, network",
        "default",
        "de00_p90_unlike",
        "Its leaves, general",
        "leaf model",
    ]
    print_table("Other objects, 126 Munsell chips: ΔE00 (spectral RMS), coverage", header, rows())


def outliers() -> None:
    """Two chips swap references, and one is a tenth covered by white dust."""
    sources = {"Epson": epson(), "Munsell, led scanner": capture(sensors()["led scanner"], MUNSELL, 0)}
    rows = []
    for name, source in sources.items():
        for size in SIZES:
            found, spoilt, wrongly = np.zeros(2), np.zeros(2), 0
            for seed in range(20):
                chips = split(source, size, seed)[0]
                wrongly += len(screen(chips))
                darkest = 2 + int(np.argmin(chips.lab[2:, 0]))
                rgb = chips.rgb[[1, 0, *range(2, size)]]
                rgb[darkest] = np.sqrt(0.9 * rgb[darkest] ** 2 + 0.1 * 0.8)
                named = {chip.row for chip in screen(replace(chips, rgb=rgb))}
                found += len(named & {0, 1}), darkest in named
                spoilt += 2, 1
                wrongly += len(named - {0, 1, darkest})
            rows.append(
                [name, size, *(f"{share:.0%}" for share in found / spoilt), f"{wrongly / (40 * size):.2%}"]
            )
    print_table(
        "Finding bad chips, 20 sets each",
        ["Chips", "Count", "Swapped found", "Dusty found", "Good left out"],
        rows,
    )


def export() -> None:
    def rows() -> Iterator[list[str]]:
        linear = next(name for name in sensors() if "gamma 1.0" in name)
        cases = {
            "Epson, default": (fit_calibration(split(epson(), 126, 0)[0]), epson()),
            "Epson, network": (fit_calibration(split(epson(), 126, 0)[0], "network"), epson()),
            linear: (munsell_calibration(linear, 0), capture(sensors()[linear], MUNSELL, 1)),
        }
        for name, (calibration, chips) in cases.items():
            words, profile = (
                np.rint(chips.rgb * 65535).astype(np.uint16),
                lab_profile(calibration.to_lab(), name),
            )
            with TemporaryDirectory() as folder:
                Path(folder, "x.icc").write_bytes(profile)
                answers = profile_to_lab(words, profile), argyll_lookup(Path(folder, "x.icc"), chips.rgb)
            errors = (delta_e00(lab, calibration.predict(chips.rgb).lab) for lab in answers)
            yield [name, *(f"{each.mean():.3f} ({each.max():.2f})" for each in errors)]

    print_table(
        "Exported profile against predict: mean (worst) ΔE00",
        ["Calibration", "Little CMS", "ArgyllCMS"],
        rows(),
    )


def main() -> None:
    for section in chosen_sections(
        epson_pairs,
        peers,
        collections,
        two_scanners,
        other_whites,
        leaves,
        infrared,
        objects,
        outliers,
        export,
    ):
        section()


if __name__ == "__main__":
    main()
