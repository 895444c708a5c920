"""Label images: 16-bit PNG in which 0 is background."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from imaging.errors import InputError
from imaging.files.png import SIGNATURE, png_chunk
from imaging.files.reading import read_image
from imaging.region import Region


def write_labels(path: Path, labels: NDArray) -> None:
    if labels.dtype != np.uint16 and not 0 <= labels.min() <= labels.max() <= 65535:
        raise InputError(f"{labels.max()} regions do not fit a 16-bit label image. Use a coarser setting.")
    with _png_samples(path, *labels.shape) as samples:
        samples[:] = labels


def write_regions(path: Path, regions: Sequence[Region], height: int, width: int) -> None:
    """The same file as `write_labels` makes of `paint_labels`, without a second copy of the image."""
    with _png_samples(path, height, width) as samples:
        as_stored = samples.view(np.uint16)  # so that numpy swaps no bytes
        for number, region in enumerate(regions, start=1):
            np.copyto(as_stored[region.box], np.array(number, ">u2").view(np.uint16), where=region.mask)


@contextmanager
def _png_samples(path: Path, height: int, width: int) -> Iterator[NDArray]:
    """Yield zeros to fill in, and then write them."""
    from imagecodecs import zlibng_encode

    # Unfiltered rows of few values compress at once, several times faster than through libpng.
    rows = np.zeros((height, 1 + 2 * width), np.uint8)
    yield rows[:, 1:].view(">u2")
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 16, 0, 0, 0, 0))
    pixels = png_chunk(b"IDAT", bytes(zlibng_encode(cast(bytes, rows), level=2)))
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
