"""Calibrating from one scan or photo of a chart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calibration import check_model_name
from calibration.charts import FoundChart, card_reference, check_card_illuminant, draw_sampling, read_chart
from calibration.glare import Glare, remove_glare
from imaging import (
    Image,
    ImageLike,
    InputError,
    Scale,
    as_image,
    as_path,
    check_output,
    full_scale,
    optional_path,
    output_path,
    write_image,
)
from leaflab.batch import FilePath
from leaflab.workflows.calibrate.fit import Calibrated, calibrate, check_calibration_output
from leaflab.workflows.calibrate.glare import measure_glare
from leaflab.workflows.calibrate.summary import batch_note


@dataclass(frozen=True)
class ChartCalibrated:
    calibrated: Calibrated
    chart: FoundChart
    picture: Path
    notes: tuple[str, ...]
    """How the chart was read, in sentences."""

    @property
    def summary(self) -> list[str]:
        read = f"Read {len(self.chart.samples)} patches of the {self.chart.layout.name}"
        return [f"{read}; {self.picture} shows where.", *self.notes, *self.calibrated.summary]

    def __repr__(self) -> str:
        return f"ChartCalibrated({self.chart.layout.name}, {self.calibrated!r})"


def calibrate_chart(
    image_path: ImageLike,
    reference_path: FilePath | None,
    out: FilePath,
    *,
    model: str = "default",
    corners: Sequence[tuple[float, float]] | None = None,
    glare_path: FilePath | None = None,
    dpi: float | None = None,
    illuminant: str | None = None,
) -> ChartCalibrated:
    """Fit a calibration from a scan or photo of a colour chart, and save it with its report.

    A picture that shows where each patch was read is written beside it, even if the chart is refused.

    Args:
        image_path: The chart's picture: a file, an `Image` or an array of RGB.
        reference_path: The chart's reference file, or the name of a built-in one. None recognises any
            built-in card.
        out: The .cal file to write.
        model: "default", "network" or "network-rgb".
        corners: The chart's four corners, as (x, y) in pixels, if it is not found without them.
        glare_path: A scan of the sheet from `leaflab glare-sheet`.
        dpi: The resolution, in place of the file's own.
        illuminant: The illuminant of the reference's Lab or XYZ, if the file does not say.

    Returns:
        `calibrated`, which is what `calibrate` returns, the `picture`, and a `summary` in sentences.

    Example:
        >>> done = leaflab.calibrate_chart("demo/chart.tif", None, "chart.cal")
        >>> len(done.calibrated.calibration.chips)
        24
    """
    out, reference_path = as_path(out, "out"), optional_path(reference_path, "reference_path")
    glare_path, image = optional_path(glare_path, "glare_path"), as_image(image_path, "image_path")
    name = image.origin.path or "The picture"
    inputs = [path for path in (image.origin.path, reference_path, glare_path) if path]
    picture = out.parent / f"{out.name}.png"
    check_model_name(model)
    check_calibration_output(out, inputs)
    check_output(picture, inputs=inputs)
    reference = card_reference(reference_path, illuminant=illuminant) if reference_path else None
    if reference and illuminant is None:
        check_card_illuminant(reference)
    if dpi is not None:
        image = replace(image, scale=Scale.from_dpi(dpi, "dpi"))
    if glare_path and image.origin.is_photo:
        raise InputError(
            f"{name} is a photo. Glare is corrected for scanners only, so leave out the glare scan.",
            options=["glare_path"],
        )
    glare = measure_glare(glare_path, dpi) if glare_path else None

    try:
        chart = read_chart(remove_glare(image, glare) if glare else image, reference, corners)
    except InputError as error:
        raise error.about(name) from error
    with output_path(picture, inputs=inputs) as temporary:
        write_image(temporary, Image(draw_sampling(image, chart)))
    if chart.problem:
        raise InputError(f"{name}: {chart.problem} {picture} shows where the patches were read.")

    notes = _notes(chart, glare)
    calibrated = calibrate(
        chart.chips,
        out,
        model=model,
        device=image.origin.device,
        settings=image.origin.settings,
        glare=glare,
        rgb_max=full_scale(image.pixels),
        inputs=inputs,
        notes=notes,
    )
    return ChartCalibrated(calibrated, chart, picture, tuple(notes))


def _notes(chart: FoundChart, glare: Glare | None) -> list[str]:
    notes = list(chart.samples.notes)
    if chart.samples.batch:
        notes.append(batch_note(chart.samples.batch))
    if chart.edition:
        notes.append(
            f"The card looks most like {chart.edition}. If you know its edition, give the reference as "
            f"{' or '.join(chart.layout.editions)}, for a smaller error bound."
        )
    if glare:
        notes.append(f"Removed glare: a white background adds {glare.strength:.0%} to the light.")
    return notes


def parse_corners(text: str) -> list[tuple[float, float]]:
    numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
    if len(numbers) != 8:
        raise InputError(f"The chart's corners need eight numbers, not {len(numbers)}.", options=["corners"])
    return list(zip(numbers[::2], numbers[1::2], strict=True))
