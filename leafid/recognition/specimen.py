"""One leaf cut out of its image. Recognition uses only this, and a library stores only this."""

from dataclasses import dataclass
from enum import StrEnum
from math import isqrt

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import Image, Region, ToLab
from leafid.blade import blade_mask
from leafid.recognition.statistics import even_sample, median, quantiles

# Larger blades are reduced to this many pixels across.
_MAX_DIAMETER = 480
_MAX_MASK_SIDE = 720
# A blade's edge is read from the picture below the first size, and from the mask above the second.
_REFINED_DIAMETERS = (320, 420)
_MARGIN_SHARE = 0.05
_SCENE_SIDE = 256
_SAMPLE_SIZE = 3000
# Below these a surface has no colour (C*) or no texture (range of L*).
_MIN_CHROMA = 1.5
_MIN_LIGHTNESS_RANGE = 0.3
_NEAR_BLACK, _NEAR_WHITE = 1.5, 98.0
_MIN_EDGE_CONTRAST = 8.0


class Kind(StrEnum):
    COLOUR = "colour"
    GREY = "grey"
    SILHOUETTE = "silhouette"


@dataclass(frozen=True, eq=False)
class Specimen:
    lab: NDArray[np.float32]
    """The blade and a little of its surroundings."""
    coverage: NDArray[np.uint8] | None
    """How much of each pixel is blade tissue, from 0 to 255. None if the leaf's outline was not found."""
    kind: Kind
    scene: NDArray[np.float32] | None = None
    """The whole picture in Lab, if this leaf is its only subject."""


def cut_specimen(image: Image, region: Region, to_lab: ToLab, *, refine: bool = True) -> Specimen:
    """Cut a leaf's blade out of an image. `refine` reads a small blade's edge again from the picture."""
    mask_zoom = min(_MAX_MASK_SIDE / max(region.mask.shape), 1)
    small = resize(region.mask.view(np.uint8) * np.uint8(255), mask_zoom)
    blade = blade_mask(solid(small))
    left, top, width, height = np.array(cv2.boundingRect(blade.view(np.uint8))) / mask_zoom
    size = _diameter(blade) / mask_zoom
    margin = _MARGIN_SHARE * size + 4
    rows = _span(region.top + top, height, margin, image.height)
    columns = _span(region.left + left, width, margin, image.width)
    lab = to_lab(resize(image.pixels[rows, columns], min(_MAX_DIAMETER / size, 1)))

    zoom = np.array(lab.shape[1::-1]) / (columns.stop - columns.start, rows.stop - rows.start)
    stretch = zoom * region.mask.shape[::-1] / small.shape[::-1]
    shift = zoom * (region.left - columns.start, region.top - rows.start) + (stretch - 1) / 2
    tissue = small * cv2.dilate(blade.view(np.uint8), None)
    coverage = cv2.warpAffine(tissue, np.column_stack([np.diag(stretch), shift]), lab.shape[1::-1])
    if refine and (share := np.interp(size, _REFINED_DIAMETERS, (1, 0))):
        coverage = cv2.addWeighted(_refine_edge(lab, coverage), share, coverage, 1 - share, 0)
    kind = _kind(lab, coverage, image.is_grey)
    return Specimen(
        lab, coverage, Kind.SILHOUETTE if kind is Kind.GREY and _is_ink(image, region, to_lab) else kind
    )


def whole_picture(image: Image, to_lab: ToLab) -> Specimen:
    """A specimen for a picture in which the leaf could not be told from its background."""
    lab = to_lab(resize(image.pixels, min(_SCENE_SIDE / max(image.height, image.width), 1)))
    return Specimen(lab, None, _kind(lab, np.ones(lab.shape[:2], np.uint8), image.is_grey), lab)


def solid(coverage: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """The pixels that are mostly leaf. For a leaf thinner than a pixel, those that are most covered."""
    return coverage > coverage.max() // 2


def interior_pixels(lab: NDArray[np.float32], blade: NDArray[np.bool_]) -> NDArray[np.float32]:
    """An even sample of the blade's pixels, away from its rim unless it is nearly all rim."""
    core = cv2.erode(blade.view(np.uint8), np.ones((5, 5), np.uint8)).view(np.bool_)
    is_thick = np.count_nonzero(core) > np.count_nonzero(blade) / 10
    return lab.reshape(-1, 3).take(even_sample(core if is_thick else blade, _SAMPLE_SIZE), axis=0)


def _diameter(mask: NDArray[np.bool_]) -> float:
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return 2 * cv2.minEnclosingCircle(np.vstack(contours))[1] + 1


def resize(pixels: NDArray, zoom: float) -> NDArray:
    """Scale a picture. Halving, which OpenCV does quickly, covers most of a large reduction."""
    width, height = (max(round(side * zoom), 1) for side in pixels.shape[1::-1])
    while pixels.shape[0] >= 2 * height and pixels.shape[1] >= 2 * width:
        half = (pixels.shape[1] // 2, pixels.shape[0] // 2)
        pixels = cv2.resize(pixels[: 2 * half[1], : 2 * half[0]], half, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def _span(start: float, length: float, margin: float, limit: int) -> slice:
    return slice(max(round(start - margin), 0), min(round(start + length + margin), limit))


def _kind(lab: NDArray[np.float32], coverage: NDArray[np.uint8], is_grey: bool) -> Kind:
    lightness, a, b = interior_pixels(lab, solid(coverage)).T
    darkest, typical, lightest = quantiles(lightness, (0.1, 0.5, 0.9))
    # JPEG and resizing leave ripples on a narrow silhouette, but most of it stays black or white.
    if lightest - darkest < _MIN_LIGHTNESS_RANGE or not _NEAR_BLACK < typical < _NEAR_WHITE:
        return Kind.SILHOUETTE
    return Kind.GREY if is_grey or np.hypot(a, b).mean() < _MIN_CHROMA else Kind.COLOUR


def _is_ink(image: Image, region: Region, to_lab: ToLab) -> bool:
    """Whether a leaf is black or white in the file itself. Reducing a needle's silhouette makes it grey."""
    step = isqrt(region.area_px // _SAMPLE_SIZE) + 1
    pixels = image.pixels[region.box][::step, ::step][region.mask[::step, ::step]]
    return len(pixels) > 0 and not _NEAR_BLACK < median(to_lab(pixels[None])[0, :, 0]) < _NEAR_WHITE


def _refine_edge(lab: NDArray[np.float32], coverage: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Read the share of leaf in each edge pixel from its lightness, to show teeth smaller than a pixel."""
    lightness = np.ascontiguousarray(lab[..., 0])
    mask = solid(coverage).view(np.uint8)
    inner, outer = cv2.erode(mask, None), cv2.dilate(mask, None)
    band = np.flatnonzero(outer > inner)

    def nearby_mean(where: NDArray[np.uint8]) -> tuple[NDArray, NDArray]:
        total = cv2.boxFilter(lightness * where, -1, (7, 7), normalize=False).take(band)
        count = cv2.boxFilter(where, -1, (7, 7), normalize=False).take(band)
        return total / np.maximum(count, 1), count > 0

    (leaf, has_leaf), (ground, has_ground) = nearby_mean(inner), nearby_mean(1 - outer)
    is_clear = has_leaf & has_ground & (np.abs(leaf - ground) >= _MIN_EDGE_CONTRAST)
    share = (lightness.take(band) - ground)[is_clear] / (leaf - ground)[is_clear]
    refined = coverage.copy()
    refined.put(band[is_clear], np.rint(np.clip(share, 0, 1) * 255).astype(np.uint8))
    return refined if refined.max() >= coverage.max() else coverage
