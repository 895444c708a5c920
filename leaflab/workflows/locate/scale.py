"""Choosing a picture's scale. A wrong size in mm is worse than none, so a doubtful scale is not used."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

import segmentation
from imaging import RESOLUTION_TAG, Image, Scale, lab_converter
from leaflab.workflows.locate.options import LocateOptions
from leaflab.workflows.locate.outlines import without_card
from leaflab.workflows.locate.resolution_tag import is_plausible_scan
from leaflab.workflows.locate.view import View
from segmentation import RULER, Found, RulerUnit

if TYPE_CHECKING:
    from calibration.charts import FoundChart

SCALE_FLAGS = (
    "dpi_tag_ignored", "dpi_contradicted", "dpi_on_photo", "marker_not_found", "marker_ambiguous",
    "marker_skewed", "card_oblong", "ruler_seen", "field_sheet_incomplete", "field_sheet_bent",
)  # fmt: skip
"""The flags that no longer hold once a scale is given in another way."""

_AGREEMENT = 0.02
_SQUARE_ON = 1.06
_SQUARE_ON_IN_PHOTO = 1.02  # A tilt that skews a square this much puts areas across the page 5 % off.
_SAME_RULER = 0.2
_RULER_TOLERANCE, _MIN_STRETCHES = 0.06, 3
_NEAR, _SHORTEST_RULER, _AROUND_RULER = 0.25, 0.15, 0.35  # of the picture's length

Choice = tuple[Scale | None, list[str]]


def choose_scale(original: Image, view: View, card: "FoundChart | None", options: LocateOptions) -> Choice:
    """What the user stated comes first, then a field sheet, then what the file says."""
    own = original.scale
    if options.dpi is not None:
        return _from_dpi(original, view, card, options.dpi)
    if options.square_mm is not None:
        scale, flags = _from_square(view.image, without_card(view.found, card, view.image), options.square_mm)
    elif options.card_mm is not None and not _is_from_card(view):
        scale, flags = _from_card(card, options.card_mm)
    elif options.ruler is not None:
        scale, flags = _from_ruler(view.image, options.ruler)
    elif view.to_original is not None:
        scale, flags = view.image.scale, []
    elif options.dots_mm is not None:
        return None, []
    elif own and _is_credible(own, original, view, card):
        return own, []
    else:
        is_ruler_seen = _shows_ruler(view)
        is_ignored = own is not None or original.origin.is_tag_contradicted
        return None, ["dpi_tag_ignored"] * is_ignored + ["ruler_seen"] * is_ruler_seen
    return scale, [*flags, "dpi_tag_ignored"] if own and scale and not _agree(own, scale) else flags


def _is_from_card(view: View) -> bool:
    return view.to_original is not None and view.image.scale is not None and view.image.scale.source == "card"


def _is_credible(scale: Scale, image: Image, view: View, card: "FoundChart | None") -> bool:
    if scale.source != RESOLUTION_TAG:
        return True
    return is_plausible_scan(image, scale, view.found, card) and not _ruler_contradicts(scale, view)


def _ruler_contradicts(scale: Scale, view: View) -> bool:
    """Whether a ruler can be read in several places, and none of them fits this scale."""
    count = 0
    for stretch in _ruler_stretches(view):
        if abs(np.log(stretch.mm_per_px / scale.mm_per_px)) < _RULER_TOLERANCE:
            return False
        count += 1
    return count >= _MIN_STRETCHES


def _ruler_stretches(view: View) -> "Iterator[segmentation.Stretch]":
    """Readings around the longest object that looks like a ruler. Searching the whole picture is slow."""
    pieces = [region for region, reason in view.found.set_aside if reason == RULER]
    if pieces:
        margin = round(_AROUND_RULER * max(view.image.height, view.image.width))
        longest = max(pieces, key=lambda piece: max(piece.mask.shape))
        box = tuple(slice(max(side.start - margin, 0), side.stop + margin) for side in longest.box)
        yield from segmentation.read_ruler(replace(view.image, pixels=view.image.pixels[box]), "mm", "inch")


def _shows_ruler(view: View) -> bool:
    length = sum(max(region.mask.shape) for region, reason in view.found.set_aside if reason == RULER)
    is_long = length > _SHORTEST_RULER * max(view.image.height, view.image.width)
    # The network sees only small parts of a transparent ruler.
    return is_long or any(_ruler_stretches(view))


def _agree(one: Scale, other: Scale) -> bool:
    return abs(one.mm_per_px / other.mm_per_px - 1) < _AGREEMENT


def _from_dpi(original: Image, view: View, card: "FoundChart | None", dpi: float) -> Choice:
    scale = Scale.from_dpi(dpi, "dpi")
    other = view.image.scale
    is_contradicted = other and not _agree(other, scale) and _is_credible(other, original, view, card)
    is_contradicted = is_contradicted or _ruler_contradicts(scale, view)
    return scale, ["dpi_contradicted"] * is_contradicted + ["dpi_on_photo"] * original.origin.is_photo


def _from_square(image: Image, found: Found, side_mm: float) -> Choice:
    squares = segmentation.find_squares(image, lab_converter(image), found)
    if not squares:
        return None, ["marker_not_found"]
    scales = [Scale(side_mm / square.side_px, "square") for square in squares]
    if not all(_agree(scale, scales[0]) for scale in scales):
        return None, ["marker_ambiguous"]
    max_skew = _SQUARE_ON_IN_PHOTO if image.origin.is_photo else _SQUARE_ON
    return scales[0], ["marker_skewed"] if squares[0].skew > max_skew else []


def _from_card(card: "FoundChart | None", pitch_mm: float) -> Choice:
    if card is None:
        return None, ["marker_not_found"]
    flags = ["marker_skewed"] if card.is_tilted else ["card_oblong"] if card.has_oblong_cells else []
    return Scale(pitch_mm / card.pitch_px, "card"), flags


def _from_ruler(image: Image, unit: RulerUnit) -> Choice:
    stretches = list(segmentation.read_ruler(image, unit))
    if not stretches:
        return None, ["marker_not_found"]
    sizes, ticks, centres = map(np.array, zip(*stretches, strict=True))
    are_alike = np.abs(np.log(sizes / sizes[:, None])) < _SAME_RULER
    same = are_alike[(are_alike @ ticks).argmax()]
    if ticks[same].sum() < 0.75 * ticks.sum():
        return None, ["marker_ambiguous"]
    # A ruler's ends bend, and a lens shrinks the corners, so the stretches nearest the middle count most.
    distances = np.abs(centres[same] - complex(image.width, image.height) / 2) / max(
        image.width, image.height
    )
    weights = ticks[same] * np.exp(-(distances**2 - distances.min() ** 2) / _NEAR**2)
    low, middle, high = np.quantile(sizes[same], [0.05, 0.5, 0.95], weights=weights, method="inverted_cdf")
    # In a photo taken at a slant, the ticks crowd together towards the ruler's far end.
    return Scale(float(middle), "ruler"), ["marker_skewed"] if high / low > _SQUARE_ON else []
