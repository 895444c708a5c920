"""A fitted calibration, and what it predicts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibration.devices import check_tone_curve, require_device_rgb, verify_origin
from calibration.measurements import Chips, Estimate, Validation
from calibration.models.layered import LayeredModel
from calibration.models.leaf import LeafModel
from calibration.models.leaf_prior import Backing
from calibration.models.network import Network
from calibration.pigments import Assay
from calibration.screening import LeftOut
from calibration.uncertainty import ErrorBound, Gamut, metamerism_de00
from imaging import Image, InputError, Origin, Setting, Spectra, spectra_to_lab

if TYPE_CHECKING:
    from calibration.glare import Glare
    from imaging import ColourLut

Subject = Literal["general", "leaves"]

LUT_NODES = 33
# Hue jumps at red and at grey. Only a fine table follows a network that takes it as an input.
_NETWORK_LUT_NODES = 97
_NODES_AT_ONCE = 1 << 12
# A leaf and a chip that give the same RGB differ in colour, which no error among chips can show.
_LEAF_METAMERISM_DE00 = 3.0
_DEPTH_OF_FULL_SCALE = {255.0: 8, 65535.0: 16}


@dataclass(frozen=True, eq=False)
class Prediction(Estimate):
    de00_p90: NDArray[np.float64]
    """The error that nine in ten such predictions stay under."""
    outside: NDArray[np.bool_]
    """The colour lies beyond those that the model was fitted on."""
    leaf_weight: NDArray[np.float64]
    """The share of the prediction that comes from the leaf model."""

    def __repr__(self) -> str:
        return f"Prediction({self.de00_p90.size} colours{'' if self.spectra is None else ' with spectra'})"


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration:
    """What one device's RGB means, as CIELAB under D50 and, if it was fitted to spectra, as reflectance.

    `predict(rgb, subject="general", backing="white")` takes (..., 3) RGB from 0 to 1. It gives `lab`,
    `spectra`
    at `WAVELENGTHS`, and `de00_p90`, the ΔE00 that nine in ten such predictions stay under. `to_lab()` gives
    a quick function from pixels to CIELAB.

    Attributes:
        device, settings: What it holds for, if that is known.
        chips: The `Chips` that it was fitted to.
        validation: Their cross-validated errors. `validation.mean` is in ΔE00.

    Example:
        >>> calibration = leaflab.load_calibration("demo/scanner.cal")
        >>> calibration.predict([[0.2, 0.35, 0.2]], subject="leaves").spectra.shape
        (1, 31)
    """

    chips: Chips
    left_out: tuple[LeftOut, ...]
    model_name: str
    layered: LayeredModel
    network: Network | None
    """Where there is one, it gives the estimates, and `layered` only says how near the chips a colour is."""
    validation: Validation
    bound: ErrorBound
    gamut: Gamut
    device: str | None = None
    settings: Mapping[str, Setting] = field(default_factory=dict)
    glare: "Glare | None" = None
    rgb_max: float = 255.0
    """Full scale in the table that was fitted."""
    sensitivities: Spectra | None = None
    sensitivity_misfit: float | None = None
    """The mean held-out ΔE00 between the chips' RGB and what the sensitivities make of their spectra."""
    leaf_models: Mapping[Backing, LeafModel] = field(default_factory=dict)
    assay: Assay | None = None
    models_version: int = 1
    """1 for the models of leaflab 0.2.0, which `refit_calibration` brings up to date."""
    lab_table: NDArray[np.float32] | None = field(default=None, repr=False)
    """The nodes of `to_lab`, where a file supplied them. A network's are quick to make afresh."""

    def __repr__(self) -> str:
        fit = f"{len(self.used)} chips, mean ΔE00 {self.validation.mean:.2f}"
        return f"Calibration({self.device or 'unnamed device'}, {self.model_name} model, {fit})"

    @cached_property
    def used(self) -> Chips:
        return self.chips.without([chip.row for chip in self.left_out])

    @property
    def has_spectra(self) -> bool:
        return self.chips.spectra is not None

    def leaf_bound(self, backing: Backing = "white") -> Literal["simulated", "measured"] | None:
        """What the error bound of leaves on this backing rests on. None if there is no leaf model."""
        if backing not in self.leaf_models:
            return None
        return "simulated" if self.leaf_models[backing].measured is None else "measured"

    @cached_property
    def metamerism_de00(self) -> float | None:
        """What to add in quadrature to the general bound for materials unlike the chips. Needs spectra."""
        return None if self.sensitivities is None else metamerism_de00(self.sensitivities)

    def estimate(self, rgb: NDArray) -> Estimate:
        """The general model's answer for (count, 3) RGB, without the cost of its uncertainty."""
        return (self.network or self.layered).estimate(rgb)

    def predict(self, rgb: ArrayLike, subject: Subject = "general", backing: Backing = "white") -> Prediction:
        """From (..., 3) RGB between 0 and 1. A leaf is described as it looks on its backing."""
        check_subject(subject, backing)
        given = np.asarray(rgb, dtype=np.float64)
        if given.shape[-1:] != (3,) or not np.all(np.abs(given - 0.5) <= 0.5 + 1e-6):
            raise InputError("RGB must be triples of numbers from 0 to 1. Divide them by their full scale.")
        rows = np.clip(given, 0, 1).reshape(-1, 3)
        estimate, weight = self.estimate_with_weight(rows, subject, backing)
        prediction = Prediction(
            estimate.lab,
            estimate.spectra,
            self._de00_p90(rows, estimate, weight, subject, backing),
            self._is_outside(rows, weight),
            weight,
        )
        shaped = {
            name: values.reshape(given.shape[:-1] + values.shape[1:])
            for name, values in vars(prediction).items()
            if values is not None
        }
        return replace(prediction, **shaped)

    def estimate_with_weight(
        self, rgb: NDArray, subject: Subject, backing: Backing
    ) -> tuple[Estimate, NDArray[np.float64]]:
        """`predict`'s colours and spectra for (count, 3) RGB, and the leaf model's share in each."""
        general = self.estimate(rgb)
        if subject == "general" or backing not in self.leaf_models:
            return general, np.zeros(len(rgb))
        weight = self.leaf_models[backing].weight(rgb)
        near = np.flatnonzero(weight)
        leaf, share = self.leaf_models[backing].model.estimate(rgb[near]), weight[near, None]
        lab, spectra = general.lab, general.spectra
        if spectra is None or leaf.spectra is None:
            lab[near] += share * (leaf.lab - lab[near])
        else:
            spectra[near] += share * (leaf.spectra - spectra[near])
            lab[near] = spectra_to_lab(spectra[near])
        return Estimate(lab, spectra), weight

    def share_outside(self, rgb: NDArray, subject: Subject, backing: Backing) -> float:
        """The mean of `predict`'s `outside` for (count, 3) RGB, at a small part of the cost."""
        leaves = self.leaf_models.get(backing) if subject == "leaves" else None
        return float(self._is_outside(rgb, leaves.weight(rgb) if leaves else np.zeros(len(rgb))).mean())

    def _is_outside(self, rgb: NDArray, leaf_weight: NDArray) -> NDArray[np.bool_]:
        return self.gamut.excludes(self.layered.trend.lab(rgb)) & (leaf_weight < 0.5)

    def _de00_p90(
        self, rgb: NDArray, estimate: Estimate, weight: NDArray, subject: Subject, backing: Backing
    ) -> NDArray[np.float64]:
        of_reference = self.chips.reference_de00
        bound = np.hypot(self.bound.de00_p90(estimate.lab, self.layered.variance(rgb)), of_reference)
        if subject == "leaves":
            bound = np.hypot(bound, max(self.metamerism_de00 or 0, _LEAF_METAMERISM_DE00))
        if len(near := np.flatnonzero(weight)):
            model = self.leaf_models[backing]
            # Measured leaves bring a reference of their own.
            of_reference = model.measured.reference_de00 if model.measured else of_reference
            of_leaf = np.hypot(model.de00_p90(rgb[near], estimate.lab[near]), of_reference)
            bound[near] += weight[near] * (of_leaf - bound[near])
        return bound

    def chlorophyll(self, spectra: NDArray) -> NDArray[np.float64] | None:
        """µg/cm² or SPAD units from predicted leaf spectra, once assayed leaves have been supplied."""
        return (
            None if self.assay is None else self.assay.estimate(spectra_to_lab(spectra), np.asarray(spectra))
        )

    def remaining_variance(self, rgb: NDArray) -> NDArray[np.float64]:
        """1 where more chips would teach nothing, and larger the more they would."""
        return self.layered.variance(rgb)

    @property
    def lut_warp(self) -> float:
        """The spacing of nodes that is even in lightness."""
        return max(1.0, 3 / self.layered.trend.gamma)

    def to_lab(self) -> "ColourLut":
        """The general model as a lookup table for pixels."""
        return self._lut

    @cached_property
    def _lut(self) -> "ColourLut":
        from imaging import ColourLut

        if self.lab_table is not None and self.network is None:
            return ColourLut(self.lab_table, self.lut_warp)
        return self.tabulate(lambda rgb: self.estimate(rgb).lab)

    def tabulate(self, function: Callable[[NDArray], NDArray]) -> "ColourLut":
        """A function from (count, 3) RGB to three values, as a table that is fine enough for this model."""
        from imaging import ColourLut

        nodes = ColourLut.nodes(_NETWORK_LUT_NODES if self.network else LUT_NODES, self.lut_warp)
        return ColourLut.of(in_parts(function, nodes), self.lut_warp)

    def check_device(self, origin: Origin) -> bool:
        """Whether an image is known to come from the calibrated device. Raises if it is known not to."""
        return verify_origin(self.device, self.settings, origin)

    def check_pixels(self, image: Image) -> None:
        """Raise if the image is not a device's RGB, or clearly has another tone curve than the chips had."""
        require_device_rgb(image)
        depth = self.settings.get("depth", _DEPTH_OF_FULL_SCALE.get(self.rgb_max))
        check_tone_curve(depth, self.layered.trend.gamma, image)

    def correct(self, image: Image) -> Image:
        """The image with the corrections that the chips had. Raises if it is not a device's RGB."""
        self.check_pixels(image)
        if self.glare is None:
            return image
        from calibration.glare import remove_glare

        return remove_glare(image, self.glare)


def check_subject(subject: Subject, backing: Backing) -> None:
    if subject not in get_args(Subject) or backing not in get_args(Backing):
        raise InputError("The subject must be general or leaves, and the backing white or black.")


def in_parts(function: Callable[[NDArray], NDArray], rgb: NDArray) -> NDArray:
    """A function of many rows, a few thousand at a time so that its work stays in the processor's cache."""
    return np.concatenate([function(part) for part in np.array_split(rgb, len(rgb) // _NODES_AT_ONCE + 1)])
