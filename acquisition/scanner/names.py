"""The names by which a scanner is opened: SANE addresses, and words from its make and model."""

import re
from collections.abc import Iterable

_REMOTE = re.compile(
    r"net:|escl:|airscan:(escl|wsd):|hpaio:/net/|(epson2|epsonds|epkowa):net:|brother\d*:net"
)
# SANE knows these models by another name than the one that they are sold under.
_ALSO_KNOWN_AS = {
    "GT-X700": "Perfection 4870 Photo",
    "GT-X770": "Perfection V500 Photo",
    "GT-X800": "Perfection 4990 Photo",
    "GT-X820": "Perfection V600 Photo",
    "GT-X900": "Perfection V700 V750 Photo Pro",
    "GT-X980": "Perfection V800 V850 Photo Pro",
    "Hewlett-Packard": "HP",
    "LiDE": "Canon CanoScan",
}


def backend_of(name: str) -> str | None:
    """Return the backend in a SANE address such as `plustek:libusb:001:004`, or None for other names."""
    match = re.match(r"(\w+):", name)
    return match[1] if match else None


def driving_backend(address: str) -> str | None:
    """Like `backend_of`, but for a `net:` address return the backend on the server."""
    return backend_of(re.sub(r"^net:(\[[^]]*]|[^:]*):", "", address))


def is_remote(name: str) -> bool:
    """Whether this address names one host, which can be reached without searching."""
    return bool(_REMOTE.match(name))


def fits(name: str, identity: str) -> bool:
    """Whether each word of the name is in this make and model, however the two are spaced.

    Numbers must match whole, so that "LiDE 20" finds a `LiDE20` but not a `LiDE 200`.
    """
    other_names = [other for model, other in _ALSO_KNOWN_AS.items() if model.lower() in identity.lower()]
    known = _words([identity, *other_names])
    letters = "".join(word for word in known if word.isalpha())
    wanted = _words([name])
    return bool(wanted) and all(word in known if word.isdigit() else word in letters for word in wanted)


def _words(names: Iterable[str]) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", " ".join(names).casefold())
