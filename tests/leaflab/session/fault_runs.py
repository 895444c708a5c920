"""Short sessions over the wire simulators, with device faults, a careless operator and kills."""

import multiprocessing
import os
import signal
import time
from collections import Counter
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import psutil

import simulators
from acquisition import ScanSettings
from calibration import load_calibration
from imaging import delta_e00, spectra_to_lab
from leaflab.workflows.session import Session, open_session
from leaflab.workflows.session.journal import journal_folder, read_record
from simulators.wire import Fault, Faults

FAILURES = ("hangs", "crashes", "wrong readings kept", "readings lost", "processes left")
# Their counts have no common factor, so every pair is met.
SCANNERS, SPECTROMETERS = (
    ["sim", *(f"sim:{name}" for name in simulators.model_names(kind))] for kind in ("scanner", "spectrometer")
)
CHIPS = 20
WRONG_DE00 = 1.5
_SILENCE_S, _EXIT_S = 90, 15
_FAULT_RATE, _SLIP_RATE = 0.07, 0.07

Readings = dict[str, list[float]]


def run_with_faults(seed: int, folder: Path) -> Counter[str]:
    """Count what was done to one session, and any of `FAILURES` that came of it."""
    rng = np.random.default_rng(seed)
    out = folder / f"{seed}.cal"
    tally: Counter[str] = Counter()
    saved: Readings = {}
    truth: Readings = {}
    for life, is_doomed in enumerate([True] * rng.integers(1, 3) + [False]):
        steps_to_kill = int(rng.integers(1, 20)) if is_doomed else None
        saved = _one_life(out, seed, life, steps_to_kill, rng, tally, truth) | saved
        if out.exists():
            chips = load_calibration(out).chips
            on_disk = dict(zip(chips.ids, chips.spectra.values.tolist(), strict=True))
        else:
            on_disk = read_record(journal_folder(out)).readings if saved else {}
        tally["readings lost"] += sum(on_disk.get(id) != values for id, values in saved.items())
        if out.exists():
            tally["wrong readings kept"] += sum(
                not _is_right(values, truth[id]) for id, values in on_disk.items()
            )
            tally["sessions finished"] += 1
            break
    return tally


def _one_life(
    out: Path,
    seed: int,
    life: int,
    steps_to_kill: int | None,
    rng: np.random.Generator,
    tally: Counter[str],
    truth: Readings,
) -> Readings:
    """Run the session in a process of its own. Return the right readings that it acknowledged.

    `truth` gains the Lab of each chip that the session finds.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "leaflab.workflows.session.opening"])
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=_operate, args=(out, seed, life, writer))
    process.start()
    writer.close()
    acknowledged: Readings = {}
    steps, expected_exits = 0, {0}
    with reader, suppress(EOFError):
        while reader.poll(_SILENCE_S):
            events, readings, chips = reader.recv()
            truth |= chips
            tally.update(events)
            acknowledged = {
                id: values for id, values in readings.items() if _is_right(values, truth[id])
            } | acknowledged
            steps += 1
            if steps == steps_to_kill:
                time.sleep(rng.uniform(0, 0.06))
                expected_exits.add(_kill(process.pid, rng, tally))
    process.join(_EXIT_S)
    if process.exitcode is None:
        tally["hangs"] += 1
        process.kill()
        process.join()
    elif process.exitcode not in expected_exits:
        tally["crashes"] += 1
    _, left = psutil.wait_procs(_started_by(process.pid), timeout=_EXIT_S)
    for stray in filter(is_alive, left):
        tally["processes left"] += 1
        stray.kill()
    return acknowledged


def _kill(pid: int, rng: np.random.Generator, tally: Counter[str]) -> int:
    """End the session or one of its device processes. Return the exit code that this may give."""
    how = str(rng.choice(["SIGKILL", "SIGKILL", "Ctrl-C", "device process killed"]))
    tally[how] += 1
    with suppress(ProcessLookupError, psutil.NoSuchProcess):
        if how == "SIGKILL":
            os.kill(pid, signal.SIGKILL)
            return -signal.SIGKILL
        if how == "Ctrl-C":
            os.killpg(pid, signal.SIGINT)
        elif devices := psutil.Process(pid).children():
            devices[rng.integers(len(devices))].kill()
    return 0


def _operate(out: Path, seed: int, life: int, report: Connection) -> None:
    os.setpgid(0, 0)
    os.environ["LEAFLAB_FAULT_RUN"] = str(os.getpid())  # inherited, so that orphans can be recognised
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rng, faults = np.random.default_rng([seed, life]), Faults()
    names = [name for page in simulators.atlas(seed=seed) for name in page]
    with (
        suppress(KeyboardInterrupt),
        open_session(
            out,
            scanner=SCANNERS[seed % len(SCANNERS)],
            spectrometer=SPECTROMETERS[seed % len(SPECTROMETERS)],
            chips=CHIPS,
            scan_settings=ScanSettings(dpi=75),
            bench=simulators.Bench(seed=3 * seed + life),
            pages=[simulators.chip_page(names[1::6]).turned(2).with_dust(30, seed)],
            route="wire",
            faults=faults,
            deadline_s=1.5,
        ) as session,
    ):
        report.send(([], {}, _true_labs(session)))  # a resumed session may finish at once
        while session.result is None:
            answer = session.operator.act(session.step)
            events = _interfere(session, faults, rng)
            session.answer(answer.choice, answer.names)
            report.send((events, session.journal.record.readings, _true_labs(session)))


def _interfere(session: Session, faults: Faults, rng: np.random.Generator) -> list[str]:
    step, operator = session.step, session.operator
    if rng.random() < (0.3 if step.kind == "page" and not step.pages else _FAULT_RATE):
        faults.inject(rng.choice(list(Fault)))
        return ["device faults"]
    if step.kind == "white" and rng.random() < _SLIP_RATE:
        operator.bench.place_probe(simulators.WHITE_TILE, lift_mm=rng.uniform(1, 3))
        return ["lifted probes"]
    if step.chip is None or rng.random() > _SLIP_RATE:
        return []
    right = operator.true_chip(step.chip).spectrum
    if rng.random() < 0.5:
        operator.bench.place_probe(right, lift_mm=rng.uniform(2, 5))
        return ["lifted probes"]
    others = np.array([chip.spectrum for chip in operator.pages[0].chips])
    differences = delta_e00(simulators.true_lab(others), simulators.true_lab(right))
    operator.bench.place_probe(rng.choice(others[differences >= 5]))
    return ["wrong chips"]


def _true_labs(session: Session) -> Readings:
    chips = session.journal.record.chips()
    return {
        id: simulators.true_lab(session.operator.true_chip(chip).spectrum).tolist()
        for id, chip in chips.items()
    }


def _is_right(values: list[float], true_lab: list[float]) -> bool:
    return bool(delta_e00(spectra_to_lab(np.array(values)), np.array(true_lab)) < WRONG_DE00)


def _started_by(pid: int) -> list[psutil.Process]:
    return [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("LEAFLAB_FAULT_RUN") == str(pid)
    ]


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
