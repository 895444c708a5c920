"""An image file's size, resolution and tags, and whether its resolution can be trusted."""

import json
from dataclasses import dataclass, field, replace
from math import isfinite
from numbers import Real
from pathlib import Path

from imaging.errors import InputError
from imaging.files.exif import Tags, tag_text, tagged_origin
from imaging.files.profiles import SRGB_SPACE
from imaging.image import RESOLUTION_TAG, Encoding, Image, Origin, Scale

MAX_PIXELS = 600_000_000
"""Above A4 at 2400 dpi."""

UNITS_PER_INCH = {2: 1.0, 3: 2.54, 4: 25.4}
"""By the value of the ResolutionUnit tag."""

_SOFTWARE_DEFAULT_DPI = (72, 96, 144, 180, 192, 220)
_UNKNOWN_DPI = 72  # what EXIF asks for where the resolution is not known
_INCH = 2
_SAME = 0.01
# Pillow and tifffile name the same EXIF tags differently.
_SIZE_TAGS = (
    ("ExifImageWidth", "ExifImageHeight"),
    ("PixelXDimension", "PixelYDimension"),
    ("ImageWidth", "ImageLength"),
)
_LOWEST_SCAN_DPI = 50
_MAX_PIXEL_ASPECT = 8
_RECORD_PREFIX = '{"leaflab": '


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise InputError(
            f"{width} × {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels. "
            "Scan at a lower resolution or crop the image."
        )


@dataclass(frozen=True, kw_only=True)
class Header:
    height: int
    width: int
    resolution: tuple[float, float] | None = None
    """Pixels a unit, across and down."""
    units_per_inch: float | None = None
    """None where the resolution gives only the shape of a pixel."""
    icc_profile: bytes | None = None
    names_colour_space: bool = False
    """Whether the file says so outside its tags. sRGB is named without a profile."""
    tags: Tags = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_size(self.height, self.width)

    @property
    def orientation(self) -> int:
        return self.tags.get("Orientation", 1)

    @property
    def says_how_to_read_colour(self) -> bool:
        return self.names_colour_space or self.tags.get("ColorSpace") == SRGB_SPACE

    def square_size(self) -> tuple[int, int]:
        """The height and width once the coarser axis has been stretched to the finer one."""
        across, down = self._usable_resolution() or (1, 1)
        finest = max(across, down)
        if finest > _MAX_PIXEL_ASPECT * min(across, down):
            if self.units_per_inch:
                raise InputError(
                    f"Its resolution of {across:g} by {down:g} cannot be right. Correct the tags."
                )
            return self.height, self.width
        size = round(self.height * finest / down), round(self.width * finest / across)
        check_size(*size)
        return size

    def provenance(self, path: Path) -> tuple[Origin, Scale | None, Encoding]:
        """The origin, the scale if the file is plausibly a scan, and the encoding that leaflab recorded."""
        dpi = self._dpi()
        description = tag_text(self.tags, "ImageDescription")
        if description.startswith(_RECORD_PREFIX):
            record = json.loads(description)["leaflab"]
            origin = Origin(path=path, tagged_dpi=dpi, **record["origin"])
            # An editor that resizes the image keeps the record but not the scale.
            unedited = record["size"] == [self.height, self.width]
            scale = Scale(**record["scale"]) if record["scale"] and unedited else None
            return origin, scale, Encoding(record["encoding"])
        origin = replace(tagged_origin(self.tags), path=path, tagged_dpi=dpi)
        is_scan = dpi and dpi >= _LOWEST_SCAN_DPI and round(dpi) not in _SOFTWARE_DEFAULT_DPI
        if not (dpi and is_scan) or origin.is_photo:
            return origin, None, Encoding.DEVICE_RGB
        if self._contradicts(dpi):
            return replace(origin, is_tag_contradicted=True), None, Encoding.DEVICE_RGB
        return origin, Scale.from_dpi(dpi, RESOLUTION_TAG), Encoding.DEVICE_RGB

    def _contradicts(self, dpi: float) -> bool:
        """Editors copy EXIF tags unchanged, so those still give the size and resolution before an edit."""
        numbers = {name: float(value) for name, value in self.tags.items() if isinstance(value, Real)}
        pairs: list[tuple[float, float]] = []
        for names in _SIZE_TAGS:
            if min(size := [numbers.get(name, 0) for name in names]) > 0:
                pairs += zip(sorted(size), sorted((self.height, self.width)), strict=True)
        finest = max(numbers.get("XResolution", 0), numbers.get("YResolution", 0))
        exif_dpi = finest * UNITS_PER_INCH.get(self.tags.get("ResolutionUnit", _INCH), 0)
        if exif_dpi >= _LOWEST_SCAN_DPI and exif_dpi != _UNKNOWN_DPI:
            pairs.append((exif_dpi, dpi))
        return any(abs(said / actual - 1) > _SAME for said, actual in pairs)

    def _usable_resolution(self) -> tuple[float, float] | None:
        is_usable = self.resolution and all(isfinite(value) and value > 0 for value in self.resolution)
        return self.resolution if is_usable else None

    def _dpi(self) -> float | None:
        if not (self.units_per_inch and (resolution := self._usable_resolution())):
            return None
        finest = max(resolution) * self.units_per_inch
        # PNG stores whole pixels a metre, so that 300 dpi comes back as 299.9994.
        return float(round(finest)) if abs(finest - round(finest)) < 0.02 else finest


def provenance_record(image: Image, height: int | None = None) -> str:
    """The description that lets `Header.provenance` restore what is known about an image."""
    kept = ("device", "captured_at", "latitude", "longitude", "is_photo")
    origin = {name: getattr(image.origin, name) for name in kept} | {"settings": dict(image.origin.settings)}
    record = {
        "size": [height or image.height, image.width],
        "encoding": image.encoding.value,
        "scale": image.scale and vars(image.scale),
        "origin": origin,
    }
    return json.dumps({"leaflab": record})
