"""Shared by the readers of instrument files that do not name their samples."""

import numpy as np
from numpy.typing import NDArray

from imaging.tables.reflectance import Unit, as_reflectance
from imaging.tables.samples import Samples
from imaging.tables.source import Source


def named_after_file(
    source: Source,
    wavelengths: NDArray,
    values: NDArray,
    unit: Unit | None,
    *,
    saturated: bool = False,
    label: str = "",
) -> Samples:
    """Make samples named after the file. If `values` has several rows, their names are numbered."""
    values = np.atleast_2d(values)
    stem = source.path.stem
    ids = [stem] if len(values) == 1 else [f"{stem} {number + 1}" for number in range(len(values))]
    spectra = as_reflectance(source.path, ids, wavelengths, values, unit, label)
    notes = (f"{source.path}: the detector was saturated, so part of this spectrum is wrong.",)
    return Samples(spectra.ids, spectra=spectra, notes=notes if saturated else ())
