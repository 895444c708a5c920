"""Checking arguments, and opening those that can be given as a file name or as the object loaded from it."""

import hashlib
import pickle
from collections.abc import Callable
from numbers import Real
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

import calibration
import leafid
from imaging import InputError, file_digest
from imaging.arguments import wrong_type

if TYPE_CHECKING:
    from leafid.recognition import Library

Stored = TypeVar("Stored")


def as_calibration(given: object) -> "calibration.Calibration":
    return _opened(given, calibration.Calibration, calibration.load_calibration, "calibration")


def open_calibration(given: object) -> "calibration.Calibration | None":
    """Like `as_calibration`, but None is allowed."""
    return None if given is None else as_calibration(given)


def as_library(given: object) -> "Library":
    return _opened(given, leafid.Library, leafid.Library.open, "library")


def as_taught(given: object) -> "leafid.Taught":
    """Also accepts the result of `teach`."""
    return _opened(getattr(given, "taught", given), leafid.Taught, leafid.Taught.open, "taught")


def as_assay(given: object) -> "calibration.DeviceAssay":
    return _opened(given, calibration.DeviceAssay, calibration.DeviceAssay.open, "assay")


def check_numbers(**arguments: object) -> None:
    for argument, given in arguments.items():
        if given is not None and not isinstance(given, Real):
            raise wrong_type(given, argument, "a number")


def check_pdf_name(out: Path) -> None:
    if out.suffix.lower() != ".pdf":
        raise InputError(f"{out}: the result is a PDF. Give a name that ends in .pdf.")


def check_csv_name(out: Path) -> None:
    if out.suffix.lower() in (".xlsx", ".xls"):
        raise InputError(f"{out}: the result is CSV text. Give a name that ends in .csv.")


def fingerprint(given: object) -> str | None:
    """A hash of the file or object, from which a rerun knows whether it can reuse earlier results."""
    if given is None:
        return None
    if isinstance(given, str | PathLike):
        return file_digest(Path(given))
    if isinstance(given, calibration.Calibration):  # its pickle would change as its caches fill
        with TemporaryDirectory() as folder:
            calibration.save_calibration(given, Path(folder, "copy"))
            return file_digest(Path(folder, "copy"))
    return hashlib.sha256(pickle.dumps(given)).hexdigest()


def short_name(given: Any) -> Any:
    """A setting as the methods paragraph shows it: a file's name, or "given" for an object with no file."""
    if isinstance(given, str | PathLike):
        return Path(given).name
    return given if isinstance(given, Real | tuple | list) else short_name(getattr(given, "path", "given"))


def _opened(given: object, kind: type[Stored], read: Callable[[Path], Stored], argument: str) -> Stored:
    if isinstance(given, str | PathLike):
        return read(Path(given))
    if not isinstance(given, kind):
        raise wrong_type(given, argument, f"a file name or a {kind.__name__}")
    return given
