"""One leaf's colour and spectrum, with their source and error bound."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

import calibration as calibrations
from imaging import Encoding, full_scale, lab_to_xyz, xyz_to_lab
from leafid import Tissue
from leaflab.workflows.locate import Located

if TYPE_CHECKING:
    from calibration import Backing, Calibration, DeviceAssay

Row = dict[str, str | int | float | None]

_MAX_CLIPPED = 0.02
_MAX_OUTSIDE = 0.1
"""Shares of a leaf's tissue, above which its row is flagged."""
_ALL_ONE_MODEL = 0.95
_UNVERIFIED = frozenset({"device_unverified", "light_unverified"})


@dataclass(frozen=True)
class LeafColour:
    columns: Row
    spectrum: NDArray[np.float64] | None
    flags: tuple[str, ...]


def leaf_colour(
    tissue: Tissue, located: Located, backing: "Backing", device_assay: "DeviceAssay | None" = None
) -> LeafColour:
    """With chlorophyll or SPAD, from the assay that is given or else from the calibration's own."""
    colour = _mean_colour(tissue, located, backing)
    assay = device_assay.assay if device_assay else located.calibration and located.calibration.assay
    if not assay or "L" not in colour.columns or located.image.is_grey:
        return colour
    is_verified = not device_assay or device_assay.check(located.image.origin, located.colour_source)
    amount = float(assay.estimate(np.array([colour.columns[name] for name in "Lab"]), colour.spectrum))
    columns = {assay.column: None if np.isnan(amount) else amount, f"{assay.quantity}_rmse": assay.rmse}
    flags = {"unlike_assayed_leaves": np.isnan(amount), "assay_unverified": not is_verified}
    return LeafColour(colour.columns | columns, colour.spectrum, (*colour.flags, *filter(flags.get, flags)))


def _mean_colour(tissue: Tissue, located: Located, backing: "Backing") -> LeafColour:
    """The mean is taken in linear light, as a spectrometer would take it."""
    image = located.image
    if located.calibration is None and image.origin.settings.get("raw"):
        return LeafColour({"colour_source": "none"}, None, ("raw_uncalibrated",))
    flags: tuple[str, ...] = ("grey_image",) if image.is_grey else ()
    if image.encoding is not Encoding.LAB and _clipped_share(tissue.pixels) > _MAX_CLIPPED:
        flags += ("clipped",)
    spreads = cv2.meanStdDev(tissue.lab[None])[1].ravel().tolist()
    columns: Row = dict(zip(("L_sd", "a_sd", "b_sd"), spreads, strict=True))
    columns["colour_source"] = located.colour_source
    if located.calibration is None:
        flags += (image.origin.colour_doubt,) if image.origin.colour_doubt else ()
        mean_xyz = np.array(cv2.mean(lab_to_xyz(tissue.lab)[None])[:3])
        return LeafColour(columns | _lab_columns(mean_xyz), None, flags)
    calibrated = _calibrated_colour(tissue, located.calibration, backing)
    if located.colour_source == "calibration" and _UNVERIFIED.intersection(located.flags):
        # The bound was measured on the calibrated device in its light. It says nothing of any other.
        calibrated.columns.update(de00_p90=None, de00_basis=None)
    return LeafColour(columns | calibrated.columns, calibrated.spectrum, flags + calibrated.flags)


def _calibrated_colour(tissue: Tissue, calibration: "Calibration", backing: "Backing") -> LeafColour:
    values, shares = tissue.colour_groups()
    predicted = calibration.predict(values / full_scale(tissue.pixels), "leaves", backing)
    leaf_weight = shares @ predicted.leaf_weight
    model = (
        "leaf" if leaf_weight > _ALL_ONE_MODEL else "blend" if leaf_weight > 1 - _ALL_ONE_MODEL else "general"
    )
    columns = _lab_columns(shares @ lab_to_xyz(predicted.lab)) | {
        "colour_model": model,
        "de00_p90": float(shares @ predicted.de00_p90),
        "de00_basis": "chips" if model == "general" else calibration.leaf_bound(backing),
    }
    # What `calibrate leaves` and `calibrate chlorophyll` take.
    mean_rgb = 255 * (shares @ values) / full_scale(tissue.pixels)
    columns |= dict(zip(("rgb_r", "rgb_g", "rgb_b"), mean_rgb.tolist(), strict=True))
    flags: tuple[str, ...] = ("outside_calibration",) if shares @ predicted.outside > _MAX_OUTSIDE else ()
    if predicted.spectra is None:
        return LeafColour(columns, None, flags)
    spectrum = shares @ predicted.spectra
    columns |= {name: float(index) for name, index in calibrations.pigment_indices(spectrum).items()}
    return LeafColour(columns, spectrum, flags)


def _lab_columns(xyz: NDArray) -> Row:
    return dict(zip("Lab", xyz_to_lab(xyz).tolist(), strict=True))


def _clipped_share(pixels: NDArray) -> float:
    red, green, blue = ((pixels <= 0) | (pixels >= full_scale(pixels))).T
    return np.count_nonzero(red | green | blue) / len(pixels)
