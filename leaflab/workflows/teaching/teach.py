"""Learning what lesions and background look like from a few labelled pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from imaging import Image, InputError, Progress, as_path, check_output, one_blas_thread, output_path
from leafid.lesions.background import Kind, Overview, TaughtBackground
from leafid.lesions.classifier import LesionClassifier, lesion_samples, network_log_odds, painted_samples
from leafid.lesions.labels import Label, read_label_image
from leafid.lesions.samples import Samples
from leafid.lesions.taught import Taught
from leafid.lesions.view import view_leaf
from leaflab.batch import FilePath, ImageInput, ImagePaths, collect_images
from leaflab.workflows.arguments import open_calibration
from leaflab.workflows.locate import Located, LocateOptions, locate_leaves
from leaflab.workflows.measure.label_files import label_file, labelled_inputs
from leaflab.workflows.measure.lesions import has_colour
from leaflab.workflows.measure.retouch import (
    found_tissue,
    labels_in_frame,
    with_labels,
    with_taught_background,
)
from leaflab.workflows.teaching.scores import PictureScore, summarise

if TYPE_CHECKING:
    from calibration import Calibration

_MAX_FOLDS = 20
_SAMPLES_A_PICTURE = 4000
"""Of each class."""
_WHOLLY_LABELLED = 0.9


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    image: Image
    labels: NDArray[np.integer]
    """A label image, whole or only strokes."""
    calibration: "Calibration | None" = None
    options: LocateOptions | None = None
    """This picture's own calibration and options, in place of those given for all."""


@dataclass(frozen=True, eq=False, repr=False)
class Teaching:
    taught: Taught
    scores: tuple[PictureScore, ...]
    """One for each picture, from a model that was taught without it."""

    def summary(self) -> list[str]:
        return summarise(self.scores)

    def __repr__(self) -> str:
        return "\n".join(self.summary())


@dataclass(frozen=True, eq=False)
class _Lesson:
    """The samples taken from one example."""

    name: str
    tissue: Samples | None
    outline: Samples | None
    is_whole: bool
    is_calibrated: bool


def teach(
    images: ImagePaths,
    labels: FilePath,
    out: FilePath,
    *,
    calibration: "Calibration | FilePath | None" = None,
    whole_frame: bool = False,
    progress: Progress | None = None,
) -> Teaching:
    """Learn what lesions and background look like from a few labelled pictures.

    Args:
        images: A file or folder, or a list of them. A picture with no label image is skipped.
        labels: A folder of label images, named `<image stem>.png`: 0 is not labelled, 1 background,
            2 healthy tissue and 3 lesion.
        out: The .taught file to write.
        calibration: A `Calibration` of the device, or its file.
        whole_frame: The pictures are close-ups that one leaf fills.
        progress: Called with (done, total).

    Returns:
        `taught`, and `scores` for each picture from a model that was taught without it.

    Example:
        >>> picture = "demo/species/round/round_1.png"
        >>> result = leaflab.measure(picture, "labelled", traits="all")
        >>> teaching = leaflab.teach(picture, "labelled/labels", "mine.taught")
        >>> leaflab.measure(picture, "taught", taught=teaching).leaves
        1
    """
    folder, out = as_path(labels, "labels").absolute(), as_path(out, "out")
    inputs = labelled_inputs(collect_images(images, skip=[folder]), folder)
    sources = [path for item in inputs for path in (item.path, label_file(folder, item))]
    check_output(out, inputs=sources)

    def example(number: int, item: ImageInput) -> Example:
        if progress:
            progress(number, len(inputs))
        return Example(item.name, item.read(), read_label_image(label_file(folder, item)))

    examples = (example(number, item) for number, item in enumerate(inputs))
    teaching = teach_from(examples, open_calibration(calibration), LocateOptions(whole_frame=whole_frame))
    with output_path(out, inputs=sources) as temporary:
        teaching.taught.save(temporary)
    return teaching


def teach_from(
    examples: Iterable[Example],
    calibration: "Calibration | None" = None,
    options: LocateOptions | None = None,
    progress: Progress | None = None,
) -> Teaching:
    """Learn from pictures in memory, which are read one at a time. `progress` follows the scoring."""
    lessons = []
    for example in examples:
        try:
            lessons.append(_study(example, calibration, options))
        except InputError as error:
            raise error.about(example.name) from error
    with one_blas_thread():
        taught = _fit(lessons)
        if not (taught.lesions or taught.background):
            raise InputError("The label images hold nothing to learn from. Paint some tissue as 2 or 3.")
        scores: dict[int, PictureScore] = {}
        folds = min(len(lessons), _MAX_FOLDS)
        for fold in range(folds):
            others = _fit([lesson for number, lesson in enumerate(lessons) if number % folds != fold])
            scores |= {number: _score(lessons[number], others) for number in range(fold, len(lessons), folds)}
            if progress:
                progress(fold + 1, folds)
    return Teaching(taught, tuple(scores[number] for number in sorted(scores)))


def _study(example: Example, calibration: "Calibration | None", options: LocateOptions | None) -> _Lesson:
    located = locate_leaves(example.image, example.calibration or calibration, example.options or options)
    if not has_colour(located):
        raise InputError("Teaching needs colour. Use a colour picture, or give a RAW file its calibration.")
    labels = labels_in_frame(example.labels, located, example.image.pixels.shape)
    outline = Overview.of(located.image.pixels, located.to_lab, found_tissue(located)).samples(labels)
    has_mistakes = np.isin(outline.classes, (Kind.FALSE_LEAF, Kind.MISSED_TISSUE)).any()
    if has_mistakes and not labels.all():
        # A stroke on a missed leaf must add the whole leaf, because lesions are compared with its colours.
        located = with_taught_background(located, TaughtBackground.fit(outline))
    located = with_labels(located, labels)
    tissue = _tissue_samples(located, labels)
    area = sum(leaf.area_px for leaf in located.leaves)
    return _Lesson(
        example.name,
        tissue,
        outline if has_mistakes or Label.BACKGROUND in labels else None,
        is_whole=tissue is not None and painted_samples(tissue).weights.sum() > _WHOLLY_LABELLED * area,
        is_calibrated=located.calibration is not None,
    )


def _tissue_samples(located: Located, labels: NDArray[np.uint8]) -> Samples | None:
    parts = [
        lesion_samples(view_leaf(located.image.pixels[leaf.box], leaf.mask, located.to_lab), labels[leaf.box])
        for leaf in located.leaves
        if labels[leaf.box][leaf.mask].any()
    ]
    parts = [part for part in parts if painted_samples(part)]
    return Samples.join(parts).thinned(_SAMPLES_A_PICTURE) if parts else None


def _fit(lessons: Sequence[_Lesson]) -> Taught:
    tissue = [lesson.tissue for lesson in lessons if lesson.tissue]
    outlines = [lesson.outline for lesson in lessons if lesson.outline]
    whole = sum(lesson.is_whole for lesson in lessons)
    return Taught(
        lesions=LesionClassifier.fit(Samples.join(tissue), whole) if tissue else None,
        background=TaughtBackground.fit(Samples.join(outlines)) if outlines else None,
        is_calibrated=2 * sum(lesson.is_calibrated for lesson in lessons) > len(lessons),
    )


def _score(lesson: _Lesson, others: Taught) -> PictureScore:
    if lesson.tissue is None:
        return PictureScore(lesson.name)
    tissue = painted_samples(lesson.tissue)

    def percent(chosen: NDArray[np.bool_]) -> float:
        return 100 * float(np.average(chosen, weights=tissue.weights))

    labelled, untaught = tissue.classes == Label.LESION, network_log_odds(tissue) > 0
    taught = others.lesions.predict(tissue.features) > 0 if others.lesions else None
    return PictureScore(
        lesson.name,
        is_whole=lesson.is_whole,
        labelled_percent=percent(labelled),
        untaught_percent=percent(untaught),
        untaught_wrong_percent=percent(untaught != labelled),
        taught_percent=None if taught is None else percent(taught),
        taught_wrong_percent=None if taught is None else percent(taught != labelled),
    )
