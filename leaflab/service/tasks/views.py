"""What the Review page shows of a measured sheet."""

from contextlib import suppress
from typing import Any

import cv2
import numpy as np

from imaging import InputError, Region, atomic_path, full_scale, read_labels
from leafid import Label
from leaflab.service.pictures import is_drawn, picture_path
from leaflab.service.tasks.masks import regions_of
from leaflab.service.tasks.outlines import holds_point
from leaflab.service.tasks.stored import view_of
from leaflab.workflows.locate import Located
from leaflab.workflows.measure.preview import outline_path, preview_jpeg
from leaflab.workspace import Measurement, Workspace

_POINT_RADIUS = 2
_JPEG_QUALITY = 88
_LABEL_GRID = 64


def draw_picture(workspace: Workspace, measurement_id: str, side: int) -> None:
    measurement = workspace.get(Measurement, measurement_id).entry
    cache_picture(workspace, measurement, view_of(workspace, measurement), side)


def cache_picture(workspace: Workspace, measurement: Measurement, view: Located, side: int) -> None:
    path = picture_path(workspace, measurement, side)
    if not is_drawn(path):
        # On Windows another worker may have drawn it meanwhile, and it may be on its way to a browser.
        with suppress(PermissionError), atomic_path(path, durable=False) as partial:
            partial.write_bytes(preview_jpeg(view, side, _JPEG_QUALITY))


def outlines(workspace: Workspace, measurement_id: str) -> list[dict[str, Any]]:
    measurement = workspace.get(Measurement, measurement_id).entry
    return [
        {"number": number, "path": outline_path(region, image_side=0), **_middle(region)}
        for number, region in regions_of(workspace, measurement).items()
    ]


def _middle(region: Region) -> dict[str, int]:
    """The point furthest inside a leaf, where its number goes."""
    step = min(region.mask.shape) // _LABEL_GRID + 1
    depth = cv2.distanceTransform(np.pad(region.mask[::step, ::step], 1).view(np.uint8), cv2.DIST_L2, 3)
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return {"x": region.left + (int(column) - 1) * step, "y": region.top + (int(row) - 1) * step}


def marks(workspace: Workspace, measurement_id: str) -> dict[str, str]:
    """The lesions, and the strokes that a person painted, as SVG path data."""
    measurement, paths = workspace.get(Measurement, measurement_id).entry, {}
    layers = {"lesions": (measurement.tissue, Label.LESION)}
    layers |= {
        f"painted_{label.name.lower()}": (measurement.strokes, label)
        for label in (Label.LESION, Label.HEALTHY)
    }
    images = {
        name: read_labels(workspace.files.path(name))
        for name in (measurement.tissue, measurement.strokes)
        if name
    }
    for layer, (name, label) in layers.items():
        mask = images[name] == label if name else None
        paths[layer] = outline_path(Region.from_mask(mask), 0) if mask is not None and mask.any() else ""
    return paths


def point_colour(workspace: Workspace, measurement_id: str, x: int, y: int) -> dict[str, Any]:
    measurement = workspace.get(Measurement, measurement_id).entry
    if x >= measurement.width or y >= measurement.height:
        raise InputError(
            f"The point lies outside the {measurement.width} × {measurement.height} pixels of the sheet."
        )
    view = view_of(workspace, measurement)
    rows, columns = (slice(max(at - _POINT_RADIUS, 0), at + _POINT_RADIUS + 1) for at in (y, x))
    pixels = np.ascontiguousarray(view.image.pixels[rows, columns])
    if view.calibration is None:
        return dict(zip("Lab", view.to_lab(pixels).mean(axis=(0, 1)).tolist(), strict=True))
    is_on_leaf = any(holds_point(leaf, x, y) for leaf in regions_of(workspace, measurement).values())
    rgb = pixels.mean(axis=(0, 1)) / full_scale(pixels)
    predicted = view.calibration.predict(
        rgb, "leaves" if is_on_leaf else "general", measurement.options.backing
    )
    return {
        **dict(zip("Lab", predicted.lab.tolist(), strict=True)),
        "spectrum": None if predicted.spectra is None else predicted.spectra.tolist(),
        "de00_p90": float(predicted.de00_p90),
        "outside": bool(predicted.outside),
    }
