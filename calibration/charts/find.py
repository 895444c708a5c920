"""Finding a chart: detect uniform squares, fit a grid through them, and place the chart on the grid."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from calibration.charts.arrangement import layout_of
from calibration.charts.blobs import find_blobs
from calibration.charts.cards import known_cards
from calibration.charts.hinge import with_second_panel
from calibration.charts.lattice import Lattice, find_lattices
from calibration.charts.layout import Layout
from calibration.charts.placement import Placement, colour_agreement, place, placements_within
from calibration.charts.reading import FoundChart, read_placed
from calibration.charts.sampling import sample_patches
from imaging import Encoding, Image, InputError
from imaging.tables import Samples

Search = Sequence[tuple[int, Sequence[int]]]
"""Lengths to resize the image's longer side to, each with the edge thresholds to try."""

_QUICK: Search = ((1100, (6, 16)),)
_THOROUGH: Search = tuple((side, (6, 3, 10, 16, 2, 28)) for side in (1100, 2200, 550, 4400))
_MAX_ENLARGEMENT = 6
_LARGE_GRID = 60
_THUMBNAIL_SIDE = 240
"""At this size the smallest patch that is searched for still covers a pixel."""
_MIN_BLUE_TO_RED = 1.2


def find_card(image: Image, reference: Samples | None = None) -> FoundChart | None:
    """Search quickly for a built-in card, or the one that `reference` describes. None if there is none.

    The card must be at least a twelfth as long as the image. Check its `problem` before using its colours.
    """
    if not (_has_colour(image) and _shows_blue(image.pixels)):
        return None
    return _best_reading(image.pixels, reference, _QUICK)


def read_chart(
    image: Image, reference: Samples | None = None, corners: ArrayLike | None = None
) -> FoundChart:
    """Search thoroughly for the reference's chart, or any built-in card. Raises InputError if there is none.

    `corners` are the four outer corners of the block of colour patches, as (x, y) in pixels. Check the
    result's `problem` before using its colours.
    """
    if not _has_colour(image):
        raise InputError("A chart needs a device's RGB, but this image is grey or Lab. Scan in colour.")
    layouts = _layouts(reference)
    if corners is not None:
        return _read_within(image.pixels, layouts, np.asarray(corners, dtype=np.float32))
    chart = _best_reading(image.pixels, reference, _THOROUGH)
    if (chart is None or chart.problem) and reference is not None:
        other = find_card(image)
        if other and other.layout.name != layouts[0].name and (chart is None or not other.problem):
            raise InputError(
                f"The image shows a {other.layout.name}, but the reference is another chart's. Leave the "
                "reference out to use the built-in one."
            )
    if chart is None:
        raise _not_found(image, None if reference is None else layouts[0])
    return chart


def _layouts(reference: Samples | None) -> Sequence[Layout]:
    if reference is None:
        return known_cards()
    layout = layout_of(reference)
    return (layout, layout.main_block()) if layout.has_second_panel else (layout,)


def _shows_blue(pixels: NDArray) -> bool:
    """A fast first test: every card has blue patches, and most pictures of leaves have no blue."""
    step = max(1, max(pixels.shape) // (2 * _THUMBNAIL_SIDE))
    size = np.maximum(np.array(pixels.shape[1::-1]) // step, 2)
    sparse = cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST)
    red, _, blue = cv2.split(cv2.resize(sparse, size // 2, interpolation=cv2.INTER_AREA).astype(np.float32))
    # In warm light, blue looks blue only relative to the image's lightest part.
    is_light = blue >= 0.8 * blue.max()
    cast = min(1, blue[is_light].sum() / max(red[is_light].sum(), 1e-9))
    return bool((blue > _MIN_BLUE_TO_RED * cast * (red + 0.02 * red.max())).any())


def _has_colour(image: Image) -> bool:
    return not image.is_grey and image.encoding is not Encoding.LAB


def _lattices(pixels: NDArray, search: Search) -> Iterator[Lattice]:
    for index, (side, edge_levels) in enumerate(search):
        if index == 0 or side <= _MAX_ENLARGEMENT * max(pixels.shape):
            for blobs in find_blobs(pixels, side, edge_levels):
                yield from find_lattices(blobs)


def _best_reading(pixels: NDArray, reference: Samples | None, search: Search) -> FoundChart | None:
    """Return the first reading without a problem, or else the one with the most evidence."""
    best, best_evidence = None, 0.0
    layouts: Sequence[Layout] = ()
    for lattice in _lattices(pixels, search):
        layouts = layouts or _layouts(reference)  # loaded late, since most images have no lattice
        placed = _likeliest(layouts, lattice)
        if placed is None or placed[1].evidence < 0.8 * best_evidence:
            continue
        layout, placement = placed
        chart = read_placed(pixels, layout, placement.homography)
        if chart.problem is None:
            return chart
        if placement.evidence > best_evidence:
            best, best_evidence = chart, placement.evidence
    return best


def _likeliest(layouts: Sequence[Layout], lattice: Lattice) -> tuple[Layout, Placement] | None:
    """In a tie the first layout wins, so a card with two panels must be listed before its main block."""
    placed = [(layout, placement) for layout in layouts if (placement := place(layout, lattice))]
    for layout, placement in sorted(placed, key=lambda pair: -round(pair[1].evidence, 3)):
        if not layout.has_second_panel:
            return layout, placement
        if whole := with_second_panel(layout, placement.homography, lattice.among):
            return whole, placement
    return None


def _read_within(pixels: NDArray, layouts: Sequence[Layout], corners: NDArray[np.float32]) -> FoundChart:
    is_usable = corners.shape == (4, 2) and (np.abs(corners) < 2 * max(pixels.shape)).all()
    around = cv2.convexHull(corners).reshape(-1, 2) if is_usable else corners
    if not is_usable or len(around) != 4:
        raise InputError(
            "The corners must be four x,y points in the image that enclose the colour patches.",
            options=["corners"],
        )

    def agreement(candidate: tuple[Layout, NDArray]) -> float:
        layout, homography = candidate
        return colour_agreement(layout.lab, sample_patches(pixels, homography, layout.positions).rgb)

    candidates = ((layout, way) for layout in layouts for way in placements_within(layout, around))
    return read_placed(pixels, *max(candidates, key=agreement))


def _not_found(image: Image, layout: Layout | None) -> InputError:
    if any(len(lattice.nodes) >= _LARGE_GRID for lattice in _lattices(image.pixels, _THOROUGH[:1])):
        expected = (
            f"the {len(layout.positions)}-patch {layout.name} of the reference" if layout else "built in"
        )
        return InputError(
            f"The image shows a chart of many patches, which is not {expected}. "
            "Give the reference file that came with the chart."
        )
    if layout is None:
        names = " or ".join(card.name for card in known_cards())
        cause = f"No {names} was found. Another card needs its reference."
    else:
        cause = f"No {layout.name} with the reference's colours was found. Check that it is this chart's."
    return InputError(
        f"{cause} The chart must be sharp and uncovered. If it is, give its corners.", options=["corners"]
    )
