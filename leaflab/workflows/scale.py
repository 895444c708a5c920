"""Which scale to believe. A wrong size in mm is worse than none."""

from typing import TYPE_CHECKING

from imaging import Image, Scale, ToLab
from segmentation import CLUTTERED, SCANNER_EDGE, Found, find_squares

if TYPE_CHECKING:
    from calibration.charts import FoundChart

_AGREEMENT = 0.02
_SQUARE_ON = 1.06
_CARD_PITCH_MM = (3.0, 60.0)  # from a macro target to the largest card made
_LARGEST_BED_MM = 650.0
_SMALLEST_BED_MM = 100.0
_THUMBNAIL_MM = 60.0
_SHEETFUL = 5
_FINE_DPI = 500


def agree(one: Scale, other: Scale) -> bool:
    return abs(one.mm_per_px / other.mm_per_px - 1) < _AGREEMENT


def scale_from_square(
    image: Image, to_lab: ToLab, found: Found, side_mm: float
) -> tuple[Scale | None, list[str]]:
    squares = find_squares(image, to_lab, found)
    if not squares:
        return None, ["marker_not_found"]
    scales = [Scale(side_mm / square.side_px, "square") for square in squares]
    if not all(agree(scale, scales[0]) for scale in scales):
        return None, ["marker_ambiguous"]
    return scales[0], ["marker_skewed"] if squares[0].skew > _SQUARE_ON else []


def scale_from_card(card: "FoundChart | None", pitch_mm: float) -> tuple[Scale | None, list[str]]:
    if card is None:
        return None, ["marker_not_found"]
    flags = ["marker_skewed"] if card.is_tilted else ["card_oblong"] if card.has_oblong_cells else []
    return Scale(pitch_mm / card.pitch_px, "card"), flags


def is_plausible_scan(image: Image, scale: Scale, found: Found, card: "FoundChart | None") -> bool:
    """Whether a resolution tag fits the picture. Tags outlive resizing, and cameras write them too."""
    if card and not _CARD_PITCH_MM[0] < card.pitch_px * scale.mm_per_px < _CARD_PITCH_MM[1]:
        return False
    length_mm = max(image.height, image.width) * scale.mm_per_px
    if length_mm < _SMALLEST_BED_MM and _shows_whole_bed(image, found):
        return False
    if image.origin.device:
        return True
    is_jpeg = image.origin.path is not None and image.origin.path.suffix.lower() in (".jpg", ".jpeg")
    looks_photographed = CLUTTERED in found.flags or (is_jpeg and not found.evenly_lit)
    # Whoever scans a crowd of tiny leaves chooses a fine resolution. A shrunken sheet keeps a usual one.
    is_crowded = length_mm < _THUMBNAIL_MM and len(found.leaves) >= _SHEETFUL
    is_shrunken = is_crowded and is_jpeg and scale.dpi < _FINE_DPI
    return not (looks_photographed or is_shrunken or length_mm > _LARGEST_BED_MM)


def _shows_whole_bed(image: Image, found: Found) -> bool:
    """The dark rim of the glass runs along most of the picture."""
    edges = [region for region, reason in found.set_aside if reason == SCANNER_EDGE]
    return sum(sum(edge.mask.shape) for edge in edges) > 0.75 * (image.height + image.width)
