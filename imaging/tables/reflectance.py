"""Converting a file's numbers to reflectance as a fraction, and refusing other quantities."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from imaging.errors import InputError
from imaging.spectra import WAVELENGTHS, Spectra
from imaging.tables.ids import list_ids
from imaging.tables.source import file_error
from imaging.tables.wavelengths import LONGEST_NM, SHORTEST_NM

Unit = Literal["percent", "fraction"]

MAX_WAVELENGTHS = 20_000
MAX_FRACTION = 2.5
"""Fluorescent and glossy samples exceed 1, but not this."""
_MAX_SPECULAR_FRACTION = 10.0
"""Iridescent samples reach this. It is accepted only if the file calls its values reflectance."""
_MAX_TYPICAL_FRACTION = 1.3
_MIN_TYPICAL_FRACTION = -0.02
_MAX_OVERLAPS, _WIDEST_OVERLAP_SHARE = 3, 0.15

_OTHER_QUANTITIES = {
    "radiance or irradiance": r"irrad(?!iat)|radiance|(?<![a-z])[uµμm]?W ?/ ?c?m(?![a-z])|\b(rad|irr)\. ?\(",
    "absorbance": r"absorbance|absorption|optical density|epsilon|kubelka|log ?\(1/|-log\b|\babs\b",
    "raw counts": r"\bcounts\b|\bscope\b|\bintensity\b|norm\.? DN|\bDN ?(\(|$)|digital number",
    # "ambient" among other words is more often a CO2 or temperature treatment.
    "emitted light": r"\bemission\b|\bemissive\b|^ambient( flash)?$|\bambient (light|mode)\b",
}


def other_quantity(label: str) -> str | None:
    """Return the quantity that a file's label names, if that is not reflectance."""
    words = label.replace("_", " ")
    return next(
        (name for name, pattern in _OTHER_QUANTITIES.items() if re.search(pattern, words, re.I)), None
    )


def refuse_other_quantity(path: Path, label: str) -> None:
    if quantity := other_quantity(label):
        raise file_error(
            path, f"it holds {quantity}, not reflectance. Export reflectance against a white standard."
        )


def unknown_unit(path: Path, cause: str) -> InputError:
    advice = "If they are reflectance, convert the file first, and state its unit: percent or fraction."
    return file_error(path, f"{cause} {advice}", options=["unit"])


def percent_from_counts(sample: NDArray, dark: NDArray, white: NDArray) -> NDArray[np.float64]:
    """Compute reflectance in percent.

    Where white equals dark the result is 0, as in instruments' software.
    """
    return np.divide(100 * (sample - dark), white - dark, out=np.zeros(len(sample)), where=white != dark)


def as_reflectance(
    path: Path, ids: Sequence[str], wavelengths: NDArray, values: NDArray, unit: Unit | None, label: str = ""
) -> Spectra:
    """Return (ids, wavelengths) `values` as fractions at rising wavelengths, or raise InputError.

    Without a `unit`, it is deduced from the size of the values. `label` is the file's description of them.
    """
    if not (np.isfinite(values).all() and np.isfinite(wavelengths).all()):
        raise file_error(path, "some of its values are not numbers. Export it again.")
    # A detector's first pixels may lie where no light reaches.
    inside = (wavelengths >= SHORTEST_NM) & (wavelengths <= LONGEST_NM)
    if inside.sum() < max(2, len(wavelengths) / 2):
        raise file_error(
            path, f"it needs two or more wavelengths in nm, from {SHORTEST_NM:g} to {LONGEST_NM:g}."
        )
    if len(wavelengths) > MAX_WAVELENGTHS:
        raise file_error(
            path, f"it is over the limit of {MAX_WAVELENGTHS:,} wavelengths. Export it at a coarser step."
        )
    kept = np.flatnonzero(inside & _outside_overlaps(wavelengths))
    order = kept[np.argsort(wavelengths[kept])]
    wavelengths, values = wavelengths[order].astype(np.float64), values[:, order].astype(np.float64)
    if len(repeats := wavelengths[1:][np.diff(wavelengths) == 0]):
        raise file_error(path, f"it gives {repeats[0]:g} nm twice. Keep one of them.")

    # Outside the visible range lamps are weak and the values are noise.
    visible = (wavelengths >= WAVELENGTHS[0]) & (wavelengths <= WAVELENGTHS[-1])
    checked = values[:, visible] if visible.any() else values
    peaks = np.percentile(checked, 95, axis=1)
    divisor = 100 if (unit or _unit_from_size(path, ids, checked, peaks)) == "percent" else 1
    ceiling = _MAX_SPECULAR_FRACTION if divisor == 100 and "reflectance" in label.lower() else MAX_FRACTION
    if peaks.max() / divisor > ceiling or np.median(checked) / divisor < _MIN_TYPICAL_FRACTION:
        raise file_error(
            path,
            f"values from {checked.min():.4g} to {checked.max():.4g} are not reflectance; they look like raw "
            "counts. Export reflectance against a white standard.",
        )
    return Spectra(tuple(ids), wavelengths, values / divisor)


def _outside_overlaps(wavelengths: NDArray) -> NDArray[np.bool_]:
    """Return which points to keep where two detectors overlap. Each keeps its half, to avoid a sawtooth."""
    kept, backwards = np.ones(len(wavelengths), bool), -np.diff(wavelengths)
    joins = np.flatnonzero(backwards > 0) + 1
    if len(joins) > _MAX_OVERLAPS or backwards.max() > _WIDEST_OVERLAP_SHARE * np.ptp(wavelengths):
        return kept
    for join in joins:
        before, after = wavelengths[:join], wavelengths[join:]
        # A single row out of order is not an overlap.
        if min(np.sum(before >= after[0]), np.sum(after <= before[-1])) > 1:
            middle = (before[-1] + after[0]) / 2
            kept &= np.concatenate([before <= middle, after > middle])
    return kept


def _unit_from_size(path: Path, ids: Sequence[str], values: NDArray, peaks: NDArray) -> Unit:
    above = peaks > MAX_FRACTION
    if not above.any():
        if np.median(values) > _MAX_TYPICAL_FRACTION:
            raise unknown_unit(path, "its values could be percent or fractions.")
        return "fraction"
    # In percent, a chart's darkest patches stay under 1, but there are few of them.
    if np.mean(peaks <= 1) > 1 / 3:
        in_percent = [ids[row] for row in np.flatnonzero(above).tolist()]
        raise file_error(
            path, f"{list_ids(in_percent)} seem to be in percent and others to be fractions. Use one unit."
        )
    return "percent"
