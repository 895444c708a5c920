"""Other labs' pictures as examples: with their authors' masks, or outlined by a threshold that suits each."""

from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from training.finder.canvas import SHOOT, UNKNOWN, Kind
from training.finder.cutouts import LEAVES, Mask, cut_out, labelled, read, without_small_holes
from training.finder.drawing import shrunk
from training.finder.sources import Packed, Sources


class Rule(NamedTuple):
    """Leaves are the larger pieces above Otsu's level on a mix of R, G and B."""

    mix: tuple[float, float, float]
    least_share: float = 0.02
    """Of the largest piece."""
    smallest_hole: float = 2e-4
    """Of the largest piece. Smaller ones are glints."""
    bottom: float = 1
    """The share of the picture's height below which there are no leaves."""
    level: float = 1
    """A factor on Otsu's level."""


_DARK, _GREEN, _NOT_BLUE = (0, 0, -1), (-0.5, 1, -0.5), (0.3, 0.7, -1)
# The first pattern that matches applies. Pictures that match none are left out.
_RULES = {
    "grapevine/*": Rule(_DARK, 0.06, 5e-5, bottom=0.925, level=1.15),
    "dots/*": Rule(_DARK, 0.3, 1e-4, level=1.2),
    "bitten/*": Rule(_DARK, 0.05, 1e-5),
    "arabidopsis/*": Rule(_DARK, 0.1, 1, level=0.5),
    "basil/*": Rule((0.1, 1, -0.55), 0.04, 1, bottom=0.68, level=0.9),
    "scenes/leafarea*": Rule(_DARK, 0.1, 1e-3),
    "scenes/easyleafarea_0708*": Rule((-0.2, 1, -0.8), 1, 2e-3),
    "scenes/easyleafarea*": Rule((-0.8, 1, -0.2), 0.5, 2e-3, level=0.8),
    "scenes/leafbyte*": Rule(_DARK, 0.3, level=1.1),
    "scenes/plantcv_leaf_scan*": Rule(_DARK, 0.1, 1, level=0.8),
    "scenes/plantcv_tobacco*": Rule(_GREEN, 0.08, 1, level=0.85),
    "scenes/pliman_flax*": Rule(_DARK, 0.1, 1),
    "scenes/pliman_l*": Rule(_DARK, 0.01, 1),
    "scenes/pliman_sev*": Rule(_NOT_BLUE, 0.5, 1),
    "scenes/pliman_mult*": Rule(_DARK, 0.5, 1),
    "scenes/pliman_potato*": Rule(_DARK, 0.3, 1),
    "scenes/pliman_objects*": Rule(_DARK, 2),
    "scenes/pliman_colorcheck*": Rule(_DARK, 2),
}
# How often each lab is drawn on, beside the single leaves' 7.
_WEIGHTS = {
    "coffee": 7, "grapevine": 4, "herbarium": 5, "dots": 2, "scenes": 6, "bitten": 0.7, "basil": 1.2,
    "arabidopsis": 0.8, "rust": 0.4,
}  # fmt: skip
NO_SHOOTS = ("206672", "26124", "L__0059912")
_CUT_OUTS = 7  # in each group that stands for a species


def _pieces(mask: Mask, least_share: float) -> Iterator[Mask]:
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(len(stats)) > 0)
    return (pieces == number for number in np.flatnonzero(areas >= max(1, least_share * areas.max())))


def _by_rule(pixels: NDArray[np.uint8], rule: Rule) -> Mask:
    values = cv2.transform(pixels.astype(np.float32), np.array([rule.mix]))
    values = cv2.convertScaleAbs(np.maximum(values - np.quantile(values, 0.3), 0))
    mask = values > rule.level * cv2.threshold(values, 0, 1, cv2.THRESH_OTSU)[0]
    mask[int(rule.bottom * len(mask)) :] = False
    # Table edges and the rim of a scanner's glass run a long way along the frame.
    for piece in list(_pieces(mask, 0.01)):
        if (
            max(
                piece[[0, 1, 2, -3, -2, -1]].mean(axis=1).max(),
                piece[:, [0, 1, 2, -3, -2, -1]].mean(axis=0).max(),
            )
            > 0.25
        ):
            mask &= ~piece
    leaves = list(_pieces(mask, rule.least_share))
    if not leaves:
        return np.zeros_like(mask)
    return without_small_holes(
        np.any(leaves, axis=0), min(rule.smallest_hole, 0.2) * max(map(np.sum, leaves))
    )


def labelled_pictures(lab: str) -> Iterator[tuple[Path, NDArray[np.uint8], Mask]]:
    """Each picture with its leaves' mask."""
    folder = LEAVES / "scenes" if lab == "scenes" else LEAVES / "studies" / lab / "images"
    for path in sorted(folder.glob("*g")):
        if lab in ("coffee", "rust"):
            yield path, read(path), read(folder.parent / "labels" / f"{path.stem}.png")[..., 0] > 1
        elif lab == "herbarium":
            yield path, read(path), read(folder.parent / "plant_masks" / f"{path.stem}.png")[..., 0] > 0
        elif rule := next(
            (rule for name, rule in _RULES.items() if fnmatch(f"{lab}/{path.name}", name)), None
        ):
            pixels = shrunk(read(path), 2048)
            yield path, pixels, _by_rule(pixels, rule)


def add_labs(sources: Sources) -> None:
    for lab, weight in _WEIGHTS.items():
        pictures, leaves = [], []
        for number, (path, pixels, mask) in enumerate(labelled_pictures(lab)):
            is_shoot = (lab == "herbarium" and path.stem not in NO_SHOOTS) or path.name.startswith(
                "easyleafarea"
            )
            bits = np.full(mask.shape, UNKNOWN | SHOOT * is_shoot, np.uint8)
            if "objects" in path.name:
                bits = (pixels[..., 2] < 128) * np.uint8(Kind.SQUARE)
            pictures.append(labelled(pixels, mask, bits))
            if not is_shoot and lab != "rust" and (lab != "coffee" or number % 2):
                whole = (
                    piece
                    for piece in _pieces(mask, 0.1)
                    if not (piece[[0, -1]].any() or piece[:, [0, -1]].any())
                )
                leaves += [Packed.of(cut_out(pixels, piece)) for piece in whole]
        sources.labs.append((weight, pictures))
        for start in range(0, len(leaves), _CUT_OUTS):
            sources.species.append(leaves[start : start + _CUT_OUTS])
            sources.true_colours.append(True)
