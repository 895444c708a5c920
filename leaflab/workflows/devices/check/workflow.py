"""Checking each device in turn, and writing the one file that describes them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from imaging import InputError, check_output, output_path
from leaflab.version import VERSION
from leaflab.workflows.devices.check.camera import check_camera
from leaflab.workflows.devices.check.findings import Findings, Operator
from leaflab.workflows.devices.check.scanner import check_scanner
from leaflab.workflows.devices.check.spectrometer import check_spectrometer
from leaflab.workflows.devices.opening import is_simulated, open_camera, open_scanner, open_spectrometer
from simulators import MODEL_FILE_VERSION, Bench, ModelFile

_LONGEST_MINUTES = 120
_PRIVATE = re.compile(
    r"""\w+:(//|/usb/|/net/|libusb:|net:|escl:|wsd:)[^'"]*?(?=[.,]?(\s|$)|['"])  # an address
      | \s?[\[(](?=[^\])]*\d)[\w:-]{6,}[\])]                                   # a serial number after a name
      | \b\d{1,3}(\.\d{1,3}){3}\b""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class DeviceCheck:
    findings: dict[str, Findings]
    """By kind of device."""
    described: dict[str, Any]
    """The model file's entry for each kind that could be used."""

    @property
    def failures(self) -> int:
        return sum(findings.failures for findings in self.findings.values())

    @property
    def report(self) -> list[str]:
        return [
            line
            for kind, findings in self.findings.items()
            for line in (
                f"{kind.capitalize()}: {findings.identity}",
                *(f"  {line}" for line in findings.lines),
            )
        ]


def check_devices(
    names: Mapping[str, str],
    out: Path,
    ask: Callable[[str], None],
    *,
    announce: Callable[[str], None] = lambda _: None,
    minutes: float = 5,
    network: bool = False,
) -> DeviceCheck:
    """Check the named device of each kind, and write a model file that holds no serial number or address.

    `ask` shows an instruction and waits. Each lamp is watched for `minutes` as it warms up.
    """
    if not 0 <= minutes <= _LONGEST_MINUTES:
        raise InputError(
            f"The warm-up time must be from 0 to {_LONGEST_MINUTES} minutes.", options=["minutes"]
        )
    check_output(out)
    steps: dict[str, tuple[Callable[..., Any], Callable[..., dict[str, Any]]]] = {
        "scanner": (partial(open_scanner, network=network), check_scanner),
        "spectrometer": (open_spectrometer, check_spectrometer),
        "camera": (open_camera, check_camera),
    }
    result = DeviceCheck({}, {})
    for kind, name in names.items():
        open_device, check = steps[kind]
        bench = Bench() if is_simulated(name) else None
        findings = result.findings[kind] = Findings(name)
        announce(
            f"Checking the {kind}." if bench else f"Checking the {kind}. This takes over {minutes:g} minutes."
        )
        with findings.attempt("Using the device"), open_device(name, bench) as device:
            findings.identity = device.identity
            result.described[kind] = {
                "model": _PRIVATE.sub("", device.identity).strip() or kind,
                "source": f"`leaflab devices --check`, release {VERSION}",
            } | check(device, Operator(ask, minutes, bench), findings)
    # A device's name may be its serial number, and error messages repeat it.
    private = [name for name in names.values() if name != "auto" and not is_simulated(name) and len(name) > 3]
    report = [_without(line, private) for line in result.report]
    described = ModelFile.model_validate(
        result.described | {"leaflab_device_model": MODEL_FILE_VERSION, "report": report}
    )
    content = described.model_dump(mode="json", exclude_defaults=True)
    with output_path(out) as temporary:
        temporary.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    return result


def _without(line: str, names: list[str]) -> str:
    for name in names:
        line = line.replace(name, "…")
    return _PRIVATE.sub("…", line)
