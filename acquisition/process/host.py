"""Holding a port and calling its methods on request. Run as a program, this is the device's process."""

from contextlib import ExitStack, suppress
from typing import Any

from acquisition.errors import DeviceLostError
from imaging import LeaflabError, serve_parent

CLOSE_S = 20.0  # some scanners wait for the head to come home before they turn the lamp off


class PortHost:
    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._port: Any = None

    def answer(self, method: str, arguments: tuple[Any, ...]) -> Any:
        """Call a method of the port. `connect` makes the port, and returns its description."""
        try:
            if method == "connect":
                open_port, earlier = arguments
                self._port = open_port(self._cleanup, earlier)
                return self._port.description
            return getattr(self._port, method)(*arguments)
        except LeaflabError:
            raise
        except Exception as error:
            raise DeviceLostError(
                f"The device's library failed ({type(error).__name__}: {error}). Check its cable."
            ) from error

    def close(self) -> None:
        # An unplugged device cannot be closed cleanly, but the other resources are still released.
        with suppress(Exception):
            self._cleanup.close()


if __name__ == "__main__":
    host = PortHost()
    serve_parent(host.answer, host.close, CLOSE_S)
