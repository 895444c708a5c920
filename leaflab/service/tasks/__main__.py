"""A worker process."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from imaging import serve_parent
from leaflab.allocator import keep_freed_memory
from leaflab.service.failures import explain
from leaflab.service.tasks.context import find_task
from leaflab.service.tasks.file_names import errors_naming
from leaflab.workspace import Workspace

_NICENESS = 5
_open_workspace = cache(Workspace)


def _answer(folder: Path, function: str, arguments: tuple[Any, ...]) -> Any:
    try:
        with errors_naming({folder: "the workspace"}):
            return find_task(function)(_open_workspace(folder), *arguments)
    except Exception as error:
        raise explain(error) from None


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    keep_freed_memory()
    serve_parent(_answer)
