"""The chips that a calibration is fitted on, its estimates, and their errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imaging import InputError, Spectra, delta_e00, spectra_to_lab

if TYPE_CHECKING:
    from imaging.tables import Samples

_MAX_PLAUSIBLE_LAB = 250.0


@dataclass(frozen=True, eq=False)
class Chips:
    """Samples of known colour, which a calibration is fitted to.

    Make them with `Chips.from_samples(pairs)`, from what `read_pairs` gives, or `Chips.from_spectra(rgb,
    spectra)`.

    Attributes:
        ids: Their names.
        rgb: The device's RGB for each, from 0 to 1.
        lab: Their CIELAB under D50.
        spectra: Their reflectance, or None.

    Example:
        >>> pairs = leaflab.read_pairs("demo/chips_rgb.csv", "demo/chips_spectra.csv", rgb_max=255)
        >>> leaflab.Chips.from_samples(pairs)
        Chips(... with spectra)
    """

    ids: tuple[str, ...]
    rgb: NDArray[np.float64]
    spectra: Spectra | None
    lab: NDArray[np.float64]
    reference_de00: float = 0.0
    """The 90 % error bound of the reference itself, which cross-validation cannot reveal."""

    def __post_init__(self) -> None:
        # A calibration file is read back only if it holds exactly these types.
        object.__setattr__(self, "ids", tuple(map(str, self.ids)))
        object.__setattr__(self, "rgb", np.asarray(self.rgb, np.float64))
        object.__setattr__(self, "lab", np.asarray(self.lab, np.float64))
        object.__setattr__(self, "reference_de00", float(self.reference_de00))
        count = len(self.ids)
        spectra_count = count if self.spectra is None else len(self.spectra)
        if not (self.rgb.shape == self.lab.shape == (count, 3) and spectra_count == count):
            raise InputError(f"Each of the {count} chips needs one RGB triple and one reference.")
        usable = ((self.rgb >= 0) & (self.rgb <= 1) & (np.abs(self.lab) < _MAX_PLAUSIBLE_LAB)).all(axis=1)
        if not usable.all():
            raise InputError(
                f"Chip {self.ids[np.argmin(usable)]} has a missing or impossible value. "
                "RGB must lie between 0 and full scale, and the reference must be a surface colour."
            )

    @classmethod
    def from_spectra(cls, rgb: ArrayLike, spectra: Spectra) -> Self:
        """Make chips from (n, 3) RGB from 0 to 1 and n spectra.

        Lab is computed from the whole measured range.
        """
        lab = spectra_to_lab(spectra.values, spectra.wavelengths)
        return cls(spectra.ids, np.asarray(rgb, dtype=np.float64), spectra, lab)

    @classmethod
    def from_samples(cls, samples: "Samples") -> Self:
        """Make chips from the result of `read_pairs`."""
        if samples.rgb is None or samples.lab is None:
            raise InputError("Chips need both RGB and reference values.")
        return cls(samples.ids, samples.rgb, samples.spectra, samples.lab, samples.reference_de00)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Sequence[int] | NDArray) -> Self:
        """The chips at these row numbers, or where this boolean array is true."""
        chosen = np.arange(len(self))[rows]
        spectra = None if self.spectra is None else self.spectra.take(chosen)
        ids = tuple(self.ids[row] for row in chosen)
        return replace(self, ids=ids, rgb=self.rgb[chosen], spectra=spectra, lab=self.lab[chosen])

    def without(self, rows: Sequence[int]) -> Self:
        return self.take(np.delete(np.arange(len(self)), np.asarray(rows, np.intp)))

    @cached_property
    def reflectance(self) -> NDArray[np.float64] | None:
        """The spectra on `WAVELENGTHS`."""
        return None if self.spectra is None else self.spectra.resample().values

    def __repr__(self) -> str:
        return f"Chips({len(self)} {'without' if self.spectra is None else 'with'} spectra)"


@dataclass(frozen=True, eq=False)
class Estimate:
    """A model's (n, 3) CIELAB under D50 and any matching (n, 31) spectra on `WAVELENGTHS`."""

    lab: NDArray[np.float64]
    spectra: NDArray[np.float64] | None


@dataclass(frozen=True, eq=False)
class Validation:
    """Estimates for held-out chips, with each one's ΔE00 and spectral RMS error."""

    lab: NDArray[np.float64]
    spectra: NDArray[np.float64] | None
    de00: NDArray[np.float64]
    rms: NDArray[np.float64] | None

    @classmethod
    def of(cls, estimate: Estimate, chips: Chips) -> Self:
        rms = None
        if estimate.spectra is not None and chips.reflectance is not None:
            rms = np.sqrt(np.mean((estimate.spectra - chips.reflectance) ** 2, axis=1))
        return cls(estimate.lab, estimate.spectra, delta_e00(estimate.lab, chips.lab), rms)

    @property
    def mean(self) -> float:
        return float(self.de00.mean())

    @property
    def p90(self) -> float:
        return float(np.quantile(self.de00, 0.9))

    @property
    def max(self) -> float:
        return float(self.de00.max())

    @property
    def spectral_rms(self) -> float | None:
        return None if self.rms is None else float(self.rms.mean())
