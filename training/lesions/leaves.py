"""The real leaves that the network is fitted to, each cut out and labelled."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import srgb_to_lab
from leafid.lesions.labels import Label
from training.common import DATA

FRAME = 512
LEAVES = DATA / "leaves"

Cutout = NDArray[np.uint8]
"""(height, width, 4): sRGB, then the labels. Neither side is longer than `FRAME`."""

_MOST_AREA = 300**2
_MOST_BLEMISHED = 0.05
_BLEMISH_A = 5.0
"""How much redder than the tissue around it a patch must be, in a*, to be left unlabelled."""


def labelled_pictures(study: str) -> list[tuple[Path, Path]]:
    """Each picture of a study, with the label image that people made for it."""
    folder = LEAVES / "studies" / study
    return [(path, folder / "labels" / f"{path.stem}.png") for path in sorted(folder.glob("images/*"))]


def is_held_out(path: Path) -> bool:
    """A quarter of the coffee pictures and two thirds of the Swedish ones are kept for scoring."""
    if "coffee" in path.parts:
        return int(path.stem) % 4 == 0
    return "swedish" in path.parts and int(path.stem[-3:]) % 3 != 2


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
        return None  # Lit from behind, a red vine leaf looks dead.
    blemishes = _blemishes(lab, tissue)
    leaf[blemishes, 3] = Label.NONE
    return leaf if blemishes.sum() < _MOST_BLEMISHED * tissue.sum() else None


def _darkest_object(rgb: NDArray[np.uint8]) -> NDArray[np.bool_] | None:
    """The one leaf on a pale background, or None if a threshold does not part them."""
    _, dark = cv2.threshold(rgb.min(axis=2), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(dark)
    mask = pieces == 1 + boxes[1:, cv2.CC_STAT_AREA].argmax()
    on_frame = mask[[0, -1]].sum() + mask[:, [0, -1]].sum()
    return mask if on_frame < 30 and mask.mean() > 0.04 else None


def _blemishes(lab: NDArray[np.float32], tissue: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Patches inside the blade that are redder than their surroundings and thicker than a vein."""
    weight = tissue.astype(np.float32)
    near, far = (
        cv2.GaussianBlur(lab[..., 1] * weight, None, sigma) / (cv2.GaussianBlur(weight, None, sigma) + 1e-6)
        for sigma in (1, 20)
    )
    blade = cv2.morphologyEx(tissue.view(np.uint8), cv2.MORPH_OPEN, np.ones((13, 13), np.uint8))
    is_redder = near - far > _BLEMISH_A + 0.25 * np.abs(far)
    is_redder |= near > max(-6, np.percentile(near[tissue], 20) + 2.5 * _BLEMISH_A)
    patches = cv2.morphologyEx(blade & is_redder, cv2.MORPH_OPEN, np.ones((4, 4), np.uint8))
    return cv2.dilate(patches, np.ones((5, 5), np.uint8)).view(bool) & tissue


def _cut_out(rgb: NDArray[np.uint8], labels: NDArray[np.uint8]) -> Cutout:
    tissue = labels != Label.BACKGROUND
    left, top, width, height = cv2.boundingRect(
        cv2.dilate(tissue.view(np.uint8), np.ones((15, 15), np.uint8))
    )
    box = np.s_[top : top + height, left : left + width]
    zoom = min(FRAME / max(width, height), np.sqrt(_MOST_AREA / tissue.sum()))
    size = round(width * zoom), round(height * zoom)
    return np.dstack([
        cv2.resize(rgb[box], size, interpolation=cv2.INTER_AREA),
        cv2.resize(labels[box], size, interpolation=cv2.INTER_NEAREST_EXACT),
    ])  # fmt: skip
