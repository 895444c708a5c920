"""Building simulated devices from a model file."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from imaging import InputError
from simulators.backend import Backend, Option, glass_options
from simulators.camera import CAMERA, CameraModel
from simulators.scanner import SCANNERS, ScannerModel
from simulators.sensor import Lamp, Sensor
from simulators.spectrometer import USB4000, SpectrometerModel
from simulators.usb_models import USB_MODELS

if TYPE_CHECKING:
    from simulators.models.schema import ModelFile, OptionEntry

Kind = Literal["scanner", "spectrometer", "camera"]
Entry = TypeVar("Entry")

_FOLDER = Path(__file__).parent
# The range of brightness that a device check measures, for each unit of a model's `unevenness`.
_SCANNER_RANGE_FACTOR, _CAMERA_RANGE_FACTOR = 1.3, 0.7
_UNITS = {"resolution": "dpi", "x_resolution": "dpi", "y_resolution": "dpi", "depth": "bit"}


def model_names(kind: Kind) -> dict[str, str]:
    """The make and model of each simulated model that comes with leaflab, by its name."""
    files = {path.stem: json.loads(path.read_bytes()) for path in sorted(_FOLDER.glob("*.json"))}
    return {name: content[kind]["model"] for name, content in files.items() if kind in content}


def scanner_model(name: str) -> ScannerModel:
    """`name` is one of `model_names`, or the path of a model file."""
    entry = _present(_read(name, "scanner").scanner, name, "scanner")
    optics = SCANNERS[entry.optics]
    options = {key: _option(key, option) for key, option in entry.options.items()}
    return replace(
        optics,
        name=_simulated(entry.model),
        # SANE's gamma tables are plain power laws.
        sensor=replace(_with_noise(optics.sensor, entry.noise), toe=0),
        lamp=_with_deficit(optics.lamp, entry.cold_deficit),
        unevenness=optics.unevenness
        if entry.unevenness is None
        else entry.unevenness / _SCANNER_RANGE_FACTOR,
        backend=Backend(
            name=entry.backend, options=options | glass_options(*entry.glass_mm), quirks=entry.quirks
        ),
    )


def spectrometer_model(name: str) -> SpectrometerModel:
    """Load a model by name or path. If its protocol is not emulated, a similar model's is used."""
    entry = _present(_read(name, "spectrometer").spectrometer, name, "spectrometer")
    usb = USB_MODELS.get(entry.model) or USB_MODELS["USB4000" if entry.has_dark_pixels else "SR4"]
    first, last = entry.wavelengths_nm
    full, gain = usb.saturation, usb.saturation / USB4000.saturation
    noise = USB4000.read_noise * gain
    return replace(
        USB4000,
        model=usb.name,
        serial=f"{usb.name}-SIM",
        pixels=usb.pixels,
        dark_pixels=usb.dark_pixels,
        saturation=full,
        wavelength_coefficients=(first, (last - first) / (usb.pixels - 1), 0.0, 0.0),
        nonlinearity_coefficients=tuple(term / full**power for power, term in enumerate(entry.nonlinearity)),
        offset=entry.offset * full,
        dark_counts_per_ms=USB4000.dark_counts_per_ms * gain,
        white_counts_per_ms=USB4000.white_counts_per_ms * gain,
        read_noise=noise,
        counts_per_electron=USB4000.counts_per_electron * gain
        if entry.noise is None
        else entry.noise**2 * full,
        lamp=_with_deficit(USB4000.lamp, entry.cold_deficit),
    )


def camera_model(name: str) -> CameraModel:
    entry = _present(_read(name, "camera").camera, name, "camera")
    sensor = _with_noise(CAMERA.sensor, entry.noise)
    return CameraModel(
        name=_simulated(entry.model),
        sensor=replace(sensor, gamma=entry.gamma or sensor.gamma),
        unevenness=CAMERA.unevenness
        if entry.unevenness is None
        else min(entry.unevenness / _CAMERA_RANGE_FACTOR, 1),
    )


def _read(name: str, kind: Kind) -> "ModelFile":
    from pydantic import ValidationError

    from simulators.models.schema import MODEL_FILE_VERSION, ModelFile

    shipped = model_names(kind)
    path = _FOLDER / f"{name.lower()}.json" if name.lower() in shipped else Path(name)
    if not path.is_file():
        choices = f"Choose from {', '.join(shipped)}, or give" if shipped else "Give"
        raise InputError(
            f"There is no simulated {kind} '{name}'. {choices} the file that a device check wrote."
        )
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and isinstance(version := content.get("leaflab_device_model"), int):
            if version > MODEL_FILE_VERSION:
                raise InputError(f"A newer leaflab wrote {path}. Upgrade to use it.")
            return ModelFile.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}."
        ) from None
    except (json.JSONDecodeError, UnicodeDecodeError):
        pass
    raise InputError(f"{path} is not a device model. A device check writes those.")


def _present(entry: Entry | None, name: str, kind: Kind) -> Entry:
    if entry is None:
        raise InputError(f"{name} describes no {kind}.")
    return entry


def _option(name: str, entry: "OptionEntry") -> Option:
    constraint = entry.choices or entry.range
    return Option(
        entry.default, constraint, _UNITS.get(name, "none"), entry.active_when, entry.also_sets, entry.resets
    )


def _simulated(model: str) -> str:
    """Prefix the name, so that a calibration made on the simulator is never accepted for the real device."""
    return model if model.startswith("Simulated") else f"Simulated {model}"


def _with_noise(sensor: Sensor, noise: float | None) -> Sensor:
    return sensor if noise is None else replace(sensor, shot_noise=noise)


def _with_deficit(lamp: Lamp, cold_deficit: float | None) -> Lamp:
    return lamp if cold_deficit is None else replace(lamp, cold_deficit=cold_deficit)
