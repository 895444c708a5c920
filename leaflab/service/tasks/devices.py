"""Jobs that use one device."""

import time
from contextlib import suppress
from itertools import count

import simulators
from acquisition import ScanSettings, recorded_controls, resolution_note
from imaging import encode_preview, to_uint8, write_image
from leaflab.service.requests import CaptureRequest, Device
from leaflab.service.tasks.context import JobContext
from leaflab.service.tasks.intake import describe_sheet, record_sheets
from leaflab.service.tasks.stored import calibration_of
from leaflab.workflows.devices import is_simulated, open_camera, open_scanner, open_spectrometer
from leaflab.workflows.session import open_capture
from leaflab.workspace import CalibrationEntry, Capture, Workspace, in_use

_OPENERS = {"scanner": open_scanner, "camera": open_camera, "spectrometer": open_spectrometer}
_PREVIEW_S = 120
_FRAME_PAUSE_S = 0.15
_FRAME_SIDE = 1000


def check(job: JobContext, request: Device) -> None:
    options = {"network": job.network} if request.kind == "scanner" else {}
    with _OPENERS[request.kind](request.name, **options) as device:  # type: ignore[operator]
        job.save(identity=device.identity)


def capture(job: JobContext, request: CaptureRequest) -> None:
    if "capture" in job.result:
        return
    workspace, is_scan = job.workspace, request.kind == "scanner"
    job.set_message("Scanning" if is_scan else "Taking the photo")
    settings = ScanSettings(dpi=request.resolution)
    bench, controls = _bench(job, request), _calibrated_controls(workspace, request)
    opening = open_capture(request.scanner, request.camera, bench, settings, controls, network=job.network)
    with opening as (_, take):
        image = take(job.progress)
    name = f"{'scan' if is_scan else 'photo'}-{time.strftime('%Y%m%d-%H%M%S')}.tif"
    with workspace.files.draft(name) as draft:
        write_image(draft, image)
        file = workspace.files.store(draft)
    sheet = describe_sheet(image, name, request)
    with workspace.transaction():
        taken = record_sheets(workspace, file, [sheet], request, restores=True)
        notes = [*taken.notes, resolution_note(request.resolution, image) if is_scan else ""]
        job.save(capture=taken.captures[0], measuring=taken.job.id, notes=list(filter(None, notes)))


def preview(job: JobContext, request: Device) -> None:
    deadline = time.monotonic() + _PREVIEW_S
    with open_camera(request.name, _bench(job, request)) as camera:
        for frame in count(1):
            pixels = camera.capture(frames=1).pixels
            with suppress(PermissionError):  # Windows cannot replace the last frame while it is being sent
                job.write("frame.jpg", encode_preview(to_uint8(pixels), _FRAME_SIDE))
            job.save(frame=frame)
            job.check_cancelled()
            if job.is_blocking_another() or time.monotonic() > deadline:
                return
            time.sleep(_FRAME_PAUSE_S)


def _calibrated_controls(workspace: Workspace, request: CaptureRequest) -> dict[str, int]:
    """The camera controls of the calibration. Automatic exposure would differ for each sheet."""
    if request.camera is None or is_simulated(request.camera) or request.calibration == "none":
        return {}
    chosen: str | None = request.calibration
    if chosen in ("auto", "keep"):
        with open_camera(request.name) as camera:
            chosen = in_use(workspace, CalibrationEntry, camera.identity)
    return recorded_controls(calibration_of(workspace, chosen).settings) if chosen else {}


def _bench(job: JobContext, device: Device) -> "simulators.Bench | None":
    """A simulated device sees a new sheet of leaves after each capture."""
    if not is_simulated(device.name):
        return None
    seed = job.workspace.count(Capture)
    bench = simulators.Bench(seed=seed)
    bench.glass = bench.stage = simulators.leaf_sheet(seed=seed)
    return bench
