"""Fitting the two small networks that judge whole objects and necks, on the U-Net's output."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from imaging import Image, Region, lab_converter
from segmentation.leaves.detection import judge
from segmentation.leaves.detection.candidates import clumps, whole_objects
from segmentation.leaves.detection.overview import make_overview
from segmentation.leaves.finder import look_at
from segmentation.leaves.masks import Mask, frame_contact, grow, widened
from segmentation.leaves.touching import separation
from segmentation.leaves.touching.cues import CONTACT_CUES
from segmentation.leaves.touching.separation import Clump
from simulators.drawn_sheets import BACKDROPS, draw
from training.common import export_network
from training.finder.canvas import SHOOT
from training.finder.drawing import pick
from training.finder.scenes import compose
from training.finder.setting import Focus
from training.finder.sources import Sources

Kind = Focus | Literal["real", "drawn"]

_TURNS: tuple[Kind, ...] = (
    None, "piles", "real", "things", "bites", "piles", "things", "drawn", "piles", "real", "things", None,
)  # fmt: skip
_DRAWN = {
    "48 tiny leaves": 3,
    "among stationery": 5,
    "one large, five small": 2,
    "needles and grasses": 1,
    "flat shapes": 1,
}
_FIRST_SEED = 10_000  # Tests draw their sheets from lower ones.
# A cut that gives less than the first share of a leaf to another is right, and more than the second, wrong.
_CLEAN_CUT, _BAD_CUT = 0.25, 0.4
_HIDDEN = 0.7
_OFF = 0.04  # of the area
_MIN_LEAF = 0.04  # of a clump
_TRUST_IN_U_NET = 0.8  # Without it, the judge can overrule a sure vote on an object unlike any example.
_NEEDLE, _NEEDLE_WEIGHT = 15, 3  # Generated scenes have far more pen lines for each needle than real ones.
_WIDTH, _STEPS, _BATCH = 128, 3000, 512


@dataclass
class Lessons:
    """Rows of cues, each followed by two answers and its weight. An answer that does not apply is NaN."""

    objects: list[NDArray] = field(default_factory=list)
    necks: list[NDArray] = field(default_factory=list)


def _picture(rng: Generator, sources: Sources, kind: Kind) -> tuple[NDArray[np.float32], NDArray, Mask]:
    """A picture in Lab, each leaf's number, and a mask of the shoots."""
    if kind == "drawn":
        name, backdrop = pick(rng, list(_DRAWN), list(_DRAWN.values())), pick(rng, list(BACKDROPS))
        image, sheet = draw(name, backdrop, _FIRST_SEED + int(rng.integers(1 << 30)))
        step = pick(rng, [1, 2, 2])
        leaves: NDArray = sheet.leaves[::step, ::step]
        return make_overview(image, lab_converter(image), step).lab, leaves, np.zeros(leaves.shape, bool)
    shape = pick(rng, [(256, 320), (320, 448), (380, 510)], [6 if kind in ("piles", "bites") else 1, 2, 2])
    if kind == "real":
        example = sources.picture(rng, shape)
        leaves = cv2.connectedComponents((example[..., 3] > 50).view(np.uint8))[1]
    else:
        canvas = compose(rng, sources, shape, kind)
        example, leaves = canvas.example(), canvas.leaves
    pixels = example[..., :3] + rng.choice([0, 1, 3]) * rng.standard_normal((*shape, 1), np.float32)
    pixels = cv2.convertScaleAbs(np.maximum(pixels, 0))
    pixels = np.repeat(pixels[..., 1:2], 3, axis=2) if rng.random() < 0.04 else pixels
    return lab_converter(Image(pixels))(pixels), leaves, example[..., 4] & SHOOT > 0


def gather_lessons(sources: Sources, numbers: range) -> Lessons:
    lessons = Lessons()
    for number in numbers:
        kind = _TURNS[number % len(_TURNS)]
        lab, leaves, shoots = _picture(np.random.default_rng([3, number]), sources, kind)
        prediction, _ = look_at(lab)
        true_areas = np.bincount(leaves.ravel())
        if objects := whole_objects(lab, prediction):
            answers = [_is_leaf_and_is_off(cells, leaves, true_areas) for cells in objects]
            # One crowded sheet must not outweigh many with a single leaf.
            weights = np.minimum([cells.area_px / 40 for cells in objects], 1) / len(objects) ** 0.4
            weights *= 0.3 if kind in ("piles", "bites") else 1
            cues = judge.describe_objects(objects, lab, prediction)
            lessons.objects += list(np.column_stack([cues, answers, weights]))
        for clump in clumps(lab, prediction):
            is_shoot = shoots[clump.cells.box][clump.tissue].any()
            # A real picture is mirrored at its frame, which joins a leaf to its mirror image.
            if (
                kind != "things"
                and not is_shoot
                and not (kind == "real" and frame_contact(clump.cells, lab.shape))
            ):
                lessons.necks += _neck_lessons(clump, leaves, weight=2 if kind == "real" else 1)
    return lessons


def _is_leaf_and_is_off(cells: Region, leaves: NDArray, true_areas: NDArray) -> tuple[bool, float]:
    """Errors within a cell of the edge do not count, as the edge is placed again at full resolution."""
    shown = np.bincount(leaves[cells.box][cells.mask], minlength=len(true_areas))
    if shown[0] > cells.area_px / 2:
        return False, np.nan
    near = widened(cells, 2, leaves.shape)
    reached = np.bincount(leaves[near.box][grow(near.mask)], minlength=len(true_areas))
    missed = (true_areas - reached)[1:][shown[1:] > 0.1 * shown[1:].max()].sum()
    added = np.count_nonzero(near.mask & ~grow(leaves[near.box] > 0))
    return True, missed + added > _OFF * cells.area_px + 3


def _neck_lessons(clump: Clump, leaves: NDArray, weight: float) -> Iterator[NDArray]:
    """A row for each neck of the clump, and of the parts that the best cut makes."""
    shown = leaves[clump.cells.box][clump.tissue]
    numbers, sizes = np.unique(shown[shown > 0], return_counts=True)
    if sizes.sum() < 0.7 * len(shown):
        return
    numbers, cuts = numbers[sizes > _MIN_LEAF * sizes.sum()], []
    for outline, cues in clump.necks():
        larger = clump.larger_side(outline) if len(numbers) > 1 else clump.tissue
        counts = np.array([np.bincount(larger[clump.tissue][shown == each], minlength=2) for each in numbers])
        is_between = len(numbers) > 1 and np.ptp(counts.argmax(axis=1))
        strays = counts.min(axis=1).sum() / counts.sum(axis=1).min() if is_between else 1
        cuts.append((strays, larger))
        if not _CLEAN_CUT <= strays < _BAD_CUT:
            yield np.array([*cues, strays < _CLEAN_CUT, len(numbers) != 1, weight])
    strays, larger = min(cuts, key=lambda cut: cut[0], default=(1, clump.tissue))
    for part in clump.split(larger) if strays < _CLEAN_CUT else ():
        yield from _neck_lessons(part, leaves, weight / 2)


class _Judge(nn.Module):
    def __init__(self, cues: Tensor, trust: float) -> None:
        super().__init__()
        self.prior = torch.tensor([trust, 0])
        self.centre, self.spread = cues.mean(0), cues.std(0) + 1e-3
        self.layers = nn.Sequential(
            nn.Linear(cues.shape[1], _WIDTH), nn.SiLU(), nn.Dropout(0.2),
            nn.Linear(_WIDTH, _WIDTH // 2), nn.SiLU(), nn.Linear(_WIDTH // 2, 2),
        )  # fmt: skip

    def forward(self, cues: Tensor) -> Tensor:
        return self.layers((cues - self.centre) / self.spread) + cues[:, :1] * self.prior


def _fit(rows: NDArray, path: Path, trust: float = 0) -> None:
    """The first answer starts from `trust` times the first cue, and the layers learn what to add."""
    torch.manual_seed(0)
    table = torch.tensor(rows, dtype=torch.float32)
    cues, truth, weights = table[:, :-3], table[:, -3:-1], table[:, -1]
    network = _Judge(cues, trust)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.5, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=_STEPS)
    for batch in torch.multinomial(weights, _STEPS * _BATCH, replacement=True).split(_BATCH):
        blurred = cues[batch] + 0.15 * network.spread * torch.randn_like(cues[batch])
        optimiser.zero_grad()
        cross_entropy(network(blurred), truth[batch].nan_to_num(), truth[batch].isfinite().float()).backward()
        optimiser.step()
        schedule.step()
    export_network(network, cues[:1], path, {0: "rows"})


def _with_contact_hidden(necks: NDArray) -> NDArray:
    """Add the piles again as if the U-Net had missed them. Pressed leaves may meet with no visible line."""
    is_several, contact = necks[:, -2] > 0, slice(-3 - CONTACT_CUES, -3)
    hidden = necks[is_several]
    hidden[:, contact] = np.random.default_rng(0).choice(necks[~is_several, contact], len(hidden))
    hidden[:, -1] *= _HIDDEN
    return np.vstack([necks, hidden])


def fit_judges(lessons: Lessons) -> None:
    objects = np.array(lessons.objects)
    is_needle = (objects[:, judge.SLENDERNESS] > np.log(_NEEDLE)) & (objects[:, -3] > 0)
    objects[is_needle, -1] *= _NEEDLE_WEIGHT
    _fit(objects, judge.WEIGHTS, _TRUST_IN_U_NET)
    _fit(_with_contact_hidden(np.array(lessons.necks)), separation.WEIGHTS)
