"""Trying segmentation methods on one picture."""

import time
from typing import Any

import segmentation
from imaging import Image, InputError, ToLab, encode_preview, lab_converter, read_image
from leaflab.service.requests import CompareRequest, Trial, Upload
from leaflab.service.tasks.context import JobContext
from leaflab.service.tasks.file_names import input_paths
from leaflab.service.tasks.masks import store_labels
from leaflab.service.tasks.stored import image_of, view_of
from leaflab.workspace import Measurement, Workspace, get_capture

_SIDE = 1200


def methods(workspace: Workspace) -> list[dict[str, Any]]:
    return [
        {
            "name": method.name,
            "family": method.family,
            "summary": method.summary,
            "parameters": [
                {"name": each.name, "default": each.default, "choices": each.choices}
                for each in method.parameters.values()
            ],
        }
        for method in segmentation.METHODS.values()
    ]


def compare(job: JobContext, request: CompareRequest) -> None:
    job.set_message("Segmenting")
    image, to_lab = _picture(job.workspace, request.picture)
    picture = request.picture
    job.save(name=(picture if isinstance(picture, Upload) else get_capture(job.workspace, picture)).name)
    tiles = job.result.get("tiles", [])
    for index in range(len(tiles), len(request.trials)):
        job.progress(index, len(request.trials))
        trial = request.trials[index]
        title = " ".join([trial.method, *(f"{name}={value}" for name, value in trial.parameters.items())])
        try:
            tile = _try(job, index, trial, image, to_lab)
        except InputError as error:
            tile = {"error": str(error)}
        tiles = [*tiles, {"title": title, **tile}]
        job.save(tiles=tiles)


def _picture(workspace: Workspace, picture: str | Upload) -> tuple[Image, ToLab]:
    if isinstance(picture, Upload):
        with input_paths(workspace, picture) as (path,):
            image = read_image(path)
    elif measurement := workspace.current(Measurement, picture):
        view = view_of(workspace, measurement.entry)
        return view.image, view.to_lab
    else:
        image = image_of(workspace, picture)
    return image, lab_converter(image)


def _try(job: JobContext, index: int, trial: Trial, image: Image, to_lab: ToLab) -> dict[str, Any]:
    method = segmentation.find_method(trial.method)
    settings = method.settings(trial.parameters)
    started = time.perf_counter()
    result = segmentation.segment(image, method.name, to_lab, **settings)
    seconds = time.perf_counter() - started
    drawing = segmentation.overlay(image, result, to_lab, max_side=_SIDE)
    with job.workspace.files.draft("overlay.jpg") as draft:
        draft.write_bytes(encode_preview(drawing, _SIDE))
        files = {
            f"{index}.jpg": job.workspace.files.store(draft),
            f"{index}.png": store_labels(job.workspace, result.labels),
        }
    job.save(files=job.result.get("files", {}) | files)
    return {
        "picture": f"{index}.jpg",
        "labels": f"{index}.png",
        "regions": int(result.count),
        "seconds": seconds,
    }
