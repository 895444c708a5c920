"""A private SANE configuration in which no backend searches the network."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from acquisition.process.lock import private_folder
from acquisition.scanner import driverless
from acquisition.scanner.names import backend_of
from acquisition.scanner.system import config_files, enabled_backends
from imaging import InputError

# An allow-list, because makers' own backends, which leaflab does not know, may search the network.
_WITHOUT_NETWORK_CODE = frozenset(
    """abaton agfafocus apple artec artec_eplus48u as6e avision bh canon canon630u canon_dr canon_lide70
    canon_pp cardscan coolscan coolscan2 coolscan3 dmc epjitsu epson fujitsu genesys gt68xx hp hp3500 hp3900
    hp4200 hp5400 hp5590 hpljm1005 hpsj5s hs2p ibm kodak kvs1025 kvs20xx kvs40xx leo lexmark ma1509 matsushita
    microtek microtek2 mustek mustek_pp mustek_usb mustek_usb2 nec niash pie pieusb plustek plustek_pp ricoh
    ricoh2 rts8891 s9036 sceptre sharp sm3600 sm3840 snapscan sp15c tamarack teco1 teco2 teco3 test u12 umax
    umax1220u umax_pp""".split()  # noqa: SIM905
)
_NETWORK_BY_CONFIG = frozenset({"epkowa", "epson2", "epsonds", "kodakaio", "magicolor", "pixma", "xerox_mfp"})
# Without Avahi, these contact only the hosts that the user has registered.
_REGISTERED_HOSTS_ONLY = frozenset({"hpaio", "brother", "brother2", "brother3", "brother4", "brother5"})
_LOCAL_BACKENDS = _WITHOUT_NETWORK_CODE | _NETWORK_BY_CONFIG | _REGISTERED_HOSTS_ONLY
_NETWORK_LINE = re.compile(rb"^[ \t]*(net|tcp|bjnp|mfnp|auto_detection).*$", re.MULTILINE | re.IGNORECASE)
_AIRSCAN_CONFIG = b"[options]\ndiscovery = disable\nws-discovery = off\n"


@contextmanager
def sane_environment(backend: str | None, *, network: bool, host: str = "") -> Iterator[dict[str, str]]:
    """Yield environment variables for a process that will use this backend, or else all enabled ones.

    `host` is the only host that an Epson backend may contact.
    """
    if backend == "pnm":
        raise InputError("SANE's pnm backend garbles 16-bit files. Give leaflab the image file itself.")
    if network:
        yield {}
        return
    allowed_backends = (
        _LOCAL_BACKENDS | {"escl"} | ({"airscan"} if driverless.airscan_can_be_kept_local() else set())
    )
    # SANE loads the backend that an address names, whether it is listed or not.
    if backend and backend != "net" and backend not in allowed_backends:
        raise InputError(
            f"The SANE backend '{backend}' may search the network, so it needs your permission.",
            options=["network"],
        )
    # The driverless backends are not listed, since escl garbles a list of local devices.
    backends = [backend] if backend else sorted(enabled_backends() & _LOCAL_BACKENDS)
    with private_folder() as folder:
        (folder / "dll.conf").write_text("".join(f"{name}\n" for name in backends))
        for name in [backend] if backend else [*backends, *driverless.BACKENDS]:
            allowed = f"\nnet {host}\n".encode() if host else b""
            (folder / f"{name}.conf").write_bytes(_local_config(name) + allowed)
        yield {
            "SANE_CONFIG_DIR": str(folder),  # a trailing colon would add the system's folders again
            "SANE_NET_HOSTS": "",
            # Several backends always ask Avahi to search, and have no switch. Without D-Bus they cannot.
            "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
            "no_proxy": "*",  # libcurl would send even a request for this computer to a web proxy
        }


def environment_for(name: str, *, network: bool) -> AbstractContextManager[dict[str, str]]:
    """Like `sane_environment`, for the scanner with this name or address."""
    epson = re.match(r"(?:epkowa|epson2|epsonds):net:([\w.-]+)(?::(\d+))?$", name)
    host = " ".join(filter(None, epson.groups())) if epson and epson[1] != "autodiscovery" else ""
    return sane_environment(backend_of(name), network=network, host=host)


def _local_config(backend: str) -> bytes:
    if backend == "net":
        return b""  # only the host in the address is contacted
    if backend == "airscan":
        return _AIRSCAN_CONFIG
    config = next((path.read_bytes() for path in config_files(f"{backend}.conf")), b"")
    if backend in _NETWORK_BY_CONFIG:
        config = _NETWORK_LINE.sub(b"", config)
    return b"networking=no\n" + config if backend == "pixma" else config
