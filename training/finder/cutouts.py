"""Cutting real leaves out of their pictures."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from training.common import DATA
from training.finder.canvas import UNKNOWN
from training.finder.drawing import Sprite, cropped, moved, shrunk, sprite
from training.finder.sources import Packed, Sources

LEAVES = DATA / "leaves"

Mask = NDArray[np.bool_]

# How many leaves are taken of each species, and the longest side at which they are kept.
_SCANS = {"swedish": (24, 420), "flavia_colour": (20, 420), "flavia_grey": (10, 340)}
_LEAFSNAP_PER_SPECIES = 8


def read(path: Path) -> NDArray[np.uint8]:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def read_leafsnap(path: Path) -> NDArray[np.uint8]:
    """These photos were saved with red and blue swapped."""
    return read(path)[..., ::-1].copy()


def largest_piece(mask: Mask) -> Mask:
    _, pieces, sizes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return pieces == 1 + sizes[1:, cv2.CC_STAT_AREA].argmax() if len(sizes) > 1 else mask


def without_small_holes(mask: Mask, area: float) -> Mask:
    _, gaps, sizes, _ = cv2.connectedComponentsWithStats((~mask).view(np.uint8), connectivity=4)
    return mask | (sizes[:, cv2.CC_STAT_AREA] < area)[gaps]


def cut_out(pixels: NDArray[np.uint8], mask: Mask, longest: int = 420) -> Sprite:
    """The leaf along x. Colours from well inside it replace those at its edge, which hold some background."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = np.s_[max(top - 4, 0) : top + height + 4, max(left - 4, 0) : left + width + 4]
    leaf = shrunk(sprite(pixels[box], mask[box] * np.uint8(255)), 1.3 * longest)
    colours, opacity = leaf[..., :3].astype(np.float32), leaf[..., 3].copy()
    core = (cv2.erode(opacity, None) > 250).astype(np.float32)[..., None]
    weight = core + 0.01 * (opacity[..., None] > 127) + 1e-6
    beyond = cv2.blur(colours * weight, (7, 7)) / cv2.blur(weight, (7, 7))[..., None]
    leaf = sprite(np.where(core, colours, beyond), opacity)
    points = np.argwhere(opacity > 127)[:, ::-1].astype(np.float32)
    along_x, along_y, x, y = cv2.fitLine(points, cv2.DIST_L2, 0, 0.01, 0.01)[:, 0]
    turn, side = complex(along_x, -along_y), 2 * max(leaf.shape)
    reach = (points - (x, y)) @ (along_x, along_y)
    turn *= 1 if -reach.min() > reach.max() else -1  # The stalk reaches furthest from the middle.
    placed = moved(leaf, complex(x, y), side * (1 + 1j), turn, (2 * side, 2 * side))
    leaf = shrunk(cropped(placed[1]), longest) if placed else leaf
    leaf[cv2.dilate(leaf[..., 3].copy(), np.ones((7, 7), np.uint8)) == 0, :3] = cv2.mean(
        leaf, leaf[..., 3].copy()
    )[:3]
    return leaf


def _on_white(pixels: NDArray[np.uint8]) -> Mask:
    blue = pixels[..., 2]
    paper, tissue = np.percentile(blue, 95), np.percentile(blue[blue < 0.7 * blue.max()], 50)
    leaf = largest_piece(blue < 0.62 * paper + 0.38 * tissue)
    return without_small_holes(leaf, 1e-3 * leaf.sum())


def outline_in_photo(pixels: NDArray[np.uint8]) -> Mask | None:
    """A dark leaf on unevenly lit paper, where the outline hardly depends on the threshold."""
    level = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) + 4
    y, x = np.mgrid[-1 : 1 : level.shape[0] * 1j, -1 : 1 : level.shape[1] * 1j]
    terms = np.dstack([x**i * y**j for i in range(4) for j in range(4 - i)])
    is_paper = level > cv2.threshold(level.astype(np.uint8), 0, 1, cv2.THRESH_OTSU)[0]
    for _ in range(3):
        fit = np.linalg.lstsq(terms[::4, ::4][is_paper[::4, ::4]], level[::4, ::4][is_paper[::4, ::4]])[0]
        shade = level / np.maximum(terms @ fit, 1)
        is_paper = shade > 0.85
    if not (shade < 0.6).any():
        return None
    tissue = np.median(shade[shade < 0.6])
    strict, leaf, loose = (shade < tissue + share * (1 - tissue) for share in (0.3, 0.5, 0.68))
    whole = largest_piece(leaf)
    rim = np.count_nonzero(cv2.morphologyEx(whole.view(np.uint8), cv2.MORPH_GRADIENT, None)) / 2
    is_clear = np.count_nonzero(loose & ~strict) < 1.6 * rim and whole.sum() > 0.985 * leaf.sum()
    return (
        without_small_holes(whole, 12)
        if is_clear and not (whole[[0, -1]].any() or whole[:, [0, -1]].any())
        else None
    )


def labelled(pixels: NDArray[np.uint8], mask: Mask, bits: NDArray[np.uint8] | None = None) -> Packed:
    """A real picture as an example, at up to 640 pixels."""
    channels = shrunk(sprite(pixels, mask * np.uint8(255)), 640)
    opacity = channels[..., 3].copy()
    channels[..., 3] = cv2.divide(opacity, np.maximum(cv2.dilate(opacity, None), 70), scale=255)
    bits = np.full(mask.shape, UNKNOWN, np.uint8) if bits is None else bits
    return Packed.of(
        np.dstack([channels, cv2.resize(bits, opacity.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)])
    )


def _species_folders(collection: str) -> Iterator[list[Path]]:
    return (
        sorted(folder.glob("*.jpg")) for folder in sorted((LEAVES / collection).iterdir()) if folder.is_dir()
    )


def _is_simple(leaf: Sprite) -> bool:
    mask = (leaf[..., 3] > 127).view(np.uint8)
    return bool(mask.sum() > 0.8 * cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask))))


def single_leaf_sources() -> Sources:
    """The Swedish, Flavia and Leafsnap pictures, each outlined by a threshold."""
    sources = Sources()

    def add_species(leaves: list[Sprite], has_true_colour: bool) -> None:
        if leaves:
            sources.species.append([Packed.of(leaf) for leaf in leaves])
            sources.true_colours.append(has_true_colour)
            sources.blades += [Packed.of(shrunk(leaf, 180)) for leaf in leaves[:4] if _is_simple(leaf)]

    for collection, (count, longest) in _SCANS.items():
        pictures = []
        for paths in _species_folders(collection):
            scans = [
                (pixels, _on_white(pixels)) for pixels in map(read, paths[:: len(paths) // count][:count])
            ]
            leaves = [cut_out(*scan, longest) for scan in scans]
            # Scans show more of a leaf's texture than the small photos do, so each species counts twice.
            for half in (leaves[::2], leaves[1::2]):
                add_species(half, collection != "flavia_grey")
            pictures += [labelled(*scan) for scan in scans[:: count // 3]]
        sources.labs.append((1, pictures))
    pictures = []
    for paths in _species_folders("studies/leafsnap"):
        photos = [(pixels, outline_in_photo(pixels)) for pixels in map(read_leafsnap, paths)]
        clear = [(pixels, mask) for pixels, mask in photos if mask is not None][:_LEAFSNAP_PER_SPECIES]
        add_species([cut_out(*photo) for photo in clear], True)
        pictures += [labelled(*photo) for photo in clear]
    sources.labs.append((4, pictures))
    return sources
