"""Scenes of colour chips: atlas pages, loose chips and charts."""

from collections.abc import Sequence

import numpy as np

from imaging import InputError
from simulators.geometry import placing, rectangle
from simulators.layers import Patch
from simulators.paints import ncs_spectrum
from simulators.scene import A4_MM, Scene
from simulators.spectral import BACKINGS, Spectrum, backing_spectrum
from simulators.truth import ChipTruth

CHIP_MM = (14.0, 10.0)


def chip_page(
    names: Sequence[str],
    columns: int = 8,
    size_mm: tuple[float, float] = A4_MM,
    chip_mm: tuple[float, float] = CHIP_MM,
    gap_mm: float = 4,
) -> Scene:
    """Approximate NCS chips in rows, in the middle of a white page."""
    centres = _grid(len(names), columns, np.add(chip_mm, gap_mm), size_mm)
    chips = [ChipTruth(name, centre, ncs_spectrum(name)) for name, centre in zip(names, centres, strict=True)]
    return _scene(chips, np.zeros(len(chips)), chip_mm, size_mm, BACKINGS["white"])


def loose_chips(names: Sequence[str], seed: int = 0, columns: int = 7, backing: str = "grey") -> Scene:
    """Chips in rough rows, each slightly shifted and rotated as if placed by hand."""
    rng = np.random.default_rng(seed)
    centres = _grid(len(names), columns, np.array([25.0, 22.0]), A4_MM) + rng.uniform(-2, 2, (len(names), 2))
    chips = [ChipTruth(name, centre, ncs_spectrum(name)) for name, centre in zip(names, centres, strict=True)]
    return _scene(chips, rng.uniform(-30, 30, len(chips)), CHIP_MM, A4_MM, backing_spectrum(backing))


def patch_chart(spectra: Spectrum, patch_mm: float, gap_mm: float, surround: str = "black") -> Scene:
    """A card of square patches from (rows, columns, wavelengths) spectra. They are named 1, 2, 3..."""
    rows, columns = spectra.shape[:2]
    pitch = patch_mm + gap_mm
    size_mm = columns * pitch + gap_mm, rows * pitch + gap_mm
    centres = _grid(rows * columns, columns, np.full(2, pitch), size_mm)
    chips = [
        ChipTruth(str(index + 1), centre, spectra[divmod(index, columns)])
        for index, centre in enumerate(centres)
    ]
    return _scene(chips, np.zeros(len(chips)), (patch_mm, patch_mm), size_mm, backing_spectrum(surround))


def _grid(count: int, columns: int, pitch_mm: np.ndarray, size_mm: tuple[float, float]) -> np.ndarray:
    cells = np.column_stack(np.divmod(np.arange(count), columns)[::-1])
    last = cells.max(axis=0, initial=0)
    if np.any((last + 1) * pitch_mm > size_mm):
        raise InputError(f"{count} chips in {columns} columns do not fit on the page.")
    return (cells - last / 2) * pitch_mm + np.divide(size_mm, 2)


def _scene(
    chips: list[ChipTruth],
    turns: np.ndarray,
    chip_mm: tuple[float, float],
    size_mm: tuple[float, float],
    background: Spectrum,
) -> Scene:
    outline = rectangle(-chip_mm[0] / 2, -chip_mm[1] / 2, *chip_mm)
    layers = tuple(
        Patch((outline,), chip.spectrum, placement=placing(*chip.centre_mm) @ placing(degrees=degrees))
        for chip, degrees in zip(chips, turns, strict=True)
    )
    return Scene(*size_mm, background, layers, chips=tuple(chips))
