"""The largest leaf in each picture of the Swedish and Flavia collections."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from numpy.typing import NDArray

from imaging import Region, read_image
from leaflab.workflows.locate import locate_leaves
from training.common import DATA

LEAVES = DATA / "leaves"


def real_leaves(
    part: slice, collections: Sequence[str] = ("swedish", "flavia_grey")
) -> Iterator[tuple[Path, Region, NDArray]]:
    """For `part` of each species' files: the file, its largest leaf, and the pixels in that leaf's box."""
    folders = sorted(folder for name in collections for folder in (LEAVES / name).iterdir())
    for file in (file for folder in folders for file in sorted(folder.iterdir())[part]):
        image = read_image(file)
        if leaves := locate_leaves(image).leaves:
            leaf = max(leaves, key=lambda leaf: leaf.area_px)
            yield file, leaf, image.pixels[leaf.box]
