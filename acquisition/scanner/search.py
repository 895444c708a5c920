"""Finding the SANE address of the scanner that a user's name means."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from acquisition.errors import DeviceNotFoundError
from acquisition.scanner import driverless
from acquisition.scanner.library import SaneLibrary
from acquisition.scanner.names import backend_of, fits, is_remote
from imaging import InputError

_FOUND_BY_AIRSCAN = re.compile(r"airscan:[ew]\d+:(.+?)(?: \(USB\))?$")
_HP_ON_THE_NETWORK = re.compile(r"hpaio:/net/([^?]+)")


@dataclass(frozen=True)
class ScannerDescription:
    address: str
    identity: str
    others: frozenset[str]
    """The addresses of the other scanners, so that none is mistaken for this one after replugging."""


def resolve_name(name: str, *, network: bool) -> str:
    """Turn a URL, or an airscan address that needs discovery, into an address that can be opened directly."""
    if name.startswith(("http://", "https://")):
        return next(iter(driverless.scanner_at(name)))
    if network or not (searched := _FOUND_BY_AIRSCAN.match(name)):
        return name
    for address, identity in driverless.known_scanners().items():
        if fits(searched[1], identity):
            return address
    raise DeviceNotFoundError(
        f"'{name}' does not say where that scanner is. Name it by its URL, such as http://192.168.1.20, "
        "or allow a search of the network.",
        options=["network"],
    )


def list_scanners(sane: SaneLibrary, name: str, *, network: bool) -> dict[str, str]:
    """Return make and model by address, for the scanners that this name may mean."""
    backend = backend_of(name)
    if backend == "net":
        return {name: name}
    if is_remote(name) and backend in driverless.BACKENDS:
        return {name: driverless.identity_of(name)}
    if hp := _HP_ON_THE_NETWORK.match(name):
        return {name: f"Hewlett-Packard {hp[1]}"}
    # For a remote address, only its own backend is loaded, and that contacts only the named host.
    return sane.devices(not (network or is_remote(name)))


def choose_scanner(
    name: str, found: Mapping[str, str], others: Mapping[str, str], earlier: ScannerDescription | None
) -> str:
    """Return the address for a name.

    `others` are tried only if none of `found` fits: they give only 8 bits.
    """
    matches = _matches(name, found, earlier) or _matches(name, others, earlier)
    every = {**found, **others}
    listing = ", ".join(f"{address} ({identity})" for address, identity in every.items())
    if len(matches) > 1:
        raise InputError(f"More than one scanner fits '{name}'. Name one of: {listing}.")
    if not matches:
        wanted = "" if name == "auto" else f" named '{name}'"
        advice = (
            f"Attached: {listing}." if every else "Run `leaflab devices` to see why, or use the name sim."
        )
        raise DeviceNotFoundError(f"No scanner{wanted} is attached. {advice}")
    return matches[0]


def _matches(name: str, found: Mapping[str, str], earlier: ScannerDescription | None) -> list[str]:
    if name in found and (is_remote(name) or not earlier):
        return [name]
    if earlier:  # USB addresses change on replugging, so then the make and model decide
        same = [address for address, identity in found.items() if identity == earlier.identity]
        return [address for address in same if address not in earlier.others]
    return [address for address, identity in found.items() if name == "auto" or fits(name, identity)]
