"""Driverless (eSCL and WSD) scanners, found without searching the network.

SANE's `airscan` and `escl` backends can list scanners only by searching, but can open one by its URL.
URLs come from their configuration, from ipp-usb (which serves USB scanners on localhost) and from the user.
"""

import re
from contextlib import suppress
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit

from acquisition.errors import DeviceNotFoundError
from acquisition.scanner.system import SYSTEM_FOLDERS, config_files, config_lines, enabled_backends
from imaging import InputError

BACKENDS = ("airscan", "escl")
IPP_USB_STATE = Path("/var/ipp-usb/dev")

_AIRSCAN_DEVICE = re.compile(r'"?([^"=]+?)"?\s*=\s*"?(https?://[^\s,"]+)"?(?:\s*,\s*(escl|wsd))?', re.I)
_ESCL_DEVICE = re.compile(r'device\s+(https?://\S+)\s*(?:"([^"]+)"|(\S+))?')
_AIRSCAN_ADDRESS = re.compile(r"airscan:(escl|wsd):([^:]+):")
_MAKE_AND_MODEL = re.compile(r"MakeAndModel>([^<]+)<")
_PROTOCOLS = {"escl": "eSCL", "wsd": "WSD"}
_ANSWER_S = 10.0


def known_scanners() -> dict[str, str]:
    """Return make and model by address, for scanners on USB and those in SANE's configuration."""
    found = usb_scanners()
    if can_use_airscan():
        for line in config_lines(*config_files("airscan.conf"), *config_files("airscan.d/*")):
            if device := _AIRSCAN_DEVICE.match(line):
                address = _airscan_address(device[1], device[2], device[3] or "escl")
                found[address] = identity_of(address)
    for line in config_lines(*config_files("escl.conf")[:1]):
        if device := _ESCL_DEVICE.match(line):
            found[f"escl:{device[1]}"] = device[2] or device[3] or device[1]
    return found


def usb_scanners() -> dict[str, str]:
    """Ask each port that ipp-usb has ever used. Only the scanners that are attached now will answer."""
    found: dict[str, str] = {}
    for state in sorted(IPP_USB_STATE.glob("*.state")):
        with suppress(OSError, DeviceNotFoundError):
            if port := re.search(r"^http-port\s*=\s*(\d+)", state.read_text(errors="replace"), re.MULTILINE):
                found |= scanner_at(f"http://localhost:{port[1]}")
    return found


def scanner_at(url: str) -> dict[str, str]:
    """Return make and model by address, for the eSCL scanner at a URL such as `http://192.0.2.7`."""
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError as error:
        raise InputError(f"The scanner's URL cannot be read: {error}.") from None
    host = f"{parts.scheme}://{parts.netloc if parts.port else f'{parts.netloc}:{port}'}"
    service = host + (parts.path.rstrip("/") or "/eSCL")
    model = _ask_model(service)
    if can_use_airscan():
        address = _airscan_address(model, service, "escl")
        return {address: identity_of(address)}
    return {f"escl:{host}": model}


def identity_of(address: str) -> str:
    """The make and model as the backend would list them."""
    if device := _AIRSCAN_ADDRESS.match(address):
        return f"{_PROTOCOLS[device[1]]} {device[2]}"
    return _ask_model(address.removeprefix("escl:") + "/eSCL")


def can_use_airscan() -> bool:
    return "airscan" in enabled_backends() and airscan_can_be_kept_local()


def airscan_can_be_kept_local() -> bool:
    """False if the system's airscan configuration turns discovery on, since it overrides leaflab's."""
    files = [path for name in ("airscan.conf", "airscan.d/*") for path in Path(SYSTEM_FOLDERS[0]).glob(name)]
    settings = {line.replace(" ", "").partition(";")[0] for line in config_lines(*files)}
    # Without Avahi, only WSD discovery is left, and it needs both settings.
    searches = "discovery=enable" in settings and settings & {"ws-discovery=fast", "ws-discovery=full"}
    return not searches


def _airscan_address(name: str, url: str, protocol: str) -> str:
    return f"airscan:{protocol.lower()}:{name.replace(':', ' ')}:{url}"


def _ask_model(service: str) -> str:
    import httpx

    try:
        # Scanners sign their own certificates, so SANE does not check them either.
        reply = httpx.get(f"{service}/ScannerCapabilities", timeout=_ANSWER_S, verify=False, trust_env=False)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DeviceNotFoundError(f"No scanner answers at {service} ({error}). Check its address.") from None
    if not (model := _MAKE_AND_MODEL.search(reply.text)):
        raise DeviceNotFoundError(
            f"{service} answers, but is not an eSCL (AirScan) scanner. Check the address."
        )
    return unescape(model[1]).strip()
