"""Region merging in which a small neural network decides the order of the merges."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from imaging import run_network
from segmentation.blocks.graph import AREA, LENGTH, PERIMETER, RegionGraph
from segmentation.blocks.labels import Labels
from segmentation.blocks.picture import Picture
from segmentation.methods.default.cues import Cues, describe_pairs
from segmentation.methods.method import Fraction
from segmentation.methods.result import Draft

NETWORK_FILE = Path(__file__).with_name("merging.onnx")

Network = Callable[[NDArray], NDArray]
"""From rows of cues to the log odds that the two regions belong to different objects."""

_BORDERS_PER_ROUND = 0.15  # this fraction of the borders, lowest cost first, is tried between updates


def learned_merge(picture: Picture, *, coarseness: Fraction = 0.5) -> Draft:
    """Merge watershed regions in an order learned from how people segment photographs.

    A small network compares the colour, texture, size and shape of two regions, and the sharpness of their
    border. `coarseness` runs from 0, which keeps about 600 regions, to 1, which leaves one. Each region of
    a coarser result is a union of regions of a finer one.
    """
    cues = Cues.of(picture.lab)
    return Draft(regions=merge_by_network(cues.graph(cues.pieces), shipped_network, coarseness))


def shipped_network(cues: NDArray) -> NDArray:
    return run_network(NETWORK_FILE, cues)[0]


def merge_by_network(graph: RegionGraph, network: Network, coarseness: float) -> Labels:
    """Merge in rounds, so that the network scores many borders in each call.

    The rounds do not depend on `coarseness`. It only decides which of their merges reach the result.
    """
    with np.errstate(divide="ignore"):
        limit = np.log(coarseness) - np.log1p(-coarseness)
    regions, pairs, borders = graph.regions.copy(), graph.pairs.copy(), graph.borders.copy()
    costs, is_stale = np.empty(len(pairs), np.float32), np.ones(len(pairs), bool)
    highest_cost = np.full(len(regions), -np.inf)  # of the merges that made each region
    roots = np.arange(len(regions))
    while len(pairs):
        if is_stale.any():
            costs[is_stale] = network(describe_pairs(regions, pairs, borders, is_stale, graph.labels.size))
        if costs.min() > limit:
            break
        chosen = np.argsort(costs, kind="stable")[: 1 + int(_BORDERS_PER_ROUND * len(costs))]
        merged_into, has_changed = _merge_round(regions, pairs, borders, costs, chosen, highest_cost)
        roots = np.where(highest_cost[merged_into] <= limit, merged_into, np.arange(len(roots)))[roots]
        count = _join_borders(pairs, borders, costs, merged_into)
        pairs, borders, costs = pairs[:count], borders[:count], costs[:count]
        is_stale = has_changed[pairs[:, 0]] | has_changed[pairs[:, 1]]
    survives = (roots == np.arange(len(roots))) & (graph.regions[:, AREA] > 0)
    return np.cumsum(survives, dtype=np.int32)[roots].take(graph.labels)


@njit(cache=True, nogil=True)
def _merge_round(
    regions: NDArray, pairs: NDArray, borders: NDArray, costs: NDArray, chosen: NDArray, highest_cost: NDArray
) -> tuple[NDArray, NDArray]:
    """Merge across each of these borders that has the lowest cost for both of its regions."""
    merged_into = np.arange(len(regions))
    is_seen, has_changed = np.zeros(len(regions), np.bool_), np.zeros(len(regions), np.bool_)
    for border in chosen:
        kept, gone = pairs[border]
        if not (is_seen[kept] or is_seen[gone]):
            regions[kept] += regions[gone]
            regions[kept, PERIMETER] -= 2 * borders[border, LENGTH]
            highest_cost[kept] = max(highest_cost[kept], highest_cost[gone], costs[border])
            merged_into[gone], has_changed[kept] = kept, True
        is_seen[kept] = is_seen[gone] = True
    return merged_into, has_changed


@njit(cache=True, nogil=True)
def _join_borders(pairs: NDArray, borders: NDArray, costs: NDArray, merged_into: NDArray) -> int:
    """In place, leave one border for each pair of adjacent regions. Return how many there are."""
    latest = np.full(len(merged_into), -1)  # each region has a linked list of its borders with lower labels
    earlier = np.empty(len(pairs), np.int64)
    count = 0
    for border in range(len(pairs)):
        first, second = merged_into[pairs[border, 0]], merged_into[pairs[border, 1]]
        if first == second:
            continue
        low, high = min(first, second), max(first, second)
        twin = latest[high]
        while twin >= 0 and pairs[twin, 0] != low:
            twin = earlier[twin]
        for column in range(borders.shape[1]):
            if twin >= 0:
                borders[twin, column] += borders[border, column]
            else:
                borders[count, column] = borders[border, column]
        if twin < 0:
            pairs[count, 0], pairs[count, 1], costs[count] = low, high, costs[border]
            earlier[count], latest[high] = latest[high], count
            count += 1
    return count
