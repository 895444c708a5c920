"""A connection to a device's port. It is dropped after any error, and reopened on the next use."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event, Lock
from typing import Any, Self

from acquisition.errors import CancelledError, DeviceBusyError, DeviceError, DeviceLostError
from acquisition.process.host import CLOSE_S, PortHost
from acquisition.process.lock import remove_abandoned
from imaging import ChildCancelledError, ChildDiedError, ChildProcess, ChildTimeoutError

OpenPort = Callable[[ExitStack, Any], Any]
"""Opens a port, and registers its clean-up on the stack. It is sent to another process, so it must pickle.

The port has a `description`. On reconnecting, the first description is passed in, so that the same device is
found.
"""

_START_S = 30.0  # starting Python and loading a library on a slow computer
_PARKING_S = 3.0  # long enough for a scanner to be told to park its head


class Link:
    def __init__(
        self,
        label: str,
        open_port: OpenPort,
        *,
        deadline_s: float,
        environment: Mapping[str, str] | None = None,
        isolated: bool = True,
        dies_with_parent: bool = True,
    ) -> None:
        """Prepare a connection. `label` names the device in messages.

        If `isolated` is False, the port stays in this process, and calls cannot time out. If
        `dies_with_parent` is False and the parent dies, the child finishes its call and closes the device
        cleanly.
        """
        self.label = label
        self.deadline_s = deadline_s
        self.description: Any = None
        self._open_port = open_port
        start_process = partial(
            ChildProcess,
            PortHost.__module__,
            environment=environment,
            quiet=not os.environ.get("LEAFLAB_DEVICE_LOG"),
            dies_with_parent=dies_with_parent,
        )
        self._start_host: Callable[[], ChildProcess | PortHost] = start_process if isolated else PortHost
        self._host: ChildProcess | PortHost | None = None
        self._in_use = Lock()
        self._closed = False

    def __enter__(self) -> Self:
        with self.operation():
            return self

    def __exit__(self, error_type: object = None, *_: object) -> None:
        self._closed = True
        self.disconnect(healthy=error_type is None and not self._in_use.locked())

    @contextmanager
    def operation(self, cancel: Event | None = None) -> Iterator[None]:
        """Connect and reserve the device for a series of calls.

        If they fail, disconnect: its state is unknown.
        """
        if self._closed:
            raise DeviceError(f"The {self.label} has been closed.")
        if not self._in_use.acquire(blocking=False):
            raise DeviceBusyError(f"The {self.label} is in the middle of another capture.")
        try:
            if self._host is None:
                self._host = self._start_host()
                found = self.call(
                    "connect", self._open_port, self.description, extra_s=_START_S, cancel=cancel
                )
                self.description = self.description or found
            yield
        except BaseException:
            self.disconnect(healthy=False)
            raise
        finally:
            self._in_use.release()

    def call(self, method: str, *arguments: Any, extra_s: float = 0.0, cancel: Event | None = None) -> Any:
        """Call a method of the port, which may take `extra_s` longer than the usual deadline."""
        if self._host is None or (cancel and cancel.is_set()):
            raise CancelledError("Cancelled.")
        if isinstance(self._host, PortHost):
            return self._host.answer(method, arguments)
        deadline_s = self.deadline_s + extra_s
        try:
            return self._host.ask(method, arguments, deadline_s=deadline_s, cancel=cancel)
        except ChildCancelledError:
            raise CancelledError("Cancelled.") from None
        except ChildDiedError:
            raise DeviceLostError(
                f"The {self.label}'s driver crashed. Check the cable and try again."
            ) from None
        except ChildTimeoutError:
            raise DeviceLostError(
                f"The {self.label} did not answer in {deadline_s:.0f} s. Unplug it, plug it in and try again."
            ) from None

    def disconnect(self, *, healthy: bool = True) -> None:
        host, self._host = self._host, None
        if isinstance(host, ChildProcess):
            host.close(CLOSE_S if healthy else _PARKING_S)
        elif host:
            host.close()
        remove_abandoned()
