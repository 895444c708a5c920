"""Running a chip session as a job, which asks the operator for each step."""

import shutil
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from acquisition import ScanSettings
from calibration.chips import split_names
from imaging import atomic_path
from imaging.tables import read_spectra
from leaflab.service.requests import SessionRequest, SessionRun, Upload
from leaflab.service.tasks.calibrations import add_calibration, describe_file
from leaflab.service.tasks.context import JobContext
from leaflab.service.tasks.file_names import errors_naming, input_paths
from leaflab.workflows.calibrate.glare import measure_glare
from leaflab.workflows.devices import is_simulated
from leaflab.workflows.session import MOST_FAILURES_IN_A_ROW, Session, open_session
from leaflab.workflows.session.journal import journal_folder
from leaflab.workspace import Sessions
from simulators.wire import Fault, Faults

_UNATTENDED = "unattended"
_LIFT_MM = 2.0
_DIMMED_LAMP = 0.95


def run(job: JobContext, request: SessionRun) -> None:
    sessions = Sessions(job.workspace)
    out = sessions.folder(request.session) / "session.cal"
    if "calibration" not in job.result:
        begun = SessionRequest.model_validate(sessions.get(request.session).request)
        if not out.exists():  # it exists if the service stopped just as the session ended
            faults = Faults() if is_simulated(begun.spectrometer) else None
            with (
                errors_naming({journal_folder(out): begun.name, out: begun.name}),
                _open(job, begun, out, faults) as session,
            ):
                _guide(job, session, faults)
        entry = describe_file(job.workspace, out, begun.name, "session")
        with job.workspace.transaction():
            job.save(calibration=add_calibration(job.workspace, entry))
            sessions.finish(request.session)
    shutil.rmtree(out.parent, ignore_errors=True)


def _open(
    job: JobContext, begun: SessionRequest, out: Path, faults: Faults | None
) -> AbstractContextManager[Session]:
    job.set_message("Opening the devices")
    tile, glare = (upload and _kept_input(job, upload, out.parent) for upload in (begun.tile, begun.glare))
    names = {
        path: upload.name for path, upload in ((tile, begun.tile), (glare, begun.glare)) if path and upload
    }
    simulated: dict[str, Any] = {"faults": faults} if faults else {}
    with errors_naming(names):
        return open_session(
            out,
            scanner=begun.imager.scanner,
            camera=begun.imager.camera,
            spectrometer=begun.spectrometer,
            chips=begun.chips,
            scan_settings=ScanSettings(dpi=begun.resolution),
            tile=read_spectra(tile) if tile else None,
            glare=measure_glare(glare) if glare else None,
            network=job.network,
            **simulated,
        )


def _kept_input(job: JobContext, upload: Upload, folder: Path) -> Path:
    """Copy an upload into the session's folder, because a paused session may outlive the upload cache."""
    kept = folder / upload.file
    if not kept.exists():
        with input_paths(job.workspace, upload) as (path,), atomic_path(kept) as partial:
            shutil.copyfile(path, partial)
    return kept


def _guide(job: JobContext, session: Session, faults: Faults | None) -> None:
    unattended, failures = False, 0
    while session.result is None:
        job.check_cancelled()
        _publish(job, session)
        step, operator = session.step, session.operator
        reply: dict[str, Any] = {"answer": _UNATTENDED}
        if not unattended:
            offer = {_UNATTENDED: "Let the simulator finish"} if operator else {}
            reply = job.ask(step.instruction, step.choices | offer)
        choice, names = reply["answer"], split_names(reply.get("text", ""))
        if operator and faults:
            simulated = operator.act(replace(step, pages=step.pages - 1) if choice == "redo" else step)
            choice, names = (
                simulated.choice if choice == _UNATTENDED else choice,
                names or list(simulated.names),
            )
            _simulate_mishap(session, faults, reply.get("mishap"))
        job.set_message("Working")
        session.answer(choice, names, job.progress)
        failures = failures + 1 if session.step.failed else 0
        unattended = reply["answer"] == _UNATTENDED and failures < MOST_FAILURES_IN_A_ROW


def _simulate_mishap(session: Session, faults: Faults, mishap: str | None) -> None:
    """Simulate a fault just before a reading."""
    assert session.operator
    operator, bench, chip = session.operator, session.operator.bench, session.step.chip
    if mishap == "unplugged":
        faults.inject(Fault.UNPLUG)
    elif mishap == "lamp_drift":
        dimmed = _DIMMED_LAMP * bench.spectrometer.white_counts_per_ms
        bench.spectrometer = replace(bench.spectrometer, white_counts_per_ms=dimmed)
    elif mishap == "lifted_probe" and chip:
        bench.place_probe(operator.true_chip(chip).spectrum, lift_mm=_LIFT_MM)
    elif mishap == "wrong_chip" and chip:
        page = session.journal.record.pages[chip.page - 1]
        other = max(page, key=lambda each: float(np.linalg.norm(np.subtract(each.rgb, chip.rgb))))
        bench.place_probe(operator.true_chip(other).spectrum)


def _publish(job: JobContext, session: Session) -> None:
    picture = session.picture()
    job.save(
        step=asdict(session.step),
        turn=job.result.get("turn", 0) + 1,
        simulated=session.operator is not None,
        picture=job.write("chips.jpg", picture) if picture else None,
        spectrum=next(reversed(session.journal.record.readings.values()), None),
    )
