"""From an image as it was read to its leaves, with the scale and the colour that apply to them."""

from leaflab.workflows.locate.options import THESIS, THRESHOLD, LocateOptions, as_box
from leaflab.workflows.locate.scale import SCALE_FLAGS
from leaflab.workflows.locate.workflow import CORRECTED, Located, locate_leaves

__all__ = [
    "CORRECTED",
    "SCALE_FLAGS",
    "THESIS",
    "THRESHOLD",
    "LocateOptions",
    "Located",
    "as_box",
    "locate_leaves",
]
