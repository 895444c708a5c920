"""From the numbers in a file to reflectance as a fraction, or a refusal if they are something else."""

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
"""Iridescent samples reach this; it is believed only of a file that calls itself reflectance."""
_MAX_TYPICAL_FRACTION = 1.3
_MIN_TYPICAL_FRACTION = -0.02
_MOST_OVERLAPS, _WIDEST_OVERLAP_SHARE = 3, 0.15

_OTHER_QUANTITIES = {
    "radiance or irradiance": r"irrad(?!iat)|radiance|(?<![a-z])[uµμm]?W ?/ ?c?m(?![a-z])|\b(rad|irr)\. ?\(",
    "absorbance": r"absorbance|absorption|optical density|epsilon|kubelka|log ?\(1/|-log\b|\babs\b",
    "raw counts": r"\bcounts\b|\bscope\b|\bintensity\b|norm\.? DN|\bDN ?(\(|$)|digital number",
    # "ambient" among other words is more often a CO2 or temperature treatment.
    "emitted light": r"\bemission\b|\bemissive\b|^ambient( flash)?$|\bambient (light|mode)\b",
}


def other_quantity(label: str) -> str | None:
    """What this label, taken from a file, names if that is not reflectance."""
    words = label.replace("_", " ")
    return next(
        (name for name, pattern in _OTHER_QUANTITIES.items() if re.search(pattern, words, re.I)), None
    )


def refuse_other_quantity(path: Path, label: str) -> None:
    if quantity := other_quantity(label):
        raise file_error(
            path, f"it holds {quantity}, not reflectance. Export reflectance against a white standard."
        )


def unknown_unit(path: Path, doubt: str) -> InputError:
    advice = "If they are reflectance, convert the file first, and state its unit: percent or fraction."
    return file_error(path, f"{doubt} {advice}", options=["unit"])


def percent_from_counts(sample: NDArray, dark: NDArray, white: NDArray) -> NDArray[np.float64]:
    """Where the white reading equals the dark one there is no signal, which instruments write as 0."""
    return np.divide(100 * (sample - dark), white - dark, out=np.zeros(len(sample)), where=white != dark)


def as_reflectance(
    path: Path, ids: Sequence[str], wavelengths: NDArray, values: NDArray, unit: Unit | None, label: str = ""
) -> Spectra:
    """Spectra as fractions on rising wavelengths. Without a unit, the size of the values must settle it.

    `label` is what the file says of the values.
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
    judged = values[:, visible] if visible.any() else values
    peaks = np.percentile(judged, 95, axis=1)
    divisor = 100 if (unit or _evident_unit(path, ids, judged, peaks)) == "percent" else 1
    ceiling = _MAX_SPECULAR_FRACTION if divisor == 100 and "reflectance" in label.lower() else MAX_FRACTION
    if peaks.max() / divisor > ceiling or np.median(judged) / divisor < _MIN_TYPICAL_FRACTION:
        raise file_error(
            path,
            f"values from {judged.min():.4g} to {judged.max():.4g} are not reflectance; they look like raw "
            "counts. Export reflectance against a white standard.",
        )
    return Spectra(tuple(ids), wavelengths, values / divisor)


def _outside_overlaps(wavelengths: NDArray) -> NDArray[np.bool_]:
    """Where the ranges of two detectors overlap, each keeps its half. Mixed, they would make a sawtooth."""
    kept, backwards = np.ones(len(wavelengths), bool), -np.diff(wavelengths)
    joins = np.flatnonzero(backwards > 0) + 1
    if len(joins) > _MOST_OVERLAPS or backwards.max() > _WIDEST_OVERLAP_SHARE * np.ptp(wavelengths):
        return kept
    for join in joins:
        before, after = wavelengths[:join], wavelengths[join:]
        # One row out of order is no overlap: there the two parts do not share a stretch.
        if min(np.sum(before >= after[0]), np.sum(after <= before[-1])) > 1:
            middle = (before[-1] + after[0]) / 2
            kept &= np.concatenate([before <= middle, after > middle])
    return kept


def _evident_unit(path: Path, ids: Sequence[str], values: NDArray, peaks: NDArray) -> Unit:
    above = peaks > MAX_FRACTION
    if not above.any():
        if np.median(values) > _MAX_TYPICAL_FRACTION:
            raise unknown_unit(path, "its values could be percent or fractions.")
        return "fraction"
    # The blackest patches of a chart stay under 1 %, but they are few.
    if np.mean(peaks <= 1) > 1 / 3:
        in_percent = [ids[row] for row in np.flatnonzero(above).tolist()]
        raise file_error(
            path, f"{list_ids(in_percent)} seem to be in percent and others to be fractions. Use one unit."
        )
    return "percent"
