"""An object in a child process, so that a call can be stopped at a time limit, even in compiled code."""

from collections.abc import Callable
from typing import Any

from imaging import ChildDiedError, ChildProcess, ChildTimeoutError, LeaflabError, serve_parent
from leaflab.batch import Job


class Sandbox:
    """After a time-out or a crash, the next call starts a new process and builds the object again."""

    def __init__(self) -> None:
        self._process: ChildProcess | None = None
        self._constructor: tuple[Callable, tuple] = (object, ())

    def host(self, factory: Callable, *arguments: object) -> None:
        """Replace the object with `factory(*arguments)`."""
        self._constructor = factory, arguments
        self._request(factory, arguments, None)

    def call(self, method: str, *arguments: object, seconds: float | None = None) -> Any:
        if self._process is None:
            self._request(*self._constructor, None)
        return self._request(method, arguments, seconds)

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def _request(self, action: Callable | str, arguments: tuple, seconds: float | None) -> Any:
        self._process = self._process or ChildProcess(__name__)
        try:
            value, error = self._process.ask(action, arguments, deadline_s=seconds)
        except ChildTimeoutError:
            self.close()
            raise LeaflabError(f"ran out of time ({seconds:g} s)") from None
        except ChildDiedError:
            self.close()
            raise LeaflabError("its process died, perhaps for lack of memory") from None
        if error is not None:
            raise LeaflabError(error)
        return value


def _serve() -> None:
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)  # every method is timed on one thread
    threadpool_limits(1)
    hosted = None

    def perform(action: Callable | str, arguments: tuple) -> object:
        nonlocal hosted
        if isinstance(action, str):
            return getattr(hosted, action)(*arguments)
        hosted = action(*arguments)
        return None

    serve_parent(lambda action, arguments: Job(perform, arguments).attempt(action))


if __name__ == "__main__":
    _serve()
