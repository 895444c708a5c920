"""Merging adjacent regions under any cost function, the pair with the lowest cost first."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numba import cfunc, float64, njit
from numpy.typing import NDArray

from segmentation.blocks.labels import Labels, areas, kernel_input, region_sums

AREA, PERIMETER, SUMS = 0, 1, 2
"""Columns of a region's row. The sums of its features follow from `SUMS`."""
LENGTH, STRENGTHS = 0, 1
"""Columns of a border's row."""

Cost = Callable[[NDArray, NDArray, NDArray, NDArray], float]
"""The cost of a merge, from two regions' rows, their border's row and settings. Numba compiles it."""


@dataclass(frozen=True, eq=False)
class RegionGraph:
    """Regions and borders, each described by sums, so that a merge only adds rows."""

    labels: Labels
    regions: NDArray[np.float64]
    pairs: NDArray[np.int32]
    borders: NDArray[np.float64]

    @classmethod
    def of(
        cls, labels: NDArray, features: NDArray, strengths: NDArray | None = None, *, steps: bool = False
    ) -> Self:
        """Sum `features` over each region, and `strengths` (H, W, K) along each border.

        Two pixels across a border add the greater of their strengths or, with `steps`, the difference.
        """
        labels = kernel_input(labels, np.int32)
        sums = region_sums(labels, features)
        if strengths is None:
            strengths = np.empty((*labels.shape, 0))
        pairs, borders = _borders(labels, kernel_input(strengths, np.float32), len(sums), steps)
        perimeters = np.bincount(pairs.ravel(), borders[:, LENGTH].repeat(2), len(sums))
        return cls(labels, np.insert(sums, PERIMETER, perimeters, axis=1), pairs, borders)

    def merged(
        self,
        cost: Cost,
        limit: float,
        settings: Sequence[float] | NDArray = (),
        *,
        fewest: int = 1,
        slack: float = 0.0,
    ) -> Labels:
        """Merge until every pair costs more than `limit`, or `fewest` regions remain.

        With `slack`, the costs of a region's borders are updated only once it has grown by that fraction. The
        order is then less exact, but the time stays linear when a large region absorbs many tiny ones.
        """
        roots = _merge(
            _compiled(cost),
            self.regions.copy(),
            self.pairs.copy(),
            self.borders.copy(),
            np.array(settings, np.float64),
            float(limit),
            np.count_nonzero(self.regions[:, AREA]) - int(fewest),
            float(slack),
        )
        survives = (roots == np.arange(len(roots))) & (self.regions[:, AREA] > 0)
        return np.cumsum(survives, dtype=np.int32)[roots].take(self.labels)


def ward_cost(first: NDArray, second: NDArray, border: NDArray, settings: NDArray) -> float:
    """The squared error that a merge adds. It is infinite when both have an area of `settings[0]` or more."""
    if min(first[AREA], second[AREA]) >= settings[0]:
        return np.inf
    gap = 0.0
    for column in range(SUMS, len(first)):
        gap += (first[column] / first[AREA] - second[column] / second[AREA]) ** 2
    return gap * first[AREA] * second[AREA] / (first[AREA] + second[AREA])


def contrast_cost(first: NDArray, second: NDArray, border: NDArray, settings: NDArray) -> float:
    """The border's mean strength, in the channel where that is greatest."""
    return border[STRENGTHS:].max() / border[LENGTH]


def absorb_small(labels: Labels, features: NDArray, least_area: float) -> Labels:
    """Merge each region under this area into the neighbour nearest in colour."""
    if areas(labels)[1:].min() >= least_area:
        return labels
    return RegionGraph.of(labels, features).merged(ward_cost, np.finfo(float).max, [least_area], slack=0.5)


@cache
def _compiled(cost: Cost) -> Cost:
    row = float64[::1]
    return cfunc(float64(row, row, row, row), cache=True, error_model="numpy")(cost)


@njit(cache=True, nogil=True)
def _borders(labels: NDArray, strengths: NDArray, count: int, steps: bool) -> tuple[NDArray, NDArray]:
    height, width = labels.shape
    most = 2 * height * width
    pairs = np.empty((most, 2), np.int32)
    sums = np.empty((most, STRENGTHS + strengths.shape[2]))
    latest = np.full(count, -1, np.int32)  # each region has a linked list of its borders with lower labels
    earlier = np.empty(most, np.int32)
    found = 0
    for row in range(height):
        for column in range(width):
            for step in range(2):
                next_row, next_column = min(row + step, height - 1), min(column + 1 - step, width - 1)
                here, there = labels[row, column], labels[next_row, next_column]
                if here == there:
                    continue
                low, high = min(here, there), max(here, there)
                border = latest[high]
                while border >= 0 and pairs[border, 0] != low:
                    border = earlier[border]
                if border < 0:
                    border = found
                    found += 1
                    pairs[border, 0], pairs[border, 1] = low, high
                    earlier[border], latest[high] = latest[high], border
                    sums[border] = 0.0
                sums[border, LENGTH] += 1
                for kind in range(strengths.shape[2]):
                    one, other = strengths[row, column, kind], strengths[next_row, next_column, kind]
                    sums[border, STRENGTHS + kind] += abs(one - other) if steps else max(one, other)
    return pairs[:found], sums[:found]


@njit(cache=True, nogil=True)
def _root(parent: NDArray, region: int) -> int:
    while parent[region] != region:
        parent[region] = parent[parent[region]]
        region = parent[region]
    return region


@njit(cache=True, nogil=True)
def _merge(
    cost: Cost,
    regions: NDArray,
    pairs: NDArray,
    borders: NDArray,
    settings: NDArray,
    limit: float,
    merges: int,
    slack: float,
) -> NDArray:
    """Return the region that each one ends up in. A border that no longer exists has the cost NaN."""
    count = len(regions)
    parent = np.arange(count).astype(np.int32)
    area_at_update = regions[:, AREA].copy()
    # Each region has a linked list of border ends. End 2 * b + s is side s of border b.
    head, tail = np.full(count, -1, np.int32), np.full(count, -1, np.int32)
    following = np.empty(2 * len(pairs), np.int32)
    for end in range(len(following)):
        region = pairs[end // 2, end % 2]
        following[end], head[region] = head[region], end
        if tail[region] < 0:
            tail[region] = end
    costs = np.zeros(len(pairs))
    queue = [(0.0, 0) for _ in range(0)]
    border_with = np.full(count, -1, np.int32)
    has_stale_costs = True

    while merges > 0 and (queue or has_stale_costs):
        if not queue:
            for border in range(len(pairs)):
                kept, gone = _root(parent, pairs[border, 0]), _root(parent, pairs[border, 1])
                if kept != gone and not np.isnan(costs[border]):
                    costs[border] = cost(regions[kept], regions[gone], borders[border], settings)
                    if costs[border] <= limit:
                        queue.append((costs[border], border))
            heapq.heapify(queue)
            has_stale_costs = False
            continue
        queued_cost, border = heapq.heappop(queue)
        if queued_cost != costs[border]:
            continue
        kept, gone = _root(parent, pairs[border, 0]), _root(parent, pairs[border, 1])
        if kept == gone:
            continue
        if slack > 0:
            costs[border] = cost(regions[kept], regions[gone], borders[border], settings)
            if costs[border] > queued_cost:
                if costs[border] <= limit:
                    heapq.heappush(queue, (costs[border], border))
                continue
        if regions[kept, AREA] < regions[gone, AREA]:
            kept, gone = gone, kept
        merges -= 1
        parent[gone] = kept
        for column in range(regions.shape[1]):
            regions[kept, column] += regions[gone, column]
        regions[kept, PERIMETER] -= 2 * borders[border, LENGTH]
        following[tail[kept]], tail[kept] = head[gone], tail[gone]
        if regions[kept, AREA] < (1 + slack) * area_at_update[kept]:
            has_stale_costs = True
            continue
        area_at_update[kept] = regions[kept, AREA]

        # Rebuild the list with one border for each neighbour.
        end, head[kept] = head[kept], -1
        while end >= 0:
            border, upcoming = end // 2, following[end]
            other = _root(parent, pairs[border, 1 - end % 2])
            pairs[border, 1 - end % 2] = other
            if other == kept or np.isnan(costs[border]):
                costs[border] = np.nan
            elif border_with[other] >= 0:
                for column in range(borders.shape[1]):
                    borders[border_with[other], column] += borders[border, column]
                costs[border] = np.nan
            else:
                border_with[other] = border
                if head[kept] < 0:
                    tail[kept] = end
                following[end], head[kept] = head[kept], end
            end = upcoming
        end = head[kept]
        while end >= 0:
            border, other = end // 2, pairs[end // 2, 1 - end % 2]
            border_with[other] = -1
            fresh = cost(regions[kept], regions[other], borders[border], settings)
            # With slack, a cost that rose is corrected when it reaches the front of the queue.
            if slack == 0 or fresh < costs[border]:
                costs[border] = fresh
                if fresh <= limit:
                    heapq.heappush(queue, (fresh, border))
            end = following[end]

    for region in range(count):
        parent[region] = _root(parent, np.int32(region))
    return parent
