"""Matching a folder of label images to pictures."""

from collections.abc import Sequence
from pathlib import Path

from imaging import InputError
from leaflab.batch import ImageInput


def label_file(folder: Path, item: ImageInput) -> Path:
    return folder / f"{item.stem}.png"


def labelled_inputs(inputs: Sequence[ImageInput], folder: Path) -> list[ImageInput]:
    """The pictures that have a label image in the folder. Raises InputError if none has."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder of label images.", options=["labels"])
    if any(item.path.parent.resolve() == folder.resolve() for item in inputs):
        raise InputError(
            f"{folder} also holds pictures to measure. Put the label images in a folder of their own.",
            options=["labels"],
        )
    labelled = [item for item in inputs if label_file(folder, item).is_file()]
    if not labelled:
        raise InputError(
            f"{folder} holds no label image for these pictures. Name each one after its picture, "
            f"such as {inputs[0].stem}.png.",
            options=["labels"],
        )
    return labelled
