"""The guided session against the simulators' truth. `--runs 200` makes the fault-and-kill runs."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import simulators
from acquisition import ScanSettings
from benchmarks.common import DATA, print_table
from calibration import Calibration, Chips, fit_calibration
from calibration.chips import fit_response
from imaging import delta_e00
from imaging.tables import read_pairs, read_spectra
from leaflab.workflows.session import open_session, run_unattended
from simulators import Bench, Scene
from tests.leaflab.session.fault_runs import FAILURES, run_with_faults

LEAST_SWAP_DE00 = 5
SWAP_RATE = 0.25
SWAP_SESSIONS = 4


def munsell_pages() -> list[Scene]:
    """Four pages of chips that have real, measured spectra."""
    munsell = read_spectra(DATA / "spectra/chips/munsell_matte_1269.csv")
    chosen = np.random.default_rng(0).permutation(len(munsell))[:320]
    spectra = simulators.to_fine(munsell.wavelengths, munsell.values[chosen]).reshape(4, 10, 8, -1)
    return [simulators.patch_chart(page, 12, 5, "white").on("white", 30).turned(2) for page in spectra]


def mean_error(calibration: Calibration, chips: Chips) -> float:
    return float(delta_e00(calibration.predict(chips.rgb).lab, chips.lab).mean())


def accuracy(out: Path, **options: Any) -> list[str]:
    """One session over the wire, scored on the chips that it left unread."""
    with open_session(out, spectrometer="sim", route="wire", **options) as session:
        calibration = run_unattended(session).calibration
        record = session.journal.record
        unread = session.operator.true_chips(record.unread())
    network = fit_calibration(calibration.chips, "network")
    errors = calibration.validation.mean, mean_error(calibration, unread), mean_error(network, unread)
    return [f"{len(calibration.used)}", f"{len(unread)}", *(f"{error:.2f}" for error in errors)]


def swaps(out: Path, scanner: simulators.ScannerModel, seed: int, closest: bool) -> Counter[str]:
    """A 126-chip session in which the probe often lands on another chip, from the very first."""
    rng, tally, let_through = np.random.default_rng(seed), Counter(), []
    options = {"bench": Bench(scanner, seed=seed), "scan_settings": ScanSettings(dpi=100), "route": "direct"}
    with open_session(out, scanner="sim", spectrometer="sim", **options) as session:
        operator = session.operator
        spectra = np.array([chip.spectrum for page in operator.pages for chip in page.chips])
        lab = simulators.true_lab(spectra)
        while session.result is None:
            chip, answer = session.step.chip, operator.act(session.step)
            is_swapped = chip is not None and rng.random() < SWAP_RATE
            if is_swapped:
                right = simulators.true_lab(operator.true_chip(chip).spectrum)
                operator.bench.place_probe(spectra[wrong_row(lab, right, rng, closest)])
            step = session.answer(answer.choice, answer.names)
            if chip is not None:
                kept = session.journal.record.readings.get(chip.id)
                tally.update({"swaps": is_swapped, "at once": is_swapped and not kept})
                tally.update({"right": not is_swapped, "refused": not is_swapped and step.failed})
                let_through += [kept] if is_swapped and kept else []
        final = session.result.calibration.used.spectra.values.tolist()
    tally["in the end"] = tally["swaps"] - sum(values in final for values in let_through)
    return tally


def wrong_row(lab: np.ndarray, right: np.ndarray, rng: np.random.Generator, closest: bool) -> int:
    differences = delta_e00(lab, right)
    rows = np.flatnonzero(differences >= LEAST_SWAP_DE00)
    return rows[differences[rows].argmin()] if closest else rng.choice(rows)


def swaps_on_real_pairs(known: int, closest: bool) -> Counter[str]:
    """The same check on a real scanner's RGB, after this many right readings."""
    folder = DATA / "spectra/paired"
    table = read_pairs(*(folder / f"epson_v850_inkjet_2871_{part}.csv" for part in ("rgb", "spectra")), 255)
    spectra, tally = table.spectra.resample().values, Counter()
    for seed in range(10, 15):
        rng = np.random.default_rng(seed)
        seen, tried = np.split(rng.permutation(len(table))[: known + 200], [known])
        response = fit_response(table.rgb[seen], spectra[seen])
        wrong = [wrong_row(table.lab, table.lab[row], rng, closest) for row in tried]
        tally.update(
            {"swaps": len(tried), "at once": response.doubts(table.rgb[tried], spectra[wrong]).sum()}
        )
        tally.update(
            {"right": len(tried), "refused": response.doubts(table.rgb[tried], spectra[tried]).sum()}
        )
    return tally


def swap_row(device: str, closest: bool, tally: Counter[str]) -> Sequence[object]:
    caught = [
        f"{tally[when] / tally['swaps']:.1%}" if when in tally else "" for when in ("at once", "in the end")
    ]
    return (
        device,
        "closest" if closest else "any",
        tally["swaps"],
        *caught,
        f"{tally['refused']} of {tally['right']}",
    )


def report_sessions(folder: Path) -> None:
    broadband = simulators.BROADBAND_SCANNER
    cases = {
        "LED scanner, approximate NCS": {"scanner": "sim"},
        "Broadband scanner, approximate NCS": {"scanner": "sim", "bench": Bench(broadband)},
        "Camera in uneven light, approximate NCS": {"camera": "sim"},
    }
    if DATA.is_dir():
        cases["LED scanner, measured Munsell spectra"] = {"scanner": "sim", "pages": munsell_pages()}
    print_table(
        "Sessions over the wire: mean ΔE00",
        ["Device and chips", "Used", "Unseen", "Cross-validated", "Unseen, default", "Unseen, network"],
        ([name, *accuracy(folder / "wire.cal", **options)] for name, options in cases.items()),
    )

    rows = []
    for closest in (False, True):
        for scanner in simulators.SCANNERS.values():
            tally = Counter()
            for seed in range(SWAP_SESSIONS):
                tally.update(swaps(folder / "swaps.cal", scanner, seed, closest))
            rows.append(swap_row(scanner.name, closest, tally))
        if DATA.is_dir():
            rows.append(
                swap_row("Real Epson V850, after 40 chips", closest, swaps_on_real_pairs(40, closest))
            )
    header = [
        "Device",
        "Wrong chip",
        "Swaps",
        "Caught at once",
        "Caught in the end",
        "Right readings refused",
    ]
    print_table(f"Swapped chips that differ by ΔE00 {LEAST_SWAP_DE00} or more", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=0, help="make only this many fault-and-kill runs")
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as name:
        if not runs:
            report_sessions(Path(name))
            return
        tally = Counter(dict.fromkeys(FAILURES, 0))
        for seed in range(runs):
            tally.update(run_with_faults(seed, Path(name)))
        print_table(f"{runs} runs with faults and kills", ["What", "Count"], tally.items())


if __name__ == "__main__":
    main()
