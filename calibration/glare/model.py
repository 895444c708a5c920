"""The model of glare.

Light from the page is reflected inside the scanner and lights the page again, so each spot reads
`1 + glow` times too bright. The glow is the linear image blurred by a sum of Gaussians.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import InputError

_MAX_TERMS = 8
_MAX_SIGMA_MM = 100.0


@dataclass(frozen=True)
class Glare:
    gamma: float
    """The power that makes the scanner's values linear."""
    sigmas_mm: tuple[float, ...]
    weights: tuple[float, ...]
    """For each Gaussian, the glow from a surround at full scale."""

    def __post_init__(self) -> None:
        if not (
            0.5 <= self.gamma <= 4
            and 0 < len(self.sigmas_mm) == len(self.weights) <= _MAX_TERMS
            and all(0 < sigma <= _MAX_SIGMA_MM for sigma in self.sigmas_mm)
            and all(0 <= weight < np.inf for weight in self.weights)
        ):
            raise InputError(f"These glare parameters are not plausible: {self}. Measure the glare again.")

    @property
    def strength(self) -> float:
        """How much lighter a speck reads on full-scale white than on black, as a fraction of linear light."""
        return sum(self.weights)

    def gain(self, values: NDArray[np.float32], mm_per_px: float) -> NDArray[np.float32]:
        """Return the factor by which glare has raised each of these (H, W, 3) values from 0 to 1."""
        linear = cv2.pow(values, self.gamma)
        glow = sum(
            weight * blur(linear, sigma / mm_per_px)
            for sigma, weight in zip(self.sigmas_mm, self.weights, strict=True)
            if weight
        )
        return cv2.pow(np.ones_like(linear) + glow, 1 / self.gamma)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        try:
            sigmas, weights = (tuple(map(float, fields[name])) for name in ("sigmas_mm", "weights"))
            return cls(float(fields["gamma"]), sigmas, weights)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"The stored glare is damaged: {error}") from error


def blur(values: NDArray[np.float32], sigma_px: float) -> NDArray[np.float32]:
    """Gaussian blur, assuming that whatever lies outside the scan looks like its edge."""
    return cv2.GaussianBlur(values, (0, 0), sigma_px, borderType=cv2.BORDER_REPLICATE)
