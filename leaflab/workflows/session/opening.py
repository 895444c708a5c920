"""Putting a session together from its devices, its journal and its options."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import simulators
from acquisition import ScanSettings, recorded_controls
from calibration import MIN_CHIPS, check_model_name
from calibration.glare import Glare
from imaging import WAVELENGTHS, Image, InputError, Spectra
from leaflab.workflows.calibrate import Calibrated, calibrate, check_calibration_output
from leaflab.workflows.devices import is_simulated, open_camera, open_scanner, open_spectrometer
from leaflab.workflows.session.journal import Record, Setup, open_journal, settings_so_far
from leaflab.workflows.session.operator import SimulatedOperator
from leaflab.workflows.session.references import References
from leaflab.workflows.session.session import Capture, Session
from simulators import Bench, Scene

DEFAULT_CHIPS = 126


@contextmanager
def open_session(
    out: Path,
    *,
    spectrometer: str,
    scanner: str | None = None,
    camera: str | None = None,
    model: str = "default",
    chips: int = DEFAULT_CHIPS,
    glare: Glare | None = None,
    tile: Spectra | None = None,
    scan_settings: ScanSettings | None = None,
    controls: Mapping[str, int] | None = None,
    flat_field: Image | None = None,
    bench: Bench | None = None,
    pages: Sequence[Scene] | None = None,
    network: bool = False,
    **device_options: Any,
) -> Iterator[Session]:
    """Start or resume the session that makes the calibration `out`.

    `bench` and `pages` are for simulated devices. `device_options` go to each device as it is opened.
    """
    check_model_name(model)
    if chips < MIN_CHIPS:
        raise InputError(f"A calibration needs at least {MIN_CHIPS} chips, not {chips}.", options=["chips"])
    if camera and glare:
        raise InputError("Glare is corrected for scanners only. Leave out the glare scan.", options=["glare"])
    _check_one_device(scanner, camera)
    if is_simulated(scanner or camera) != is_simulated(spectrometer):
        raise InputError("Simulated and real devices cannot be mixed. Use sim for both, or for neither.")
    check_calibration_output(out)

    operator = None
    if is_simulated(spectrometer):
        bench = bench or Bench()
        operator = SimulatedOperator(bench, uses_camera=bool(camera), pages=pages)
        tile = tile or Spectra(
            ("simulated",), WAVELENGTHS, simulators.to_reported(simulators.WHITE_TILE[None])
        )
    if tile and len(tile) != 1:
        raise InputError(f"The white tile's table must hold one spectrum, not {len(tile)}.")
    tile = tile and tile.resample()

    def clock() -> float:
        # The time of day, because a lamp goes on drifting while a laptop sleeps.
        return operator.bench.now if operator else time.time()

    def finish(record: Record) -> Calibrated:
        device = record.setup.device
        return calibrate(
            record.measured(), out, model=model, device=device, settings=record.settings, glare=glare
        )

    controls = recorded_controls(settings_so_far(out)) | dict(controls or {})
    with ExitStack() as stack:
        identity, capture = stack.enter_context(
            open_capture(
                scanner, camera, bench, scan_settings, controls, flat_field, network=network, **device_options
            )
        )
        probe = stack.enter_context(open_spectrometer(spectrometer, bench, **device_options))
        reflectance = tile.values[0].tolist() if tile else None
        setup = Setup(device=identity, spectrometer=probe.identity, glare=glare, tile=reflectance)
        yield Session(
            journal=stack.enter_context(open_journal(out, setup)),
            capture=capture,
            spectrometer=probe,
            references=References(probe, tile, clock),
            target=chips,
            finish=finish,
            operator=operator,
            dpi=(scan_settings or ScanSettings()).dpi if scanner else None,
        )


@contextmanager
def open_capture(
    scanner: str | None,
    camera: str | None,
    bench: Bench | None = None,
    scan_settings: ScanSettings | None = None,
    controls: Mapping[str, int] | None = None,
    flat_field: Image | None = None,
    *,
    network: bool = False,
    **device_options: Any,
) -> Iterator[tuple[str, Capture]]:
    """The identity of a scanner or a camera, and a way to take a picture with it."""
    _check_one_device(scanner, camera)
    if camera:
        with open_camera(camera, bench, controls=controls, **device_options) as opened_camera:
            if flat_field:
                opened_camera.take_flat_field(flat_field)
            yield opened_camera.identity, lambda _: opened_camera.capture()
    elif scanner:
        if flat_field:
            raise InputError(
                "A flat field is for a camera. A scanner corrects uneven light itself, so leave it out."
            )
        with open_scanner(scanner, bench, network=network, **device_options) as opened:
            yield (
                opened.identity,
                lambda report: opened.scan(scan_settings or ScanSettings(), progress=report),
            )


def _check_one_device(scanner: str | None, camera: str | None) -> None:
    if bool(scanner) == bool(camera):
        raise InputError(
            "Name either a scanner or a camera. `leaflab devices` lists them.", options=["scanner", "camera"]
        )
