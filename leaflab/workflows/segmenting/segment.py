"""Segmenting a batch of image files into label images."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import imaging
from imaging import (
    Encoding,
    Image,
    Progress,
    as_path,
    check_output,
    optional_path,
    output_path,
    remove_output,
)
from leaflab.batch import FilePath, ImageInput, ImagePaths, Journal, Summary, collect_images, run_batch
from leaflab.workflows.segmenting.method_inputs import MethodInputs
from segmentation import Segmentation, find_method, overlay

if TYPE_CHECKING:
    from calibration import Calibration

_PREVIEW_SIDE = 1600


class Segmented(Summary):
    @property
    def regions(self) -> int:
        return sum(value["regions"] for value in self.values)

    @property
    def unverified(self) -> int:
        """How many images could not be confirmed to come from the calibrated device."""
        return sum(value["device_unverified"] for value in self.values)


@dataclass(frozen=True, eq=False)
class _Job:
    method: str
    params: dict[str, Any]
    extras: MethodInputs
    preview: bool
    folder: Path
    inputs: frozenset[Path]

    def outputs(self, item: ImageInput) -> dict[str, Path]:
        suffixes = {"classes": ".png", "edges": ".png", "matte": ".tif", "previews": ".jpg"}
        extras = {kind: self.folder / kind / f"{item.stem}{suffix}" for kind, suffix in suffixes.items()}
        return {"labels": self.folder / f"{item.stem}.png", **extras}

    def related(self, item: ImageInput) -> list[Path]:
        return [path for path in (*self.outputs(item).values(), self.extras.seeds_of(item)) if path]


def segment_images(
    images: ImagePaths,
    out: FilePath,
    *,
    method: str | None = None,
    params: Mapping[str, object] | None = None,
    calibration: "Calibration | FilePath | None" = None,
    seeds: FilePath | None = None,
    training: tuple[FilePath, FilePath] | None = None,
    preview: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Segmented:
    """Segment image files, and write each one's regions as a 16-bit PNG.

    If you run it again, it segments only the images that changed.

    Args:
        images: A file or folder, or a list of them. For an array, use `segment`.
        out: The folder for the label images.
        method: A name from `leaflab segment --list`.
        params: The method's parameters, by name.
        calibration: A `Calibration` of the device, or its file.
        seeds: A label image of scribbles, or a folder of them named after the images.
        training: The files of another picture and of its label image.
        preview: Also write a picture of each result.
        jobs: How many processes to use. By default, one for each core.
        cluster: The address of a Dask scheduler to run on instead.
        progress: Called with (done, total).

    Returns:
        The `count` of images, their `regions` and the `failures`, with `to_frame()`.

    Example:
        >>> leaflab.segment_images("demo/species/round/round_1.png", "segments")
        Segmented(1 images, 0 reused, 0 failed)
    """
    out, seeds = as_path(out, "out"), optional_path(seeds, "seeds")
    examples = (
        None if training is None else (as_path(training[0], "training"), as_path(training[1], "training"))
    )
    chosen = find_method(method)
    settings = chosen.settings(params or {})
    if seeds or training:
        chosen.require_trained()
    extras = MethodInputs.load(calibration, seeds, examples)
    inputs = collect_images(images, skip=out)
    folder = out.resolve()
    sources = [*(item.path for item in inputs), *(examples or ())]
    inputs_in_folder = frozenset(real for path in sources if (real := path.resolve()).is_relative_to(folder))
    job = _Job(chosen.name, settings, extras, preview, folder, inputs_in_folder)

    identity = [chosen.name, settings, extras.fingerprint, preview]
    with Journal(out, "segment", identity, job.related) as journal:
        outcomes = run_batch(
            _segment, inputs, job, jobs=jobs, cluster=cluster, progress=progress, journal=journal
        )
        return Segmented.gather(outcomes, out)


def _segment(item: ImageInput, job: _Job) -> dict[str, int]:
    paths = job.outputs(item)
    seeds = job.extras.seeds_of(item)
    is_input = {path for path in paths.values() if path in job.inputs or path == seeds}
    check_output(paths["labels"], inputs=is_input)
    image, is_unverified = job.extras.corrected(item.read())
    result = job.extras.segment(item, image, job.method, job.params)
    writers = _writers(image, result, job)
    for kind, path in paths.items():
        if kind in writers:
            with output_path(path, inputs=is_input, root=job.folder) as temporary:
                writers[kind](temporary)
        elif path not in is_input:
            remove_output(path, job.folder)  # left by another method
    return {"regions": result.count, "device_unverified": is_unverified}


def _writers(image: Image, result: Segmentation, job: _Job) -> dict[str, Callable[[Path], object]]:
    writers: dict[str, Callable[[Path], object]] = {
        "labels": lambda path: imaging.write_labels(path, result.labels)
    }
    if (classes := result.classes) is not None:
        writers["classes"] = lambda path: imaging.write_labels(path, classes)
    if (edges := result.edges) is not None:
        writers["edges"] = lambda path: imaging.write_labels(path, edges * np.uint16(65535))
    if result.matte is not None:
        matte = Image(np.rint(result.matte.clip(0, 1) * 65535).astype(np.uint16), Encoding.SRGB, image.scale)
        writers["matte"] = lambda path: imaging.write_image(path, matte)
    if job.preview:
        drawing = overlay(image, result, job.extras.to_lab, _PREVIEW_SIDE)
        writers["previews"] = lambda path: path.write_bytes(imaging.encode_preview(drawing, _PREVIEW_SIDE))
    return writers
