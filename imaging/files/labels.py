"""Label images: 16-bit PNG in which 0 is background."""

import struct
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaging.errors import InputError
from imaging.files.png import SIGNATURE, png_chunk
from imaging.files.reading import read_image
from imaging.region import Region

_SAMPLE = ">u2"
_STRIP_PIXELS = 1 << 19


def write_labels(path: Path, labels: NDArray) -> None:
    if labels.dtype != np.uint16 and not 0 <= labels.min() <= labels.max() <= 65535:
        raise InputError(f"{labels.max()} regions do not fit a 16-bit label image. Use a coarser setting.")
    height, width = labels.shape
    _write_png(path, height, width, lambda top, strip: np.copyto(strip, labels[top:][: len(strip)], "unsafe"))


def write_regions(path: Path, regions: Sequence[Region], height: int, width: int) -> None:
    """The same file as `write_labels` makes of `paint_labels`, without holding the whole image."""
    tops, bottoms = np.array([(each.top, each.box[0].stop) for each in regions]).reshape(-1, 2).T

    def paint(top: int, strip: NDArray) -> None:
        painted = np.zeros(width, bool)
        for at in np.flatnonzero((tops < top + len(strip)) & (bottoms > top)).tolist():
            region, columns = regions[at], regions[at].box[1]
            mask = region.mask[max(top - region.top, 0) : top + len(strip) - region.top]
            box = strip[max(region.top - top, 0) :, columns][: len(mask)]
            if painted[columns].any():
                np.copyto(box, np.array(at + 1, _SAMPLE), where=mask)
            else:  # Twice as fast: nothing needs keeping, and numpy swaps no bytes.
                box.view("V2")[:] = (mask * np.array(at + 1, _SAMPLE).view(np.uint16)).view("V2")
            painted[columns] = True

    _write_png(path, height, width, paint)


def _write_png(path: Path, height: int, width: int, paint: Callable[[int, NDArray], None]) -> None:
    """`paint` is given the top row of each strip, and its zeros to fill in."""
    from isal import isal_zlib

    # Unfiltered rows of few values compress at once, several times faster than through libpng.
    compressor, parts = isal_zlib.compressobj(level=1), []
    strip_height = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, strip_height):
        rows = np.zeros((min(strip_height, height - top), 1 + 2 * width), np.uint8)
        paint(top, rows[:, 1:].view(_SAMPLE))
        parts.append(compressor.compress(rows.data))
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 16, 0, 0, 0, 0))
    pixels = png_chunk(b"IDAT", b"".join([*parts, compressor.flush()]))
    path.write_bytes(SIGNATURE + header + pixels + png_chunk(b"IEND", b""))


def read_labels(path: Path) -> NDArray[np.uint16]:
    """Grey levels are kept as labels. In a colour image, black is 0 and each other colour is a label."""
    pixels = read_image(path).pixels
    if pixels.dtype.kind == "u" and (pixels == pixels[..., :1]).all():
        return pixels[..., 0].astype(np.uint16)
    codes = pixels.astype(np.float64) @ (2.0**32, 2.0**16, 1.0)
    colours, labels = np.unique(codes, return_inverse=True)
    if len(colours) > 65535:
        raise InputError(f"{path} has {len(colours)} colours, so it is a picture and not a label image.")
    return (labels.reshape(codes.shape) + (colours[0] != 0)).astype(np.uint16)
