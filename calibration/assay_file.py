"""The `.assay` file: a chlorophyll or SPAD regression for one device, which needs no calibration."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from calibration.assay import Assay
from calibration.calibration import Calibration
from calibration.models.gaussian_process import GaussianProcess, Kernel
from calibration.models.leaf_prior import Backing
from imaging import InputError, Origin, read_archive, write_archive

VERSION = 1
_KIND = "assay"
_MAX_BYTES = 1 << 20
_SCORES = ("mean_root", "count", "rmse", "r2", "quantity")
_GREENS = ((0.15, 0.25, 0.1), (0.3, 0.45, 0.2), (0.55, 0.6, 0.25))
_FINGERPRINT_TOLERANCE = 0.3


def fingerprint(calibration: Calibration, backing: Backing) -> list[float]:
    """Return the CIELAB that a calibration gives to three greens. Two calibrations differ in these."""
    return calibration.predict(_GREENS, "leaves", backing).lab.ravel().round(3).tolist()


@dataclass(frozen=True, eq=False, repr=False)
class DeviceAssay:
    """Chlorophyll or SPAD from the colours that one device gives, fitted to your own assayed leaves.

    Attributes:
        assay: The fit. Its `rmse` is the leave-one-out error, in µg/cm² or SPAD units.
        device: The make and model in the pictures' metadata, or None if they gave none.
        colour_source: The `colour_source` of the assayed leaves, such as "srgb".

    Example:
        >>> leaves = {"L": range(30, 50), "a": [-12] * 20, "b": [18] * 20, "spad": range(60, 20, -2)}
        >>> fitted = leaflab.fit_chlorophyll(leaves, out="ivy.assay")
        >>> leaflab.DeviceAssay.open("ivy.assay").assay.column
        'spad'
    """

    assay: Assay
    device: str | None
    colour_source: str | None
    calibration_greens: list[float] | None = None

    def __repr__(self) -> str:
        return f"DeviceAssay({self.describe()})"

    def describe(self) -> str:
        device = (
            f"'{self.device}'" if self.device else "the device that took these pictures, which do not name it"
        )
        colour = f", with colour from {self.colour_source}" if self.colour_source else ""
        return f"{self.assay.describe()}. It is valid only for {device}{colour}."

    def check_calibration(self, calibration: Calibration | None, backing: Backing) -> None:
        """Raise unless this is the calibration that the assayed leaves were measured with, if any."""
        if self.calibration_greens is None:
            return
        if not calibration or not np.allclose(
            fingerprint(calibration, backing), self.calibration_greens, atol=_FINGERPRINT_TOLERANCE
        ):
            raise InputError(
                "The assay is valid only with the calibration and backing that its leaves were measured "
                "with. Use those.",
                options=["assay", "calibration"],
            )

    def check(self, origin: Origin, colour_source: str) -> bool:
        """Whether an image is known to match the assayed ones. Raises InputError if it is known not to."""
        if self.device and origin.device and self.device.casefold() != origin.device.casefold():
            raise InputError(
                f"The assay is for '{self.device}', but the image is from '{origin.device}'. Fit one for "
                "that device.",
                options=["assay"],
            )
        if self.colour_source not in (None, colour_source):
            raise InputError(
                f"The assay was fitted with colour from {self.colour_source}, but this image's comes from "
                f"{colour_source}. Measure it as the assayed leaves were measured.",
                options=["assay"],
            )
        # A camera chooses its own exposure and white balance. Only a colour card in the photo corrects them.
        is_repeatable = not origin.is_photo or colour_source == "card"
        return bool(self.device and origin.device) and is_repeatable

    def save(self, path: Path) -> None:
        assay, process = self.assay, self.assay.process
        manifest = {name: value for name, value in vars(self).items() if name != "assay"}
        manifest |= {"kernel": vars(process.kernel), **{name: getattr(assay, name) for name in _SCORES}}
        arrays = {"centres": process.centres, "weights": process.weights, "centre": assay.centre}
        write_archive(path, _KIND, VERSION, manifest, arrays)

    @classmethod
    def open(cls, path: str | PathLike) -> "DeviceAssay":
        """Read a file that `fit_chlorophyll` wrote."""
        try:
            manifest, arrays = read_archive(Path(path), _KIND, VERSION, _MAX_BYTES)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Check the name of the assay.") from None
        try:
            process = GaussianProcess(Kernel(**manifest["kernel"]), arrays["centres"], arrays["weights"])
            scores = {name: manifest[name] for name in _SCORES}
            assay = Assay(process, arrays["centre"], fitted_on="lab", **scores)
            assay.estimate(np.zeros(3))
            return cls(assay, manifest["device"], manifest["colour_source"], manifest["calibration_greens"])
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}). Fit it again.") from error
