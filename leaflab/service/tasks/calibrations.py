"""Making, importing and verifying calibrations."""

import hashlib
import shutil
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from acquisition import ScanSettings
from calibration import load_calibration
from calibration.chips import split_names
from imaging import atomic_path
from imaging.tables import read_spectra
from leaflab.service.requests import ChartRequest, SessionRequest, VerifyRequest
from leaflab.service.tasks.context import JobContext, known_as, uploaded
from leaflab.service.tasks.stored import calibration_of
from leaflab.workflows.calibrate.chart import calibrate_chart, parse_corners
from leaflab.workflows.calibrate.glare import measure_glare
from leaflab.workflows.calibrate.report import calibration_report
from leaflab.workflows.session import MOST_FAILURES_IN_A_ROW, Session, open_session
from leaflab.workflows.verify import capture_page, verify_calibration
from leaflab.workspace import CalibrationEntry, Verification, Workspace

_UNATTENDED = "unattended"


def admit(workspace: Workspace, draft: Path, name: str) -> str:
    with known_as({draft: name}):
        return workspace.add(_stored(workspace, draft, Path(name).stem, "file"))


def _stored(
    workspace: Workspace,
    path: Path,
    name: str,
    source: Literal["session", "chart", "file"],
    picture: Path | None = None,
) -> CalibrationEntry:
    def keep_copy(original: Path) -> str:
        with workspace.files.draft(original.name) as draft:
            return workspace.files.keep(shutil.copyfile(original, draft))

    calibration = load_calibration(path)
    return CalibrationEntry(
        name=name.strip() or "Calibration",
        file=keep_copy(path),
        source=source,
        device=calibration.device,
        settings=dict(calibration.settings),
        chips=len(calibration.used),
        mean_de00=float(calibration.validation.mean),
        spectral=calibration.has_spectra,
        picture=keep_copy(picture) if picture else None,
    )


def _record(job: JobContext, entry: CalibrationEntry) -> None:
    with job.workspace.transaction():
        job.save(calibration=job.workspace.add(entry))


def from_chart(job: JobContext, request: ChartRequest) -> None:
    if "calibration" in job.result:
        return
    job.say("Reading the chart")
    out, picture = job.folder / "chart.cal", job.folder / "chart.cal.png"
    uploads = uploaded(job.workspace, request.image, request.reference, request.glare)
    try:
        with known_as({picture: "The picture"}), uploads as (image, reference, glare):
            corners = parse_corners(request.corners) if request.corners else None
            made = calibrate_chart(image, reference, out, corners=corners, glare_path=glare, dpi=request.dpi)
    finally:
        if picture.exists():
            job.save(picture=job.write("sampling.png", picture.read_bytes()))
    # The rest of the summary is in the report, or names files that the operator never sees.
    job.save(notes=[line for line in made.summary[1:] if line not in made.calibrated.summary])
    _record(job, _stored(job.workspace, out, Path(request.image.name).stem, "chart", picture))


def session(job: JobContext, request: SessionRequest) -> None:
    identity = request.model_dump_json(include={"name", "imager", "spectrometer", "resolution"})
    out = job.workspace.sessions / hashlib.sha256(identity.encode()).hexdigest()[:16] / "session.cal"
    if "calibration" not in job.result:
        if not out.exists():  # else the service stopped just as the session ended
            with _open(job, request, out) as opened:
                _guide(job, opened)
        _record(job, _stored(job.workspace, out, request.name, "session"))
    shutil.rmtree(out.parent, ignore_errors=True)


def _open(job: JobContext, request: SessionRequest, out: Path) -> AbstractContextManager[Session]:
    job.say("Opening the devices")
    with uploaded(job.workspace, request.tile, request.glare) as (tile, glare):
        return open_session(
            out,
            scanner=request.imager.scanner,
            camera=request.imager.camera,
            spectrometer=request.spectrometer,
            chips=request.chips,
            scan_settings=ScanSettings(dpi=request.resolution),
            tile=tile and read_spectra(tile),
            glare=glare and measure_glare(glare),
        )


def _guide(job: JobContext, session: Session) -> None:
    unattended, failures = False, 0
    while session.result is None:
        job.check_cancelled()
        _publish(job, session)
        step, operator = session.step, session.operator
        choice, names = _UNATTENDED, ""
        if not unattended:
            offer = {_UNATTENDED: "Let the simulator finish"} if operator else {}
            choice, names = job.ask(step.instruction, step.choices | offer)
        simulated = operator.act(step) if operator else None
        job.say("Working")
        if simulated and choice == _UNATTENDED:
            session.answer(simulated.choice, simulated.names, job.progress)
        else:
            session.answer(choice, split_names(names) or (simulated.names if simulated else ()), job.progress)
        failures = failures + 1 if session.step.failed else 0
        unattended = choice == _UNATTENDED and failures < MOST_FAILURES_IN_A_ROW


def _publish(job: JobContext, session: Session) -> None:
    picture = session.picture()
    job.save(
        step=asdict(session.step),
        turn=job.result.get("turn", 0) + 1,
        picture=job.write("chips.jpg", picture) if picture else None,
        spectrum=next(reversed(session.journal.record.readings.values()), None),
    )


def verify(job: JobContext, request: VerifyRequest) -> None:
    if "holds" in job.result:
        return
    job.say("Capturing the chips")
    calibration = calibration_of(job.workspace, request.calibration)
    image = capture_page(calibration, scanner=request.scanner, camera=request.camera, progress=job.progress)
    verdict = verify_calibration(calibration, image)
    with job.workspace.transaction():
        job.workspace.add(
            Verification(calibration=request.calibration, holds=verdict.holds, summary=verdict.summary)
        )
        job.save(holds=verdict.holds, summary=verdict.summary)


def report(workspace: Workspace, calibration_id: str) -> Path:
    name = workspace.get(CalibrationEntry, calibration_id).entry.name
    path = workspace.cache / "pictures" / f"{calibration_id}.html"
    if not path.exists():
        with atomic_path(path) as partial:
            partial.write_text(
                calibration_report(calibration_of(workspace, calibration_id), name), encoding="utf-8"
            )
    return path
