"""Type checks for arguments of the Python API."""

from os import PathLike
from pathlib import Path

from imaging.errors import InputError


def as_path(given: object, argument: str) -> Path:
    """Convert to a Path. `argument` is the name to show in the error."""
    if not isinstance(given, str | PathLike):
        raise wrong_type(given, argument, "a file or folder name")
    return Path(given)


def optional_path(given: object, argument: str) -> Path | None:
    return None if given is None else as_path(given, argument)


def wrong_type(given: object, argument: str, wanted: str) -> InputError:
    return InputError(f"`{argument}` must be {wanted}, not {type(given).__name__}.")
