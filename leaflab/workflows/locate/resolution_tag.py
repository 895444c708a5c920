"""Whether to trust a file's resolution tag. It may be left over from before resizing, or set by an editor."""

from typing import TYPE_CHECKING

from imaging import Image, Scale
from segmentation import SCANNER_EDGE, Found

if TYPE_CHECKING:
    from calibration.charts import FoundChart

_CARD_PITCH_MM = (3.0, 60.0)  # from a macro target to the largest card made
_BED_MM = (100.0, 650.0)
# A5, A4, US Letter, Legal, A3 and Tabloid, and the glass of scanners that take both A4 and Letter or A3.
_PAGES_MM = ((148, 210), (210, 297), (216, 279), (216, 356), (297, 420), (279, 432), (216, 297), (310, 437))
_PAGE_TOLERANCE = 0.025
_SENSOR_SHAPES = (4 / 3, 3 / 2, 16 / 9, 2)
_THUMBNAIL_MM, _MANY_LEAVES, _FINE_DPI = 60.0, 5, 500
# A background whose L* varies by more than this suggests a photo. The limit is lower if the picture has a
# camera's aspect ratio.
_UNEVEN_IF_SENSOR_SHAPED, _UNEVEN = 6.0, 11.0


def is_plausible_scan(image: Image, scale: Scale, found: Found, card: "FoundChart | None") -> bool:
    """Whether the picture looks like a scan at this scale, judged by its size and content."""
    if card and not _CARD_PITCH_MM[0] < card.pitch_px * scale.mm_per_px < _CARD_PITCH_MM[1]:
        return False
    short_mm, long_mm = sorted(side * scale.mm_per_px for side in image.pixels.shape[:2])
    if long_mm < _BED_MM[0] and _shows_whole_bed(image, found):
        return False
    is_page = any(
        max(abs(short_mm / short - 1), abs(long_mm / long - 1)) < _PAGE_TOLERANCE for short, long in _PAGES_MM
    )
    has_sensor_shape = any(abs(long_mm / short_mm / shape - 1) < 0.004 for shape in _SENSOR_SHAPES)
    if image.origin.device or (is_page and not has_sensor_shape):
        return True
    # Many tiny leaves at an ordinary resolution are more likely a sheet that was resized and kept its tag.
    is_shrunken = long_mm < _THUMBNAIL_MM and len(found.leaves) >= _MANY_LEAVES and scale.dpi < _FINE_DPI
    uneven = _UNEVEN_IF_SENSOR_SHAPED if has_sensor_shape else _UNEVEN
    is_photo = found.light_range is None or found.light_range > uneven
    return not (is_photo or is_shrunken or long_mm > _BED_MM[1])


def _shows_whole_bed(image: Image, found: Found) -> bool:
    """Whether the dark rim of the scanner's glass runs along most of the picture."""
    edges = [region for region, reason in found.set_aside if reason == SCANNER_EDGE]
    return sum(sum(edge.mask.shape) for edge in edges) > 0.75 * (image.height + image.width)
