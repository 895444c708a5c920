"""Printing the glare sheet, and measuring a scanner's glare from a scan of it."""

from dataclasses import replace
from pathlib import Path

from calibration.glare import Glare, estimate_glare, write_glare_sheet
from imaging import InputError, Scale, output_path, read_image
from leaflab.workflows.arguments import check_pdf_name

_SHEET_INCHES = (7, 12.5)


def print_glare_sheet(out: Path) -> None:
    check_pdf_name(out)
    with output_path(out) as temporary:
        write_glare_sheet(temporary)


def measure_glare(path: Path, dpi: float | None = None) -> Glare:
    """Measure glare from a scan of the glare sheet. `dpi` is used if the file gives no resolution."""
    image = read_image(path)
    # A tag such as 96 dpi is usually a software default. Trust it here if it gives the size of a page.
    tagged = image.origin.tagged_dpi
    if tagged and _SHEET_INCHES[0] < max(image.width, image.height) / tagged < _SHEET_INCHES[1]:
        dpi = tagged
    if image.scale is None and dpi is not None:
        image = replace(image, scale=Scale.from_dpi(dpi, "dpi"))
    try:
        return estimate_glare(image)
    except InputError as error:
        raise error.about(path) from error
