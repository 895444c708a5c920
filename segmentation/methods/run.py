"""Running any method on any image."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import imaging
from imaging import ImageLike, InputError, ToLab, as_image
from segmentation.blocks.edges import regions_between, widen
from segmentation.blocks.graph import absorb_small
from segmentation.blocks.growing import fill
from segmentation.blocks.labels import Labels, components, interior, majority, resize_labels
from segmentation.blocks.picture import Picture, ToBands
from segmentation.blocks.reflection import without_highlights
from segmentation.blocks.spaces import FULL
from segmentation.methods.catalogue import find_method
from segmentation.methods.result import Draft, Segmentation

MOST_CLASSES = 255
_QUICKLY_REDRAWN_PIXELS = 1e6
_SLIGHT_ZOOM = 1.3
_REDRAWN_MEGAPIXELS = 16.0  # bounds the memory; past it, borders are placed to a few pixels


def segment(
    image: ImageLike,
    method: str | None = None,
    to_lab: ToLab | None = None,
    *,
    seeds: NDArray | None = None,
    training: tuple[ImageLike, NDArray] | None = None,
    to_bands: ToBands | None = None,
    **params: object,
) -> Segmentation:
    """Divide one picture into regions of similar colour.

    Supervised methods take `seeds` or `training`. Given neither, they mark the main colours themselves.

    Args:
        image: A file, an `Image` or an array of RGB.
        method: A name from `leaflab segment --list`.
        to_lab, to_bands: How to read the colours, such as a calibration's `to_lab()`.
        seeds: A (height, width) array of class numbers, which is 0 where nothing is marked.
        training: Another picture from the same device, with such an array.
        params: The method's parameters. Besides its own, each has `min_area`, the fraction of the picture
            under which a region joins a neighbour, and `megapixels`, the size at which a larger picture is
            segmented before its borders are redrawn on the original.

    Example:
        >>> pixels = leaflab.read_image("demo/species/round/round_1.png").pixels
        >>> leaflab.segment(pixels, coarseness=0.7).labels.shape == pixels.shape[:2]
        True
    """
    chosen = find_method(method)
    settings = chosen.settings(params)
    min_area, megapixels = settings.pop("min_area"), settings.pop("megapixels")
    if seeds is not None or training is not None:
        chosen.require_trained()
    original = replace(Picture.of(as_image(image), to_lab), to_bands=to_bands)
    picture = _marked(original, seeds).reduced(megapixels)
    if training is not None:
        examples = _marked(Picture.of(as_image(training[0], "training"), to_lab), training[1])
        picture = replace(picture, training=examples.reduced(megapixels))

    draft = chosen.function(picture, **settings)
    labels = absorb_small(_regions(draft, picture), picture.lab, min_area * picture.area)
    class_of = None if draft.classes is None else majority(labels, draft.classes)
    classes = edges = matte = None
    is_redrawn = _is_worth_redrawing(picture, original)
    if is_redrawn:
        labels = _redraw(labels, original)
    if class_of is not None:
        classes = resize_labels(class_of[labels], original.shape)
    if is_redrawn:
        labels = components(labels)  # redrawing can cut a narrow neck
    labels = resize_labels(labels, original.shape)
    if draft.edges is not None:
        edges = resize_labels(draft.edges, original.shape)
    if chosen.dichromatic:
        matte = imaging.linear_to_srgb(without_highlights(original.linear, labels) / FULL).astype(np.float32)
    zoom = np.divide(original.shape, picture.shape)[::-1]
    polygons = tuple((corners + 0.5) * zoom - 0.5 for corners in draft.polygons)
    return Segmentation(labels=labels, classes=classes, edges=edges, polygons=polygons, matte=matte)


def _marked(picture: Picture, marks: NDArray | None) -> Picture:
    if marks is None:
        return picture
    marks = np.asarray(marks)
    if marks.shape != picture.shape:
        raise InputError(
            f"The marked pixels have the shape {marks.shape}, but their image has {picture.shape}. "
            "They must be the same size."
        )
    if marks.dtype.kind not in "biu" or marks.min() < 0 or not 0 < marks.max() <= MOST_CLASSES:
        raise InputError(
            f"Mark some pixels with class numbers from 1 to {MOST_CLASSES}, and the rest with 0."
        )
    return replace(picture, marks=marks.astype(np.int32))


def _regions(draft: Draft, picture: Picture) -> Labels:
    if draft.classes is not None:
        return components(draft.classes)
    if draft.regions is not None:
        return components(fill(draft.regions, picture.lab))
    assert draft.edges is not None
    return regions_between(draft.edges, picture.lab)


def _is_worth_redrawing(picture: Picture, original: Picture) -> bool:
    """On a large image redrawing is slow, so it is skipped if borders would move by under a pixel."""
    is_cheap = original.area < _QUICKLY_REDRAWN_PIXELS
    return picture.shape != original.shape and (is_cheap or original.area > _SLIGHT_ZOOM**2 * picture.area)


def _redraw(labels: Labels, original: Picture) -> Labels:
    """Enlarge labels, and reassign the pixels along each border by colour."""
    detailed = original.reduced(_REDRAWN_MEGAPIXELS)
    inner = interior(labels)
    cores = np.where(inner | ~widen(inner, 1), labels, 0)  # thin parts have no interior, and are kept
    return fill(resize_labels(cores, detailed.shape), detailed.lab)
