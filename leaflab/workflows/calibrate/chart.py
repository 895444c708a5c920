"""Calibrating from one scan or photo of a chart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calibration import check_model_name
from calibration.charts import FoundChart, draw_sampling, read_chart
from calibration.glare import remove_glare
from imaging import Image, InputError, Scale, check_output, full_scale, output_path, read_image, write_image
from imaging.tables import read_reference
from leaflab.workflows.calibrate.fit import Calibrated, calibrate, check_calibration_output
from leaflab.workflows.calibrate.glare import measure_glare
from leaflab.workflows.calibrate.tables import as_chips


@dataclass(frozen=True)
class ChartCalibrated:
    calibrated: Calibrated
    chart: FoundChart
    picture: Path
    notes: tuple[str, ...]

    @property
    def summary(self) -> list[str]:
        samples, glare = self.chart.samples, self.calibrated.calibration.glare
        lines = [f"Read {len(samples)} patches of the {self.chart.layout.name}; {self.picture} shows where."]
        if samples.batch:
            lines.append(f"The reference is for '{samples.batch}'. Check that the chart bears this batch.")
        if glare:
            lines.append(f"Removed glare: a white surround adds {glare.strength:.0%} to the light.")
        return [*lines, *self.notes, *self.calibrated.summary]


def calibrate_chart(
    image_path: Path,
    reference_path: Path | None,
    out: Path,
    *,
    model: str = "default",
    corners: Sequence[tuple[float, float]] | None = None,
    glare_path: Path | None = None,
    dpi: float | None = None,
) -> ChartCalibrated:
    """Without a reference the chart is a ColorChecker. A refused chart still gets its picture."""
    inputs = [path for path in (image_path, reference_path, glare_path) if path]
    picture = out.with_name(f"{out.name}.png")
    check_model_name(model)
    check_calibration_output(out, inputs)
    check_output(picture, inputs=inputs)
    reference = read_reference(reference_path) if reference_path else None
    image = read_image(image_path)
    if dpi is not None:
        image = replace(image, scale=Scale.from_dpi(dpi, "dpi"))
    if glare_path and image.origin.is_photo:
        raise InputError(
            f"{image_path} is a photo. Leave out the glare scan (--glare), which is for scanners."
        )
    glare = measure_glare(glare_path, dpi) if glare_path else None

    try:
        chart = read_chart(remove_glare(image, glare) if glare else image, reference, corners)
    except InputError as error:
        raise InputError(f"{image_path}: {error}") from error
    with output_path(picture, inputs=inputs) as temporary:
        write_image(temporary, Image(draw_sampling(image, chart)))
    if chart.problem:
        raise InputError(f"{image_path}: {chart.problem} {picture} shows where it was sampled.")

    notes: list[str] = []
    calibrated = calibrate(
        as_chips(chart.samples, notes.append),
        out,
        model=model,
        device=image.origin.device,
        settings=image.origin.settings,
        glare=glare,
        rgb_max=full_scale(image.pixels),
        inputs=inputs,
    )
    return ChartCalibrated(calibrated, chart, picture, tuple(notes))


def parse_corners(text: str) -> list[tuple[float, float]]:
    numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
    if len(numbers) != 8:
        raise InputError(f"The chart's corners (--corners) need eight numbers, not {len(numbers)}.")
    return list(zip(numbers[::2], numbers[1::2], strict=True))
