"""Bitten outlines with their truth, for fitting the bite network."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from leafid.curves import Curve, evenly_spaced, paint, to_curve
from leafid.outline import fill_holes, trace_outline
from leafid.traits.bite_cues import POINTS, Cues, read_cues
from simulators.bites import IRREGULAR, Mask, cut_bites, round_bite
from training import invented_leaves as invented

_REAL_SHARE, _TRIMMED_SHARE = 0.42, 0.1
_BLADES = {
    invented.simulated_blade: 0.38,
    invented.random_blade: 0.12,
    invented.waisted_blade: 0.2,
    invented.branched_blade: 0.22,
    invented.spiny_blade: 0.06,
    invented.cut_piece: 0.02,
}
_BITE_COUNTS = (0, 0, 0, 1, 1, 2, 2, 2, 3, 3, 4, 7)
_SIZES_PX = (22, 90, 160, 240, 330)
"""Quartiles of the square root of a leaf's area."""


@dataclass(frozen=True)
class Example:
    cues: Cues
    lost: NDArray[np.floating]
    """Each bite's area, in thousandths of the area left, shared among the points of its edge."""


def draw_example(real_outlines: Sequence[Curve], rng: np.random.Generator) -> Example:
    grown = _intact_outline(real_outlines, rng)
    intact = _rasterised(invented.trimmed(grown, rng) if rng.random() < _TRIMMED_SHARE else grown, rng)
    count = rng.choice(_BITE_COUNTS)
    radii = rng.uniform(0.03, rng.choice([0.15, 0.3, 0.3, 0.3, 0.45]), count)
    # A bite much wider than a narrow leaf takes its end, and leaves no sign of how long that was.
    thickness = cv2.distanceTransform(intact.view(np.uint8), cv2.DIST_L2, 3).max()
    radii = np.minimum(radii, 1.2 * thickness / np.sqrt(np.count_nonzero(intact)))
    cutters = [round_bite] if rng.random() < 0.4 else IRREGULAR
    bitten = fill_holes(cut_bites(intact, radii, cutters, rng)) if count else intact
    # A lens rounds the corners of a bite as it does those of a tooth.
    seen = cv2.GaussianBlur(bitten * np.uint8(255), (5, 5), rng.uniform(0.3, 1)) > 127
    outline = to_curve(trace_outline(seen))

    count, labels, stats, _ = cv2.connectedComponentsWithStats((intact & ~bitten).view(np.uint8))
    points = np.rint(evenly_spaced(outline, POINTS)).astype(complex)
    beside = cv2.dilate(labels.astype(np.uint8), None)[points.imag.astype(int), points.real.astype(int)]
    shares = stats[:, cv2.CC_STAT_AREA] / np.maximum(np.bincount(beside, minlength=count), 1)
    lost = np.where(beside > 0, 1000 * shares[beside] / np.count_nonzero(bitten), 0)
    cues = read_cues(outline)
    return Example(Cues(cues.values.astype(np.float16), cues.twins.astype(np.int16)), lost.astype(np.float16))


def _intact_outline(real_outlines: Sequence[Curve], rng: np.random.Generator) -> Curve:
    if rng.random() < _REAL_SHARE:
        return invented.distorted(
            real_outlines[int(rng.integers(len(real_outlines)))], rng.uniform(0, 1.2), rng
        )
    draw = list(_BLADES)[rng.choice(len(_BLADES), p=list(_BLADES.values()))]
    blade = invented.with_petiole(draw(rng), rng) if rng.random() < 0.7 else draw(rng)
    return invented.distorted(blade, rng.uniform(0, 0.5 if draw is invented.simulated_blade else 1.3), rng)


def _rasterised(outline: Curve, rng: np.random.Generator) -> Mask:
    points = outline * np.quantile(_SIZES_PX, rng.random())
    points += complex(4 - points.real.min(), 4 - points.imag.min())
    mask = np.zeros((int(points.imag.max()) + 5, int(points.real.max()) + 5), bool)
    paint(points, mask, True)
    return fill_holes(mask)
