"""Loading stored pictures and models as the objects that workflows take, with caching."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

import calibration as calibrations
import leafid
from calibration import charts
from imaging import Image, InputError, read_image
from leaflab.service.tasks.file_names import errors_naming
from leaflab.workflows.locate import Located, LocateOptions, locate_leaves
from leaflab.workspace import CalibrationEntry, Capture, Measurement, MeasureOptions, TaughtEntry, Workspace

ValueT = TypeVar("ValueT")


class LastValueCache(Generic[ValueT]):
    """A cache of one large value. The old value is freed before the next is computed."""

    def __init__(self) -> None:
        self._held: dict[Hashable, ValueT] = {}

    def get(self, key: Hashable, make: Callable[[], ValueT]) -> ValueT:
        if key not in self._held:
            self.clear()
            self.put(key, make())
        return self._held[key]

    def put(self, key: Hashable, value: ValueT) -> None:
        self._held = {key: value}

    def clear(self) -> None:
        self._held = {}


image_cache = LastValueCache[Image]()
"""By file and page. An upload is put here, so that measuring it does not decode it again."""
view_cache = LastValueCache[Located]()


def image_of(workspace: Workspace, capture_id: str) -> Image:
    capture = workspace.get(Capture, capture_id).entry
    path = workspace.files.path(capture.file)
    with errors_naming({path: capture.name}):
        return image_cache.get((capture.file, capture.page), lambda: read_image(path, capture.page))


@lru_cache(maxsize=4)
def calibration_of(workspace: Workspace, calibration_id: str) -> "calibrations.Calibration":
    entry = workspace.get(CalibrationEntry, calibration_id).entry
    return calibrations.load_calibration(workspace.files.path(entry.file))


@lru_cache(maxsize=2)
def taught_of(workspace: Workspace, taught_id: str) -> "leafid.Taught":
    return leafid.Taught.open(workspace.files.path(workspace.get(TaughtEntry, taught_id).entry.file))


def locate_options(options: MeasureOptions) -> LocateOptions:
    given = options.for_locating().model_dump(exclude={"backing", "traits", "scale_line"})
    if options.card_reference:
        given["card_reference"] = charts.card_reference(
            built_in_card(options.card_reference, "card_reference")
        )
    return LocateOptions(**given)


def built_in_card(name: str, field: str) -> str:
    """Check a card's name. The workflows would treat an unknown name as the path of a file."""
    if name not in (names := charts.built_in_references()):
        raise InputError(
            f"There is no built-in card called {name}. Choose from: {', '.join(names)}.", options=[field]
        )
    return name


def locate(workspace: Workspace, capture: str, calibration: str | None, options: MeasureOptions) -> Located:
    """The sheet, corrected and straightened, with its automatic leaves."""

    def make() -> Located:
        opened = calibration_of(workspace, calibration) if calibration else None
        entry = workspace.get(Capture, capture).entry
        with errors_naming({workspace.files.path(entry.file): entry.name}):
            return locate_leaves(image_of(workspace, capture), opened, locate_options(options))

    return view_cache.get((capture, calibration, options.for_locating()), make)


def view_of(workspace: Workspace, measurement: Measurement) -> Located:
    return locate(workspace, measurement.capture, measurement.calibration, measurement.options)


def to_original_of(view: Located) -> NDArray[np.float64]:
    """The homography from the view's pixels to the file's."""
    return np.eye(3) if view.to_original is None else view.to_original
