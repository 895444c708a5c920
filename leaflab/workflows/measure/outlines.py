"""Outlines in forms that ImageJ and R open."""

import zipfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from imaging.tables import write_columns
from leafid import to_points
from leaflab.workflows.measure.sheet import MeasuredLeaf, Sheet

_MAX_POINTS = 8000


def write_outline_table(path: Path, sheet: Sheet) -> None:
    """Columns leaf, x, y. The centre of the top left pixel is (0, 0)."""
    outlines = [_outline(leaf).round(2) for leaf in sheet.leaves]
    numbers = np.repeat([float(leaf.number) for leaf in sheet.leaves], list(map(len, outlines)))
    x, y = np.concatenate(outlines).T
    write_columns(path, {"leaf": numbers, "x": x, "y": y})


def write_imagej_rois(path: Path, sheet: Sheet) -> None:
    """A set for ImageJ's ROI Manager, in which the corner of the top left pixel is (0, 0)."""
    from roifile import ROI_TYPE, ImagejRoi

    with zipfile.ZipFile(path, "w") as archive:
        for leaf in sheet.leaves:
            name = f"leaf_{leaf.row['leaf']}"
            roi = ImagejRoi.frompoints(_outline(leaf) + 0.5, name=name)
            roi.roitype = ROI_TYPE.POLYGON
            archive.writestr(zipfile.ZipInfo(f"{name}.roi"), roi.tobytes(), zipfile.ZIP_DEFLATED)


def _outline(leaf: MeasuredLeaf) -> NDArray[np.float64]:
    outline = leaf.form.outline + complex(leaf.region.left, leaf.region.top)
    return to_points(outline[:: len(outline) // _MAX_POINTS + 1]).astype(float)
