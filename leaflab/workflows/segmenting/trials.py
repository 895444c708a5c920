"""Running every variant on one image."""

import threading
import time
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from imaging import Image, InputError, LeaflabError, encode_preview
from leaflab.batch import ImageInput
from leaflab.pages import data_uri
from leaflab.workflows.segmenting.method_inputs import MethodInputs, file_named_after
from leaflab.workflows.segmenting.plan import Variant
from leaflab.workflows.segmenting.sandbox import Sandbox
from segmentation import Segmentation, overlay, segment
from segmentation.evaluation import TRUTH_SUFFIXES, read_truth, score

_THUMBNAIL_SIDE = 360
_per_thread = threading.local()


@dataclass(frozen=True, eq=False)
class TrialSetup:
    variants: list[Variant]
    extras: MethodInputs
    truth: Path | None
    timeout: float
    pictured: frozenset[str]
    """The stems of the images in the gallery."""

    def truth_of(self, item: ImageInput) -> Path | None:
        if self.truth is None or not self.truth.is_dir():
            return self.truth
        return file_named_after(item, self.truth, TRUTH_SUFFIXES)

    def related(self, item: ImageInput) -> list[Path]:
        return [path for path in (self.truth_of(item), self.extras.seeds_of(item)) if path]


def run_trials(item: ImageInput, setup: TrialSetup) -> dict[str, Any]:
    """Run every variant on the image. Each entry of `trials` holds a variant's result or its error."""
    if not hasattr(_per_thread, "sandbox"):
        _per_thread.sandbox = Sandbox()  # reused for every image, because it is slow to start
    sandbox = _per_thread.sandbox
    sandbox.host(_ImageTrials, item, setup)
    trials = []
    for variant in setup.variants:
        try:
            sandbox.call("warm_up", variant.method)
            sandbox.call("run", variant, seconds=setup.timeout)
            trials.append(sandbox.call("evaluate"))
        except LeaflabError as error:
            trials.append({"error": str(error)})
    return {**sandbox.call("describe_image"), "trials": trials}


def end_trials() -> None:
    """Close this thread's sandbox. A worker's sandbox ends when the worker does."""
    if hasattr(_per_thread, "sandbox"):
        _per_thread.sandbox.close()


class _ImageTrials:
    """One image and its ground truth, inside the sandbox."""

    def __init__(self, item: ImageInput, setup: TrialSetup) -> None:
        self._item, self._extras, self._is_pictured = item, setup.extras, item.stem in setup.pictured
        self._image, self._is_unverified = setup.extras.corrected(item.read())
        path = setup.truth_of(item)
        self._truths = read_truth(path) if path else []
        for truth in self._truths:
            if truth.shape != self._image.pixels.shape[:2]:
                raise InputError(
                    f"The ground truth {path} is {truth.shape[1]} × {truth.shape[0]} pixels, but the image "
                    f"is {self._image.width} × {self._image.height}. They must be the same size."
                )
        # The first colour conversion builds a look-up table. Do it now, so that no method is timed for it.
        segment(
            replace(self._image, pixels=self._image.pixels[:1, :1]), "quadtree-split", self._extras.to_lab
        )

    def warm_up(self, method: str) -> None:
        _compile(method)

    def run(self, variant: Variant) -> None:
        start = time.process_time()
        self._result = self._extras.segment(self._item, self._image, variant.method, dict(variant.params))
        self._seconds = time.process_time() - start

    def evaluate(self) -> dict[str, Any]:
        result = self._result
        return {
            "seconds": self._seconds,
            "regions": result.count,
            "scores": asdict(score(result.labels, self._truths, result.edges)) if self._truths else None,
            "picture": self._thumbnail(result) if self._is_pictured else None,
        }

    def describe_image(self) -> dict[str, Any]:
        return {"pictures": self._pictures(), "device_unverified": self._is_unverified}

    def _pictures(self) -> dict[str, str]:
        if not self._is_pictured:
            return {}
        pictures = {"Image": self._thumbnail(None)}
        if self._truths:
            pictures["Truth"] = self._thumbnail(Segmentation(labels=self._truths[0].astype(np.int32)))
        return pictures

    def _thumbnail(self, result: Segmentation | None) -> str:
        drawing = overlay(self._image, result, self._extras.to_lab, _THUMBNAIL_SIDE)
        return data_uri(encode_preview(drawing, _THUMBNAIL_SIDE))


@cache
def _compile(method: str) -> None:
    """Run a method on a small noisy image, so that loading and compiling it are not timed."""
    random = np.random.default_rng(0)
    patches = random.integers(30, 200, (4, 4, 3)).repeat(24, axis=0).repeat(24, axis=1)
    pixels = (patches + random.integers(0, 30, patches.shape)).astype(np.uint8)
    segment(Image(pixels.repeat(2, axis=0)), method, min_area=0.01, megapixels=0.01)
