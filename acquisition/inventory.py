"""Listing the attached devices, and the problems that prevent their use."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from acquisition.errors import DeviceError
from acquisition.process.link import Link
from acquisition.scanner.config import sane_environment
from acquisition.scanner.driverless import known_scanners
from acquisition.scanner.library import PythonSane
from imaging import LeaflabError

Kind = Literal["scanner", "spectrometer", "camera"]

_DEADLINE_S = 30.0
_USB_DEVICES = Path("/sys/bus/usb/devices")
_DEVICE_NODES = Path("/dev")
_UDEV = Path("/lib/udev")


@dataclass(frozen=True)
class DeviceInfo:
    kind: Kind
    name: str
    """The name to open it by."""
    identity: str


@dataclass(frozen=True)
class Problem:
    kind: Kind
    message: str
    """What is wrong, and how to fix it."""


@dataclass(frozen=True)
class Inventory:
    devices: tuple[DeviceInfo, ...]
    problems: tuple[Problem, ...]


Findings = list[DeviceInfo | Problem]


def take_inventory(*, network: bool = False, usb_backend: Callable[[], Any] | None = None) -> Inventory:
    """List every kind of device. Only with `network` may SANE search the network for scanners."""
    with sane_environment(None, network=network) as environment, ThreadPoolExecutor() as pool:
        scanners = pool.submit(_search_in_child, "scanner", partial(_scanners, network), environment)
        spectrometers = pool.submit(
            _search_in_child, "spectrometer", partial(_spectrometers, usb_backend), {}
        )
        cameras = (
            _named_cameras() if sys.platform == "linux" else _search_in_child("camera", _probed_cameras, {})
        )
        findings = ([] if network else _driverless_scanners()) + _inaccessible_scanners() + cameras
        findings = scanners.result() + spectrometers.result() + findings
    return Inventory(
        tuple(found for found in findings if isinstance(found, DeviceInfo)),
        tuple(found for found in findings if isinstance(found, Problem)),
    )


class _SearchPort:
    def __init__(self, *_: object, search: Callable[[], Findings]) -> None:
        self.description = search()


def _search_in_child(kind: Kind, search: Callable[[], Findings], environment: dict[str, str]) -> Findings:
    """Run a search in a child process, since probing devices can hang."""
    open_port = partial(_SearchPort, search=search)
    try:
        with Link(kind, open_port, deadline_s=_DEADLINE_S, environment=environment) as link:
            return link.description
    except LeaflabError as error:
        return [Problem(kind, str(error))]


def _scanners(network: bool) -> Findings:
    return [DeviceInfo("scanner", *device) for device in PythonSane().devices(not network).items()]


def _driverless_scanners() -> Findings:
    return [DeviceInfo("scanner", *device) for device in known_scanners().items()]


def _spectrometers(usb_backend: Callable[[], Any] | None) -> Findings:
    from acquisition.spectrometer.port import find_spectrometers

    findings: Findings = []
    for attached in find_spectrometers(usb_backend() if usb_backend else None):
        try:
            with ExitStack() as cleanup:
                device = attached.open(cleanup)
                findings.append(
                    DeviceInfo("spectrometer", device.serial_number, f"Ocean Optics {device.model}")
                )
        except DeviceError as error:
            findings.append(Problem("spectrometer", str(error)))
    return findings


def _probed_cameras() -> Findings:
    from acquisition.camera.port import probe_cameras

    return [DeviceInfo("camera", str(index), name) for index, name in probe_cameras().items()]


def _named_cameras() -> Findings:
    from acquisition.camera.port import attached_cameras

    return [
        DeviceInfo("camera", str(index), name)
        if _may_use(_DEVICE_NODES / f"video{index}")
        else Problem("camera", f"This user may not use {name}. {_join_group('video')}")
        for index, name in attached_cameras().items()
    ]


def _inaccessible_scanners() -> Findings:
    """Report USB scanners that this user has no permission to open. SANE omits them silently."""
    known = "".join(path.read_text(errors="replace") for path in _UDEV.glob("hwdb.d/*sane*.hwdb")).upper()
    findings: Findings = []
    for folder in (path.parent for path in _USB_DEVICES.glob("*/idVendor")):
        vendor, product, bus, number = (
            (folder / name).read_text().strip() for name in ("idVendor", "idProduct", "busnum", "devnum")
        )
        node = _DEVICE_NODES / "bus" / "usb" / bus.zfill(3) / number.zfill(3)
        if f"USB:V{vendor}P{product}".upper() in known and not _may_use(node):
            rule = f'ATTR{{idVendor}}=="{vendor}", ATTR{{idProduct}}=="{product}", GROUP="scanner"'
            message = (
                f"This user may not use the scanner at {node}. {_join_group('scanner')} If that is not "
                f"enough, put this line in /etc/udev/rules.d/60-leaflab.rules and replug it: {rule}"
            )
            findings.append(Problem("scanner", message))
    return findings


def _may_use(node: Path) -> bool:
    return os.access(node, os.R_OK | os.W_OK)


def _join_group(group: str) -> str:
    return f"Run `sudo usermod -aG {group} $USER` and log in again."
