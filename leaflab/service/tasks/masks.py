"""Storing masks and label images, and reading the leaves from them."""

import numpy as np
from numpy.typing import NDArray

import segmentation
from imaging import Image, Region, read_labels, write_labels, write_regions
from leaflab.service.tasks.stored import LastValueCache
from leaflab.workspace import Measurement, Workspace

_NO_LEAF = Region(0, 0, np.zeros((0, 0), bool))

_regions_cache = LastValueCache[dict[int, Region]]()


def regions_of(workspace: Workspace, measurement: Measurement) -> dict[int, Region]:
    """The leaves of a measurement's mask, by number."""
    path = workspace.files.path(measurement.labels)
    return _regions_cache.get(measurement.labels, lambda: regions_by_number(read_labels(path)))


def store_labels(workspace: Workspace, labels: NDArray) -> str:
    with workspace.files.draft("labels.png") as draft:
        write_labels(draft, labels)
        return workspace.files.store(draft)


def store_regions(workspace: Workspace, regions: dict[int, Region], shape: tuple[int, int]) -> str:
    """Store a mask in which each region has its number, and return the file's name."""
    in_order = [regions.get(number, _NO_LEAF) for number in range(1, max(regions, default=0) + 1)]
    with workspace.files.draft("labels.png") as draft:
        write_regions(draft, in_order, *shape)
        name = workspace.files.store(draft)
    _regions_cache.put(name, regions)
    return name


def regions_by_number(labels: NDArray[np.uint16]) -> dict[int, Region]:
    if labels.max() == 255:  # a single label of 255 would be read as a black-and-white mask
        return {number - 1: region for number, region in regions_by_number(labels + (labels > 0)).items()}
    of_its_size = Image(np.broadcast_to(np.uint8(0), (*labels.shape, 3)))
    regions = segmentation.leaves_in_labels(of_its_size, labels).leaves
    return {int(labels[each.top, each.left + each.mask[0].argmax()]): each for each in regions}
