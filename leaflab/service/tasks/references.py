"""The pictures of the leaves that users add to libraries."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from imaging import Encoding, Image, lab_to_srgb, to_uint8, write_image
from leaflab.service.tasks.masks import store_labels
from leaflab.service.tasks.outlines import stored_outlines
from leaflab.service.tasks.stored import view_of
from leaflab.workspace import (
    Measurement,
    Record,
    Workspace,
    add_measurement,
    add_reference,
    get_capture,
    leaf_references,
)

_CROP_MARGIN = 0.1
_LARGEST_CROP = 1200


@contextmanager
def recording(
    workspace: Workspace, measurement: Measurement, last: Record[Measurement] | None
) -> Iterator[str | None]:
    """Add a measurement in a transaction, and yield its id. Yield None if `last` has been superseded.

    Libraries get a new picture of each of their leaves whose outline or calibration has changed.
    """
    areas = {leaf.key: leaf.row.get("area_px") for leaf in last.entry.leaves} if last else {}
    is_recalibrated = bool(last and last.entry.calibration != measurement.calibration)
    pictures = {
        leaf.key: cut_out(workspace, measurement, leaf.number)
        for leaf in measurement.leaves
        if (is_recalibrated or areas.get(leaf.key) != leaf.row.get("area_px"))
        and leaf_references(workspace, leaf.key)
    }
    with workspace.transaction():
        if get_capture(workspace, measurement.capture).measurement != (last.id if last else None):
            yield None
            return
        added = add_measurement(workspace, measurement)
        for key, files in pictures.items():
            for reference in leaf_references(workspace, key):
                if (reference.picture, reference.mask) != (files["picture"], files["mask"]):
                    add_reference(workspace, reference, **files)
        yield added


def cut_out(workspace: Workspace, measurement: Measurement, number: int) -> dict[str, str]:
    """Store a leaf's own picture and mask, so that a library can be synced without its sheets."""
    view = view_of(workspace, measurement)
    outlines = stored_outlines(workspace, measurement).aligned_to(view)
    region = outlines.leaves[number].region
    margin = round(_CROP_MARGIN * max(region.mask.shape))
    box = tuple(slice(max(span.start - margin, 0), span.stop + margin) for span in region.box)
    mask = outlines.labels[box] == number
    shrink = min(1.0, _LARGEST_CROP / max(mask.shape))
    size = [max(1, round(side * shrink)) for side in mask.shape[::-1]]
    srgb = lab_to_srgb(view.to_lab(cv2.resize(view.image.pixels[box], size, interpolation=cv2.INTER_AREA)))
    coverage = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    outline = store_labels(workspace, (coverage > coverage.max() / 2).astype(np.uint16))
    with workspace.files.draft("leaf.png") as picture:
        write_image(picture, Image(to_uint8(srgb), Encoding.SRGB))
        return {"picture": workspace.files.store(picture), "mask": outline}
