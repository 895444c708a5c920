"""A fitted calibration, and what it predicts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibration.assay import Assay
from calibration.chunks import in_chunks
from calibration.devices import check_tone_curve, require_device_rgb, verify_origin
from calibration.measurements import Chips, Estimate, Validation
from calibration.models.layered import LayeredModel
from calibration.models.leaf import LeafModel
from calibration.models.leaf_prior import Backing
from calibration.models.network import Network
from calibration.screening import LeftOut
from calibration.uncertainty import ErrorBound, Gamut, metamerism_de00
from imaging import Image, InputError, Origin, Setting, Spectra, spectra_to_lab

if TYPE_CHECKING:
    from calibration.glare import Glare
    from imaging import ColourLut

Subject = Literal["general", "leaves"]

LUT_NODES = 33
# Hue is discontinuous at red and at grey, so a network that takes it as an input needs a fine table.
_NETWORK_LUT_NODES = 97
# Metamerism: a leaf and a chip with the same RGB can differ in colour. Errors on chips cannot show this.
_LEAF_METAMERISM_DE00 = 3.0
_DEPTH_OF_FULL_SCALE = {255.0: 8, 65535.0: 16}


@dataclass(frozen=True, eq=False)
class Prediction(Estimate):
    """Predicted colours with their uncertainty. Each array has the input's shape, without its last axis."""

    de00_p90: NDArray[np.float64]
    """The ΔE00 error that 90 % of such predictions stay under."""
    outside: NDArray[np.bool_]
    """Whether the colour lies outside those that the model was fitted on."""
    leaf_weight: NDArray[np.float64]
    """The leaf model's weight in the prediction, from 0 to 1."""

    def __repr__(self) -> str:
        return f"Prediction({self.de00_p90.size} colours{'' if self.spectra is None else ' with spectra'})"


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration:
    """Converts one device's RGB to CIELAB under D50 and, if it was fitted to spectra, to reflectance.

    `predict(rgb, subject="general", backing="white")` takes (..., 3) RGB from 0 to 1. It gives `lab`,
    `spectra` at `WAVELENGTHS`, and `de00_p90`, the ΔE00 that 90 % of such predictions stay under. `to_lab()`
    gives a fast function from pixels to CIELAB.

    Attributes:
        device, settings: The device and settings that it is valid for, if they are known.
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
    """If set, it makes the predictions, and `layered` only measures the distance from the chips."""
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
    """The mean held-out ΔE00 between the chips' RGB and the RGB predicted from their spectra."""
    leaf_models: Mapping[Backing, LeafModel] = field(default_factory=dict)
    assay: Assay | None = None
    models_version: int = 1
    """1 for the models of leaflab 0.2.0, which `refit_calibration` brings up to date."""
    lab_table: NDArray[np.float32] | None = field(default=None, repr=False)
    """The table of `to_lab`, if it was loaded from a file. A network's table is not stored."""

    def __repr__(self) -> str:
        fit = f"{len(self.used)} chips, mean ΔE00 {self.validation.mean:.2f}"
        return f"Calibration({self.device or 'unnamed device'}, {self.model_name} model, {fit})"

    @cached_property
    def used(self) -> Chips:
        """The chips that the model was fitted on: `chips` without `left_out`."""
        return self.chips.without([chip.row for chip in self.left_out])

    @property
    def has_spectra(self) -> bool:
        return self.chips.spectra is not None

    def leaf_bound(self, backing: Backing = "white") -> Literal["simulated", "measured"] | None:
        """Whether the leaf model's error bound is from simulated or measured leaves.

        None if there is none.
        """
        if backing not in self.leaf_models:
            return None
        return "simulated" if self.leaf_models[backing].measured is None else "measured"

    @cached_property
    def metamerism_de00(self) -> float | None:
        """The extra error, to add in quadrature, for materials unlike the chips. None without spectra."""
        return None if self.sensitivities is None else metamerism_de00(self.sensitivities)

    def estimate(self, rgb: NDArray) -> Estimate:
        """Apply the general model to (n, 3) RGB from 0 to 1, without computing the uncertainty."""
        return (self.network or self.layered).estimate(rgb)

    def predict(self, rgb: ArrayLike, subject: Subject = "general", backing: Backing = "white") -> Prediction:
        """Predict from (..., 3) RGB from 0 to 1. A leaf's colour includes the effect of its backing."""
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
        """Like `predict` for (n, 3) RGB, without the uncertainty. Also returns the leaf model's weights."""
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
        """Return the fraction of (n, 3) RGB that `predict` would mark `outside`, much faster."""
        leaves = self.leaf_models.get(backing) if subject == "leaves" else None
        return float(self._is_outside(rgb, leaves.weight(rgb) if leaves else np.zeros(len(rgb))).mean())

    def _is_outside(self, rgb: NDArray, leaf_weight: NDArray) -> NDArray[np.bool_]:
        return self.gamut.excludes(self.layered.trend.lab(rgb)) & (leaf_weight < 0.5)

    def _de00_p90(
        self, rgb: NDArray, estimate: Estimate, weight: NDArray, subject: Subject, backing: Backing
    ) -> NDArray[np.float64]:
        reference_error = self.chips.reference_de00
        bound = np.hypot(self.bound.de00_p90(estimate.lab, self.layered.variance(rgb)), reference_error)
        if subject == "leaves":
            bound = np.hypot(bound, max(self.metamerism_de00 or 0, _LEAF_METAMERISM_DE00))
        if len(near := np.flatnonzero(weight)):
            model = self.leaf_models[backing]
            # Measured leaves have their own reference, with its own error.
            reference_error = model.measured.reference_de00 if model.measured else reference_error
            leaf_error = np.hypot(model.de00_p90(rgb[near], estimate.lab[near]), reference_error)
            bound[near] += weight[near] * (leaf_error - bound[near])
        return bound

    def chlorophyll(self, spectra: NDArray) -> NDArray[np.float64] | None:
        """Estimate µg/cm² or SPAD units from (..., 31) predicted leaf spectra. None if there is no assay."""
        return (
            None if self.assay is None else self.assay.estimate(spectra_to_lab(spectra), np.asarray(spectra))
        )

    def remaining_variance(self, rgb: NDArray) -> NDArray[np.float64]:
        """Return the model's variance at (n, 3) RGB: 1 near many chips, and larger where more would help."""
        return self.layered.variance(rgb)

    @property
    def lut_warp(self) -> float:
        """The `ColourLut.warp` that spaces the nodes evenly in lightness."""
        return max(1.0, 3 / self.layered.trend.gamma)

    def to_lab(self) -> "ColourLut":
        """Return the general model as a lookup table from (..., 3) pixels to CIELAB."""
        return self._lut

    @cached_property
    def _lut(self) -> "ColourLut":
        from imaging import ColourLut

        if self.lab_table is not None and self.network is None:
            return ColourLut(self.lab_table, self.lut_warp)
        return self.tabulate(lambda rgb: self.estimate(rgb).lab)

    def tabulate(self, function: Callable[[NDArray], NDArray]) -> "ColourLut":
        """Tabulate a function from (n, 3) RGB to (n, 3) values, finely enough for this model."""
        from imaging import ColourLut

        nodes = ColourLut.nodes(_NETWORK_LUT_NODES if self.network else LUT_NODES, self.lut_warp)
        return ColourLut.of(in_chunks(function, nodes), self.lut_warp)

    def check_device(self, origin: Origin) -> bool:
        """Whether an image is known to come from the calibrated device. Raises if it is known not to."""
        return verify_origin(self.device, self.settings, origin)

    def check_pixels(self, image: Image) -> None:
        """Raise if the image is not a device's RGB, or clearly has another tone curve than the chips had."""
        require_device_rgb(image)
        depth = self.settings.get("depth", _DEPTH_OF_FULL_SCALE.get(self.rgb_max))
        check_tone_curve(depth, self.layered.trend.gamma, image)

    def correct(self, image: Image) -> Image:
        """Check the image, and apply the glare correction that the chips had, if any."""
        self.check_pixels(image)
        if self.glare is None:
            return image
        from calibration.glare import remove_glare

        return remove_glare(image, self.glare)


def check_subject(subject: Subject, backing: Backing) -> None:
    if subject not in get_args(Subject) or backing not in get_args(Backing):
        raise InputError("The subject must be general or leaves, and the backing white or black.")
