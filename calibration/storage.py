"""The `.cal` file. Its manifest mirrors the fields of `Calibration`: changing one needs a new version."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from calibration.calibration import LUT_NODES, Calibration
from calibration.models.gaussian_process import MAX_CENTRES
from calibration.models.leaf_prior import BACKING_REFLECTANCE
from calibration.models.rendering import PRIOR_SPREADS
from imaging import InputError, as_path, read_archive, write_archive

VERSION = 2
_KIND = "calibration"
_MAX_BYTES = 1 << 29


def save_calibration(calibration: Calibration, path: Path) -> None:
    """Write a .cal file. The write is not atomic."""
    arrays: dict[str, NDArray] = {}
    lab_table = None if calibration.network else calibration.to_lab().table
    manifest = _encode(replace(calibration, glare=None, lab_table=lab_table), "", arrays)
    manifest["glare"] = calibration.glare and calibration.glare.to_json()
    write_archive(Path(path), _KIND, VERSION, manifest, arrays)


def load_calibration(path: str | PathLike) -> Calibration:
    """Open a calibration.

    Args:
        path: A .cal file.

    Example:
        >>> leaflab.load_calibration("demo/scanner.cal")
        Calibration(..., default model, ... chips, mean ΔE00 ...)
    """
    path = as_path(path, "path")
    try:
        manifest, arrays = read_archive(path, _KIND, VERSION, _MAX_BYTES)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the name of the calibration.") from None
    try:
        calibration = _decode(Calibration, {**_upgraded(manifest), "glare": None}, arrays)
        _check_usable(calibration)
        if manifest["glare"] is None:
            return calibration
        from calibration.glare import Glare

        return replace(calibration, glare=Glare.from_json(manifest["glare"]))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore a copy, or calibrate again.") from error


def _upgraded(manifest: dict[str, Any]) -> dict[str, Any]:
    """Version 1 did not store how a leaf model's bound is scaled. These values keep its figures the same."""
    if manifest["version"] == 1:
        for backing, leaf_model in manifest["leaf_models"].items():
            scale = {"at_a_leaf": {"white": 0.66, "black": 0.79}[backing], "per_lab": 0.45, "most": 2.5}
            leaf_model["bound_scale"] = scale if leaf_model["measured"] is None else None
    return manifest


def _encode(value: Any, name: str, arrays: dict[str, NDArray]) -> Any:
    """Convert a value to JSON. Each array is moved to `arrays` and replaced by its name."""
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return name
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: _encode(item, f"{name}.{key}".lstrip("."), arrays) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_encode(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    return value


def _decode(kind: Any, stored: Any, arrays: Mapping[str, NDArray]) -> Any:
    """Build a value of the declared type `kind`. The file never chooses which class is built."""
    if kind is str and isinstance(stored, str):
        return stored  # a shortcut, since there may be thousands of ids
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        if NoneType in arguments:
            return None if stored is None else _decode(arguments[0], stored, arrays)
        origin = arguments
    if is_dataclass(kind) and isinstance(kind, type):
        hints = get_type_hints(kind, localns={"Glare": dict})
        # A field that an earlier version lacks takes its default, which must describe that version.
        names = [field.name for field in fields(kind) if field.name in stored]
        return kind(**{name: _decode(hints[name], stored[name], arrays) for name in names})
    if origin is tuple:
        return tuple(_decode(arguments[0], item, arrays) for item in stored)
    if origin is Mapping:
        return {key: _decode(arguments[1], item, arrays) for key, item in stored.items()}
    if origin in (np.ndarray, NDArray):  # from numpy 2.5, NDArray is an alias that is its own origin
        if arrays[stored].dtype.kind != "f" or not np.isfinite(arrays[stored]).all():
            raise ValueError(f"{stored} does not hold finite numbers")
        return arrays[stored]
    if not isinstance(stored, origin) or (origin is float and not np.isfinite(stored)):
        raise TypeError(f"{stored!r:.40} has the wrong type")
    return stored


def _check_usable(calibration: Calibration) -> None:
    """Arrays of the wrong shape would otherwise fail later, or be read out of bounds by compiled code."""
    table = calibration.lab_table
    if table is not None and table.shape != (LUT_NODES, LUT_NODES, LUT_NODES, 3):
        raise ValueError("its lookup table has the wrong shape")
    if len(calibration.validation.de00) != len(calibration.used) or not calibration.layered.trend.gamma > 0:
        raise ValueError("its parts do not belong together")
    rendering = calibration.layered.trend.rendering
    if rendering is not None and rendering.parameters.shape != PRIOR_SPREADS.shape:
        raise ValueError("its camera rendering has the wrong shape")
    models = [calibration.layered, *(leaf.model for leaf in calibration.leaf_models.values())]
    if any(len(layer.centres) > MAX_CENTRES for model in models for layer in model.layers):
        raise ValueError("a model is too large")
    # Computing a bound would double the time to open the file, so only its parts are checked.
    kernels = [layer.kernel for model in models for layer in model.layers]
    bounds = [calibration.bound, *(leaf.bound for leaf in calibration.leaf_models.values())]
    if any(min(kernel.length, kernel.noise, kernel.slope) <= 0 for kernel in kernels) or any(
        bound.coefficients.shape != (3,) for bound in bounds
    ):
        raise ValueError("an error bound cannot be computed")
    grey = np.full((1, 3), 0.5)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        for backing in BACKING_REFLECTANCE:
            calibration.share_outside(grey, "leaves", backing)
            spectra = calibration.estimate_with_weight(grey, "leaves", backing)[0].spectra
        for model in models:
            model.estimate(grey)
        if spectra is not None:
            calibration.chlorophyll(spectra)
