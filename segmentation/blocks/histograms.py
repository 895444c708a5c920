"""Peaks of histograms in one and two dimensions. A bin is one unit of colour wide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from segmentation.blocks.derivatives import blur
from segmentation.blocks.labels import Labels, Mask, basins, mask_components, members
from segmentation.blocks.spaces import FULL, channels

_MAX_SAMPLES = 20_000
_MIN_SHARE = 0.005
_SCALES = np.geomspace(8, 1, 13)
_STABLE_SCALES = 3
_EMPTY = 0.01  # of a peak's height


@dataclass(frozen=True)
class Peak:
    valleys: tuple[float, float]
    half_heights: tuple[float, float]
    share: float
    """The fraction of the values that lie between its valleys."""
    saddle: float
    """The higher valley, as a fraction of the peak's height."""
    circular: bool
    upper_share: float
    """The fraction of the values that lie between its half heights."""
    base_width: int
    """The distance between its valleys, not counting stretches where the histogram is almost empty."""
    histogram_width: int

    @property
    def width(self) -> float:
        return self.half_heights[1] - self.half_heights[0]

    def contains(self, values: NDArray, *, to_half_height: bool = False) -> Mask:
        low, high = self.half_heights if to_half_height else self.valleys
        return (values - low) % FULL < high - low if self.circular else (values >= low) & (values < high)


@dataclass(frozen=True)
class PeakFinder:
    """Two peaks are distinct if the valley between them is under `saddle` times the lower one."""

    smoothing: float = 1.5
    saddle: float = 0.7
    moving_average: bool = False
    """Whether to smooth with a moving average, of the same standard deviation, instead of a Gaussian."""

    def peaks(self, values: NDArray, *, circular: bool = False) -> list[Peak]:
        """The peaks of the values' histogram, skipping NaN. Use `circular` for hues."""
        sample = values.ravel()[:: values.size // _MAX_SAMPLES | 1]
        sample = sample[~np.isnan(sample)]
        if not sample.size:
            return []
        counts, start = self._histogram(sample, circular)
        tops = self._distinct_tops(counts)
        shares = np.add.reduceat(counts, _valleys(counts, tops)[:-1]) / counts.sum()
        tops = [
            top for top, share in zip(tops, shares, strict=True) if share >= min(_MIN_SHARE, shares.max())
        ]
        peaks = []
        for top, (low, high) in zip(tops, pairwise(_valleys(counts, tops)), strict=True):
            upper_half = low + np.flatnonzero(counts[low:high] >= counts[top] / 2)
            peaks.append(
                Peak(
                    valleys=(start + low, start + high),
                    half_heights=(start + int(upper_half[0]), start + int(upper_half[-1]) + 1),
                    share=float(counts[low:high].sum() / counts.sum()),
                    saddle=float(max(counts[low], counts[high - 1]) / counts[top]),
                    circular=circular,
                    upper_share=float(counts[upper_half].sum() / counts.sum()),
                    base_width=int(np.count_nonzero(counts[low:high] > _EMPTY * counts[top])),
                    histogram_width=len(counts),
                )
            )
        return peaks

    def classes(self, values: NDArray, *, circular: bool = False) -> Labels:
        """Number values by their peak, from 1. NaN is 0."""
        peaks = self.peaks(values, circular=circular)
        if not peaks:
            return np.zeros(values.shape, np.int32)
        start = peaks[0].valleys[0]
        unrolled = (values - start) % FULL + start if circular else values
        classes = np.digitize(unrolled, [peak.valleys[0] for peak in peaks[1:]]) + 1
        return np.where(np.isnan(values), 0, classes).astype(np.int32)

    def divide(self, classes: Labels, groups: Labels, values: NDArray) -> Labels:
        """Give the pixels of each group, other than 0, new classes by the peaks of their own values."""
        divided = classes.flatten()
        for pixels in members(groups):
            divided[pixels] = divided.max() + self.classes(values.flat[pixels])
        return divided.reshape(classes.shape)

    def best_cut(
        self,
        merit: Callable[[Peak], float],
        linear: Sequence[NDArray],
        hue: NDArray | None = None,
        *,
        to_half_height: bool = False,
    ) -> Mask | None:
        """A mask of the values in the best peak of any feature, or None if no feature has two peaks."""
        # Where most pixels are grey, the hues of the rest are mostly noise.
        features = linear if hue is None or np.isnan(hue).mean() > 0.5 else [*linear, hue]
        candidates = []
        for values in features:
            peaks = self.peaks(values, circular=values is hue)
            if len(peaks) > 1:
                candidates.append((max(peaks, key=merit), values))
        if not candidates:
            return None
        peak, values = max(candidates, key=lambda candidate: merit(candidate[0]))
        inside = peak.contains(values, to_half_height=to_half_height)
        return inside if inside.any() and not inside.all() else None

    def threshold(self, values: NDArray) -> float:
        """The valley between the two largest peaks, or infinity if there is one peak."""
        largest = sorted(self.peaks(values), key=lambda peak: peak.share)[-2:]
        if len(largest) < 2:
            return np.inf
        lower, upper = sorted(peak.valleys for peak in largest)
        return (lower[1] + upper[0]) / 2

    def _histogram(self, values: NDArray, circular: bool) -> tuple[NDArray, int]:
        """Smoothed counts and the value at which they start. A circle is cut open at its lowest bin."""
        if circular:
            turn = int(FULL)
            counts = np.bincount(np.floor(values).astype(np.intp) % turn, minlength=turn)
            smooth = self._smooth(np.tile(counts, 3))[turn : 2 * turn]
            start = int(smooth.argmin())
            return np.roll(smooth, -start), start
        margin = int(4 * self.smoothing) + 1
        start = int(np.floor(values.min())) - margin
        bins = (values - start).astype(np.intp)
        return self._smooth(np.bincount(bins, minlength=bins.max() + margin + 1)), start

    def _smooth(self, counts: NDArray) -> NDArray:
        row = counts[None].astype(float)
        if self.moving_average:
            return cv2.blur(row, (int(12**0.5 * self.smoothing) | 1, 1))[0]
        return blur(row, self.smoothing)[0]

    def _distinct_tops(self, counts: NDArray) -> list[int]:
        rises = np.diff(counts, prepend=0, append=0) > 0
        tops: list[int] = []
        for top in np.flatnonzero(rises[:-1] & ~rises[1:]).tolist():
            while tops and counts[tops[-1] : top].min() > self.saddle * min(counts[tops[-1]], counts[top]):
                top = max(tops.pop(), top, key=counts.__getitem__)
            tops.append(top)
        return tops


def sharpness(peak: Peak) -> float:
    """Tominaga's criterion: area over width at half height."""
    return peak.share / peak.width


def scale_space_classes(values: NDArray) -> Labels:
    """Number values by the concave stretch of their histogram that holds them, or 0 between stretches.

    The smoothing is the middle of the longest run of scales that give the same number of stretches.
    """
    start = np.floor(values.min()) - 3 * _SCALES[0]
    bins = (values - start).astype(np.intp)
    counts = np.bincount(bins.ravel(), minlength=bins.max() + 3 * int(_SCALES[0]))[None] / values.size

    def stretches(sigma: float) -> Labels:
        smooth = blur(counts, sigma)
        concave = np.diff(smooth, 2, prepend=0, append=0) < 0
        return mask_components(concave & (smooth * sigma > _MIN_SHARE / 2))[0]

    runs = [list(run) for _, run in groupby(map(stretches, _SCALES), key=np.max)]
    run = max(runs, key=lambda run: (run[0].max() > 1 and len(run) >= _STABLE_SCALES, len(run)))
    return run[len(run) // 2][bins]


def plane_peaks(points: NDArray, smoothing: float, base: float) -> Labels:
    """Number (H, W, 2) points by the peak of their 2-D histogram on which they lie.

    A peak ends where it falls to `base` times its height. Points outside every peak are 0.
    """
    counts, cells, _ = _plane_histogram(points, smoothing)
    height = blur(counts, smoothing)
    peaks = basins(-height).ravel()
    tops = np.zeros(peaks.max() + 1, np.float32)
    np.maximum.at(tops, peaks, height.ravel())
    is_large = np.bincount(peaks, counts.ravel()) >= _MIN_SHARE * len(cells)
    numbers = (np.cumsum(is_large, dtype=np.int32) * is_large)[peaks]
    return (numbers * (height.ravel() >= base * tops[peaks]))[cells].reshape(points.shape[:-1])


def plane_maxima(points: NDArray, smoothing: float) -> NDArray:
    """Where the 2-D histogram of these points most exceeds the mean of a window around, highest first."""
    counts, _, corner = _plane_histogram(points, smoothing)
    height = blur(counts, smoothing)
    window = (int(6 * smoothing) | 1,) * 2
    excess = height - cv2.blur(height, window, borderType=cv2.BORDER_CONSTANT)
    is_top = (excess > 0) & (excess == cv2.dilate(excess, np.ones(window, np.uint8)))
    is_top &= cv2.boxFilter(counts, -1, window, normalize=False) >= _MIN_SHARE * counts.sum()
    return np.argwhere(is_top)[np.argsort(-excess[is_top], kind="stable")] + corner + 0.5


def _plane_histogram(points: NDArray, smoothing: float) -> tuple[NDArray, NDArray, NDArray]:
    """The counts, each point's bin as a flat index, and the values at which the bins start."""
    axes = channels(points.reshape(-1, 2))
    corner = np.array([axis.min() for axis in axes]) - 3 * smoothing
    rows, columns = ((axis - start).astype(np.intp) for axis, start in zip(axes, corner, strict=True))
    shape = rows.max() + int(3 * smoothing) + 1, columns.max() + int(3 * smoothing) + 1
    cells = rows * shape[1] + columns
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float32), cells, corner


def _valleys(counts: NDArray, tops: list[int]) -> list[int]:
    """The bins that separate the peaks: both ends of the histogram, and the lowest point between two tops."""
    floors = (
        left + np.flatnonzero(counts[left:right] == counts[left:right].min())
        for left, right in pairwise(tops)
    )
    return [0, *(int(floor[len(floor) // 2]) for floor in floors), len(counts)]
