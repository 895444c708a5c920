"""Calibrating from one scan or photo of a chart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from calibration import check_model_name
from calibration.charts import FoundChart, card_reference, check_card_illuminant, draw_sampling, read_chart
from calibration.glare import Glare, remove_glare
from imaging import Image, InputError, Scale, check_output, full_scale, output_path, read_image, write_image
from leaflab.workflows.calibrate.fit import Calibrated, calibrate, check_calibration_output
from leaflab.workflows.calibrate.glare import measure_glare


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


def calibrate_chart(
    image_path: Path,
    reference_path: Path | None,
    out: Path,
    *,
    model: str = "default",
    corners: Sequence[tuple[float, float]] | None = None,
    glare_path: Path | None = None,
    dpi: float | None = None,
    illuminant: str | None = None,
) -> ChartCalibrated:
    """Fit a calibration from a scan or photo of a chart. The diagnostic image is written even on failure.

    The reference is a file or the name of a built-in one. Without it, the chart is any built-in card.
    """
    inputs = [path for path in (image_path, reference_path, glare_path) if path]
    picture = out.with_name(f"{out.name}.png")
    check_model_name(model)
    check_calibration_output(out, inputs)
    check_output(picture, inputs=inputs)
    reference = card_reference(reference_path, illuminant=illuminant) if reference_path else None
    if reference and illuminant is None:
        check_card_illuminant(reference)
    image = read_image(image_path)
    if dpi is not None:
        image = replace(image, scale=Scale.from_dpi(dpi, "dpi"))
    if glare_path and image.origin.is_photo:
        raise InputError(
            f"{image_path} is a photo. Leave out the glare scan, which is for scanners.",
            options=["glare_path"],
        )
    glare = measure_glare(glare_path, dpi) if glare_path else None

    try:
        chart = read_chart(remove_glare(image, glare) if glare else image, reference, corners)
    except InputError as error:
        raise error.about(image_path) from error
    with output_path(picture, inputs=inputs) as temporary:
        write_image(temporary, Image(draw_sampling(image, chart)))
    if chart.problem:
        raise InputError(f"{image_path}: {chart.problem} {picture} shows where it was sampled.")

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
        notes.append(f"The reference is for '{chart.samples.batch}'. Check that the chart bears this batch.")
    if chart.edition:
        notes.append(
            f"The card looks most like {chart.edition}. If you know its edition, give the reference as "
            f"{' or '.join(chart.layout.editions)}, for a narrower error bound."
        )
    if glare:
        notes.append(f"Removed glare: a white surround adds {glare.strength:.0%} to the light.")
    return notes


def parse_corners(text: str) -> list[tuple[float, float]]:
    numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
    if len(numbers) != 8:
        raise InputError(f"The chart's corners need eight numbers, not {len(numbers)}.", options=["corners"])
    return list(zip(numbers[::2], numbers[1::2], strict=True))
