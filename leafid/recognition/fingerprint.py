"""Finding other images of the same physical leaf by its outline and markings, at any rotation or size."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

_POINTS = 256
# Markings are read along copies of the outline shrunk to these sizes, in this band of cycles around the leaf.
_RINGS = np.array([[0.4], [0.6], [0.8]])
_CYCLES = (6, 40)
_BLUR_SHARE = 1 / 60
# Root-mean-square gaps between aligned outlines, in units of their radius.
_SAME_GAP = 0.008
_SIMILAR_GAP = 0.02
_SAME_MARKINGS = 0.92
_SHIFTS_A_POINT = 8
_MAX_TRIED = 12

Fingerprint = Mapping[str, NDArray]


def fingerprint(outline: NDArray[np.complex128], lab: NDArray[np.float32] | None) -> dict[str, NDArray]:
    """The outline at unit size and, unless the leaf is a silhouette, the spectrum of its markings."""
    centre = outline.mean()
    offsets = (outline - centre)[:: len(outline) // _POINTS]
    radius = np.sqrt(np.mean(np.abs(offsets) ** 2))
    groups = {"outline": (offsets / radius).view(np.float64)}
    if lab is not None:
        side = 2 * int(_BLUR_SHARE * radius) + 1
        lightness = cv2.blur(cv2.extractChannel(lab, 0), (side, side))
        places = (centre + offsets * _RINGS).astype(np.complex64).view(np.float32).reshape(-1, _POINTS, 2)
        band = np.fft.rfft(cv2.remap(lightness, places, None, cv2.INTER_LINEAR))[:, : _CYCLES[1] + 1]
        band[:, : _CYCLES[0]] = 0
        band /= np.sqrt(np.abs(band) + 1e-6)  # so that the midrib, which every leaf has, does not dominate
        groups["markings"] = (band / (np.linalg.norm(band) + 1e-9)).ravel().view(band.real.dtype)
    return groups


def find_same_leaf(leaf: Fingerprint, others: Sequence[Fingerprint]) -> int | None:
    """The index of an image of the same physical leaf, if there is one."""
    own = np.fft.fft(leaf["outline"].view(np.complex64), norm="forward")
    spectra = np.fft.fft(np.array([other["outline"] for other in others]).view(np.complex64), norm="forward")
    # Rotation and mirroring do not change the harmonics' sizes, so those quickly rule out most leaves.
    apart = np.linalg.norm(np.abs(spectra) - np.abs(own), axis=1)
    for index in np.argsort(apart)[: min(np.count_nonzero(apart < _SIMILAR_GAP), _MAX_TRIED)]:
        gaps = np.sqrt(
            np.maximum(2 - 2 * np.abs(_correlations(*np.fft.fftshift([own, spectra[index]], -1))), 0)
        )
        if "markings" in leaf and "markings" in others[index]:
            bands = (
                each["markings"].view(np.complex64).reshape(len(_RINGS), -1) for each in (leaf, others[index])
            )
            likeness = _correlations(*bands).real.sum(axis=1)
            if np.any((gaps < _SIMILAR_GAP) & (likeness > _SAME_MARKINGS)):
                return int(index)
        elif gaps.min() < _SAME_GAP:
            return int(index)
    return None


def _correlations(first: NDArray, second: NDArray) -> NDArray:
    """From two curves' spectra, their correlation at each shift: as they are, and with one mirrored."""
    return np.fft.fft(np.stack([first.conj(), first]) * second, _SHIFTS_A_POINT * _POINTS)
