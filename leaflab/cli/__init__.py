"""The `leaflab` command: thin callers of the workflows."""

import atexit
import gc
import sys
from importlib import import_module

import typer

from imaging.errors import InputError, LeaflabError
from leaflab.allocator import keep_freed_memory
from leaflab.cli.app import app
from leaflab.option_names import with_options

# In the order of `leaflab --help`.
_COMMAND_MODULES = (
    "demo", "measure", "teach", "samples", "sheet", "library", "devices", "session", "chart",
    "calibrate_tables", "assays", "apply", "convert", "segment", "compare", "station",
)  # fmt: skip


def load_app() -> typer.Typer:
    for name in _COMMAND_MODULES:
        import_module(f"leaflab.cli.{name}")
    return app


def main() -> None:
    """Exit 0 on success, 2 on bad input and 1 on any other failure."""
    atexit.register(gc.freeze)  # Collecting garbage at exit would be a tenth of a short run.
    keep_freed_memory()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # not every locale has a Δ
    try:
        load_app()(prog_name="leaflab")
    except LeaflabError as error:
        print(f"Error: {with_options(str(error), error.options)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        print(*filter(None, ["Error", error.filename, error.strerror or error]), sep=": ", file=sys.stderr)
        wrong_path = FileNotFoundError | IsADirectoryError | NotADirectoryError
        sys.exit(2 if isinstance(error, wrong_path) else 1)
