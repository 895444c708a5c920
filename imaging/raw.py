"""Reading a camera's RAW file as linear device RGB."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import PIL.Image
from PIL.TiffImagePlugin import PREFIXES

from imaging.errors import InputError, MissingExtraError
from imaging.files.exif import Tags, named_tags, tag_text, tagged_origin
from imaging.files.profiles import gamma_profile
from imaging.image import Image, Setting

if TYPE_CHECKING:
    from rawpy import RawPy

_LIBRAW_SOFTWARE = "dcraw"
_UNSET_CLOCK = ("1969", "1970")


def read_raw(path: Path) -> Image:
    """Read upright, linear sensor values from black (0) to the sensor's white level (65535)."""
    try:
        import rawpy
    except ImportError:
        raise MissingExtraError("Reading a RAW file", "raw") from None
    try:
        with path.open("rb") as file, rawpy.imread(file) as raw:
            tags, settings = _own_tags(path) or _preview_tags(raw), _settings(raw)
            # rawpy's defaults would make the values non-linear, or dependent on the scene.
            pixels = raw.postprocess(
                gamma=(1, 1),
                no_auto_bright=True,
                output_bps=16,
                user_wb=[1, 1, 1, 1],
                output_color=rawpy.ColorSpace.raw,
                adjust_maximum_thr=0,
            )
    except rawpy.LibRawError:
        raise InputError(
            f"{path} is damaged, or is a kind of RAW file that LibRaw cannot read. Convert it to DNG."
        ) from None
    if pixels.shape[2] != 3:
        raise InputError(f"{path} is from a sensor with {pixels.shape[2]} channels, but RGB is needed.")
    origin = replace(tagged_origin(tags), path=path, is_photo=True, settings=settings)
    return Image(pixels, origin=origin, icc_profile=gamma_profile(1.0))


def _settings(raw: "RawPy") -> dict[str, Setting]:
    """Record the exposure, because a calibration is valid only for the exposure that it was made with."""
    shot = raw.other
    exposure = {"exposure_s": shot.shutter_speed, "f_number": shot.aperture, "iso": shot.iso_speed}
    return {"raw": True} | {name: float(f"{value:.3g}") for name, value in exposure.items() if value > 0}


def _own_tags(path: Path) -> Tags:
    """Read the EXIF tags of the formats that are TIFF files: ARW, CR2, DNG, NEF, PEF and SRW."""
    exif = PIL.Image.Exif()
    with path.open("rb") as file:
        if file.read(4) not in PREFIXES:
            return {}
        file.seek(0)
        exif.load_from_fp(file)
        return named_tags(exif)


def _preview_tags(raw: "RawPy") -> Tags:
    """Read the EXIF tags of the JPEG preview. They are the camera's, or a few that LibRaw generates."""
    import rawpy

    try:
        preview = raw.extract_thumb()
    except rawpy.LibRawError:
        return {}
    if not isinstance(preview.data, bytes):  # a bitmap
        return {}
    with PIL.Image.open(BytesIO(preview.data)) as picture:
        tags = named_tags(picture.getexif())
    if not tag_text(tags, "Software").startswith(_LIBRAW_SOFTWARE):
        return tags
    # LibRaw's GPS tags are left out, because it garbles their hemispheres.
    taken = tag_text(tags, "DateTime")
    camera: dict[str, object] = {name: tags[name] for name in ("Make", "Model") if name in tags}
    return camera if taken.startswith(_UNSET_CLOCK) else camera | {"DateTimeOriginal": taken}
