"""Specimens, descriptions and models as the bytes that a library stores. None of them holds a pickle."""

import io
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from math import prod
from typing import Any

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from imaging import lab_to_srgb, srgb_to_lab
from leafid.recognition.classifier import Classifier
from leafid.recognition.confidence import Confidence
from leafid.recognition.metric import Metric
from leafid.recognition.recogniser import Recogniser, ViewModel
from leafid.recognition.specimen import Kind, Specimen
from leafid.recognition.thesis import KeyImages, ThesisRecogniser

_JPEG_OPTIONS = (cv2.IMWRITE_JPEG_QUALITY, 92)
_MAX_PICTURE_PIXELS = 2**21
_CLASSES: dict[Any, Any] = {
    kind.__name__: kind
    for kind in (Classifier, Confidence, KeyImages, Metric, Recogniser, ThesisRecogniser, ViewModel)
}
_ARRAY_TYPES = ("<f2", "<f4", "<f8", "<i8", "|i1")


@dataclass(frozen=True)
class PackedSpecimen:
    kind: str
    picture: bytes
    """A JPEG in sRGB."""
    coverage: bytes | None
    """A PNG."""
    scene: bytes | None


def pack_specimen(specimen: Specimen) -> PackedSpecimen:
    coverage = None if specimen.coverage is None else _png(specimen.coverage)
    scene = None if specimen.scene is None else _jpeg(specimen.scene)
    return PackedSpecimen(specimen.kind, _jpeg(specimen.lab), coverage, scene)


def unpack_specimen(packed: PackedSpecimen) -> Specimen:
    def lab(jpeg: bytes) -> NDArray[np.float32]:
        return srgb_to_lab(decode_picture(jpeg, "RGB").astype(np.float32) / 255)

    picture = lab(packed.picture)
    coverage = decode_picture(packed.coverage, "L") if packed.coverage else None
    if coverage is not None and (coverage.shape != picture.shape[:2] or not coverage.any()):
        raise ValueError("a leaf's mask does not fit its picture")
    return Specimen(picture, coverage, Kind(packed.kind), lab(packed.scene) if packed.scene else None)


def decode_picture(data: bytes, mode: str) -> NDArray[np.uint8]:
    try:
        picture = PIL.Image.open(io.BytesIO(data), formats=("JPEG", "PNG"))
        if picture.width * picture.height > _MAX_PICTURE_PIXELS:
            raise ValueError("a leaf's picture is too large")
        return np.array(picture.convert(mode))
    except (OSError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise ValueError("a leaf's picture cannot be read") from error


def pack(value: object) -> bytes:
    """A checksum, one line of JSON for the structure, then the bytes of each array in it.

    The whitening matrices are most of a small library, so their zeros are left out.
    """
    arrays: list[bytes] = []

    def plain(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            if item.ndim == 2 and len(item) == item.shape[1] and not np.tril(item, -1).any():
                arrays.append(item[_upper_triangle(len(item))].tobytes())
                return {"dtype": item.dtype.str, "triangle": len(item)}
            arrays.append(item.tobytes())
            return {"dtype": item.dtype.str, "shape": item.shape}
        return {"class": type(item).__name__} | {
            field.name: getattr(item, field.name) for field in fields(item)
        }

    structure = json.dumps(value, default=plain, separators=(",", ":")).encode()
    body = b"".join([structure, b"\n", *arrays])
    return zlib.crc32(body).to_bytes(4) + body


def unpack(data: bytes) -> Any:
    if zlib.crc32(memoryview(data)[4:]).to_bytes(4) != data[:4]:
        raise ValueError("a checksum is wrong")
    start = offset = data.index(b"\n", 4) + 1

    def revive(item: Mapping[str, Any]) -> Any:
        nonlocal offset
        if item.get("dtype") in _ARRAY_TYPES:
            side = item.get("triangle")
            count = prod(item["shape"]) if side is None else side * (side + 1) // 2
            array = np.frombuffer(data, item["dtype"], count, offset)
            offset += array.nbytes
            if side is not None:
                square = np.zeros((side, side), array.dtype)
                square[_upper_triangle(side)] = array
                return square
            # The copy is aligned in memory, without which numpy would not use BLAS.
            return array.reshape(item["shape"]).copy()
        if "class" in item:
            values = {name: tuple(part) if isinstance(part, list) else part for name, part in item.items()}
            return _CLASSES[values.pop("class")](**values)
        return item

    return json.loads(data[4:start], object_hook=revive)


def _upper_triangle(side: int) -> NDArray[np.bool_]:
    return ~np.tri(side, k=-1, dtype=bool)


def _jpeg(lab: NDArray[np.float32]) -> bytes:
    bgr = np.rint(lab_to_srgb(lab)[..., ::-1] * 255).astype(np.uint8)
    return cv2.imencode(".jpg", bgr, _JPEG_OPTIONS)[1].tobytes()


def _png(coverage: NDArray[np.uint8]) -> bytes:
    return cv2.imencode(".png", coverage, (cv2.IMWRITE_PNG_COMPRESSION, 6))[1].tobytes()
