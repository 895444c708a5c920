"""Sessions and uncalibrated scans on each simulated model, and how linear scans are read and outlined."""

import tempfile
from collections import Counter
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

import simulators
from acquisition import ScanSettings
from benchmarks.common import DATA, chosen_sections, print_table
from imaging import Image, delta_e00, read_image, srgb_to_linear, to_unit, with_tone_curve, write_image
from imaging.files.profiles import gamma_profile
from leaflab.workflows.devices import open_scanner
from leaflab.workflows.measure import MeasureSettings, measure_sheet
from leaflab.workflows.practice.demo import pair_with_truth
from leaflab.workflows.session import open_session, run_unattended

SCAN = ScanSettings(dpi=150)
SPECIES = ("elliptic", "serrate", "lanceolate", "round", "lobed", "palmate")
COLLECTIONS = ("swedish", "studies/bitten", "flavia_colour", "studies/coffee", "studies/herbarium")
PICTURES_A_COLLECTION = 60
OUTLINED_COLLECTIONS, OUTLINED_A_COLLECTION = ("swedish", "flavia_colour", "studies/coffee"), 10


def model_row(scanner: str, spectrometer: str, folder: Path) -> list[str]:
    """A 126-chip session, then a sheet of green leaves and one of any colour, through a saved file."""
    bench = simulators.Bench()
    devices = {"scanner": scanner, "spectrometer": spectrometer, "bench": bench, "scan_settings": SCAN}
    with open_session(folder / "model.cal", **devices) as session:
        calibration = run_unattended(session).calibration
        unread = session.operator.true_chips(session.journal.record.unread())
    truth, calibrated, plain, areas, flags = [], [], [], [], set()
    with open_scanner(scanner, bench) as opened:
        for kind in ("green", "any"):
            bench.glass = simulators.leaf_sheet(SPECIES, kind=kind, seed=1)
            write_image(folder / "sheet.tif", opened.scan(SCAN))
            image = read_image(folder / "sheet.tif")
            for found, settings in ((calibrated, MeasureSettings(calibration=calibration)), (plain, None)):
                pairs = pair_with_truth(measure_sheet(image, settings), bench.glass)
                pairs.sort(key=lambda pair: tuple(pair[1].centre_mm))
                found += [[leaf.row[axis] for axis in "Lab"] for leaf, _ in pairs]
            truth += [true.lab for _, true in pairs]
            areas += [abs(leaf.row["area_mm2"] / true.area_mm2 - 1) for leaf, true in pairs]
            flags |= {leaf.row["flags"] for leaf, _ in pairs if leaf.row["flags"]}
    truth, calibrated, plain = map(np.array, (truth, calibrated, plain))
    return [
        f"`{scanner}`",
        f"`{spectrometer}`",
        f"{image.origin.settings['resolution']}, {image.origin.settings['depth']}",
        f"{delta_e00(calibration.predict(unread.rgb).lab, unread.lab).mean():.2f}",
        f"{delta_e00(calibrated, truth).mean():.2f}",
        f"{delta_e00(plain, truth).mean():.1f}",
        *(f"{gaps.max():.1f}" for gaps in np.split(np.abs(plain - calibrated)[:, 0], [len(SPECIES)])),
        f"{len(areas)}, {max(areas):.2%}",
        " ".join(sorted(flags)),
    ]


def models() -> None:
    scanners, spectrometers = (
        ["sim", *(f"sim:{name}" for name in simulators.model_names(kind))]
        for kind in ("scanner", "spectrometer")
    )
    header = ["Scanner", "Spectrometer", "dpi, bits", "Unread chips", "Leaves", "Leaves, uncalibrated"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "Mean ΔE00 against the simulator's truth",
            [*header, "L* gap, green", "L* gap, any", "Leaves found, worst area", "Flags"],
            (model_row(*pair, Path(folder)) for pair in zip(scanners, cycle(spectrometers))),
        )


def pictures(collection: str, about: int) -> list[Path]:
    files = sorted((DATA / "leaves" / collection).rglob("*.jpg"))
    return files[:: max(1, len(files) // about)]


def tone_curves() -> None:
    """Real 8-bit pictures as untagged 16-bit files: made linear, and as they are with a little noise."""
    rng, rows = np.random.default_rng(0), []
    for collection in COLLECTIONS:
        tallies = {"linear": Counter(), "encoded": Counter()}
        for path in pictures(collection, PICTURES_A_COLLECTION):
            encoded = to_unit(read_image(path).pixels[::2, ::2])
            encoded = np.clip(encoded + rng.uniform(-0.002, 0.002, encoded.shape), 0, 1)
            for kind, values in (("linear", srgb_to_linear(encoded)), ("encoded", encoded)):
                tallies[kind][with_tone_curve(Image(values.astype(np.float32))).origin.colour_doubt] += 1
        outcomes = ("assumed_linear", "tone_curve_unknown", None)
        rows += [[collection, kind, *(tally[key] for key in outcomes)] for kind, tally in tallies.items()]
    header = ["Collection", "Truth", "Read as linear, flagged", "Read as sRGB, flagged", "Read as sRGB"]
    print_table("Untagged 16-bit pictures", header, rows)


def linear_outlines() -> None:
    """Real 8-bit pictures made linear at 16 bits, against the leaves found in the originals."""

    def areas(image: Image) -> list[float]:
        return [leaf.row["area_px"] for leaf in measure_sheet(image).leaves]

    rows = []
    for collection in OUTLINED_COLLECTIONS:
        found = {"Tagged": [], "Untagged": []}
        for path in pictures(collection, OUTLINED_A_COLLECTION):
            original = Image(read_image(path).pixels)
            linear = Image(np.rint(65535 * srgb_to_linear(to_unit(original.pixels))).astype(np.uint16))
            expected = areas(original)
            found["Tagged"].append((expected, areas(replace(linear, icc_profile=gamma_profile(1.0)))))
            found["Untagged"].append((expected, areas(with_tone_curve(linear))))
        for kind, pairs in found.items():
            same = sum(len(before) == len(after) for before, after in pairs)
            changes = [abs(sum(after) / sum(before) - 1) for before, after in pairs if before]
            counts = f"{same} of {len(pairs)}"
            rows.append([collection, kind, counts, f"{np.median(changes):.2%}", f"{max(changes):.2%}"])
    header = ["Collection", "Tone curve", "Same number of leaves", "Median change in area", "Largest"]
    print_table("Linear copies of real pictures", header, rows)


if __name__ == "__main__":
    for section in chosen_sections(models, *([tone_curves, linear_outlines] if DATA.is_dir() else [])):
        section()
