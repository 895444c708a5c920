"""The real leaves that the network is fitted to, each cut out and labelled."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import srgb_to_lab
from leafid.lesions.labels import Label
from leafid.lesions.masks import grown, opened
from leafid.lesions.view import blur_within
from training.common import DATA

FRAME = 512
LEAVES = DATA / "leaves"

Cutout = NDArray[np.uint8]
"""(height, width, 4): sRGB, then the labels. Neither side is longer than `FRAME`."""

_MAX_AREA = 300**2
_MAX_BLEMISHED = 0.08
_BLACK_A = 20.0
"""In some scanners, deep shade turns this red, in a*."""
_BLEMISH_A = 4.5
"""How much redder than the tissue around it a patch must be, in a*, to be left unlabelled."""


def labelled_pictures(study: str) -> list[tuple[Path, Path]]:
    """Each picture of a study, with the label image that people made for it."""
    folder = LEAVES / "studies" / study
    return [(path, folder / "labels" / f"{path.stem}.png") for path in sorted(folder.glob("images/*"))]


def is_held_out(path: Path) -> bool:
    """Kept for scoring: all rust pictures, a quarter of the coffee and two thirds of the Swedish leaves."""
    if "coffee" in path.parts:
        return int(path.stem) % 4 == 0
    if "swedish" in path.parts:
        return int(path.stem[-3:]) % 3 != 2
    return "rust" in path.parts


def diseased_leaves(study: str) -> Iterator[Cutout]:
    for picture, labels in labelled_pictures(study):
        if not is_held_out(picture):
            yield _cut_out(_read(picture), cv2.imread(str(labels), cv2.IMREAD_GRAYSCALE))


def healthy_leaves() -> dict[str, list[Cutout]]:
    """Leaves that nobody labelled, by collection. They count as healthy, apart from any visible blemish."""
    pictures = {
        "swedish": sorted(LEAVES.glob("swedish/*/*.jpg")),
        "flavia": sorted(LEAVES.glob("flavia_colour/*/*.jpg"))[::3],
        "leafsnap": sorted(LEAVES.glob("studies/leafsnap/*/*"))[::4],
        "grapevine": sorted(LEAVES.glob("studies/grapevine/images/*")),
    }
    return {
        name: [leaf for path in paths if not is_held_out(path) and (leaf := _healthy(path)) is not None]
        for name, paths in pictures.items()
    }


def _read(path: Path) -> NDArray[np.uint8]:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def _healthy(path: Path) -> Cutout | None:
    rgb = _read(path)
    zoom = 700 / max(rgb.shape)
    rgb = cv2.resize(
        rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    mask = _darkest_object(rgb)
    if mask is None:
        return None
    leaf = _cut_out(rgb, np.where(mask, Label.HEALTHY, Label.BACKGROUND).astype(np.uint8))
    tissue = leaf[..., 3] == Label.HEALTHY
    lab = srgb_to_lab(leaf[..., :3] / np.float32(255))
    if "grapevine" in path.parts and np.percentile(lab[tissue, 1], 80) > -5:
        return None  # A reddened vine leaf may be diseased.
    blemishes = _blemishes(lab, tissue)
    leaf[blemishes, 3] = Label.NONE
    return leaf if blemishes.sum() < _MAX_BLEMISHED * tissue.sum() else None


def _darkest_object(rgb: NDArray[np.uint8]) -> NDArray[np.bool_] | None:
    """The one leaf on a pale background, or None if a threshold does not separate them."""
    _, dark = cv2.threshold(rgb.min(axis=2), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(dark)
    mask = pieces == 1 + boxes[1:, cv2.CC_STAT_AREA].argmax()
    on_frame = mask[[0, -1]].sum() + mask[:, [0, -1]].sum()
    return mask if on_frame < 30 and mask.mean() > 0.04 else None


def _blemishes(lab: NDArray[np.float32], tissue: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Patches that are thicker than a vein, and redder than shade can explain.

    Shade is also less green, but the network must learn that it is healthy.
    """
    near, far = (blur_within(lab[..., :2], tissue, sigma) for sigma in (1, 20))
    shade = (near[..., 0] / (far[..., 0] + 1e-3)).clip(0, 1)
    expected = shade * far[..., 1] + (1 - shade) * _BLACK_A
    is_redder = near[..., 1] - expected > _BLEMISH_A + 0.25 * np.abs(expected)
    far_from_green = max(-6, float(np.percentile(near[tissue, 1], 20)) + 2.5 * _BLEMISH_A)
    is_redder |= (shade > 0.8) & (near[..., 1] > far_from_green)
    patches = opened(opened(tissue, 6) & is_redder, 1)
    return grown(patches, 3) & tissue


def _cut_out(rgb: NDArray[np.uint8], labels: NDArray[np.uint8]) -> Cutout:
    tissue = labels != Label.BACKGROUND
    left, top, width, height = cv2.boundingRect(
        cv2.dilate(tissue.view(np.uint8), np.ones((15, 15), np.uint8))
    )
    box = np.s_[top : top + height, left : left + width]
    zoom = min(FRAME / max(width, height), np.sqrt(_MAX_AREA / tissue.sum()))
    size = round(width * zoom), round(height * zoom)
    return np.dstack([
        cv2.resize(rgb[box], size, interpolation=cv2.INTER_AREA),
        cv2.resize(labels[box], size, interpolation=cv2.INTER_NEAREST_EXACT),
    ])  # fmt: skip
