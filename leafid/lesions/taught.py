"""What `teach` has learned, and its file."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from imaging import InputError, read_archive, write_archive
from leafid.lesions.background import LOOK_FEATURES, TaughtBackground
from leafid.lesions.classifier import FEATURES, LesionClassifier

_KIND, _VERSION = "taught file", 1
_MAX_BYTES = 1 << 20


@dataclass(frozen=True, eq=False, repr=False)
class Taught:
    """What `teach` has learned about lesions and background. Give it to `measure` as `taught`.

    `Taught.open(path)` reads one, and `save(path)` writes it.

    Example:
        >>> picture = "demo/species/round/round_1.png"
        >>> result = leaflab.measure(picture, "labelled", traits="all")
        >>> leaflab.teach(picture, "labelled/labels", "mine.taught").taught.is_calibrated
        False
    """

    lesions: LesionClassifier | None
    """None if no tissue was labelled."""
    background: TaughtBackground | None
    """None if the labels marked no background and corrected no outline."""
    is_calibrated: bool
    """Whether the colours that it learned came from a calibration."""

    def __repr__(self) -> str:
        parts = [name for name in ("lesions", "background") if getattr(self, name)]
        return f"<Taught {' and '.join(parts)}, in {'' if self.is_calibrated else 'un'}calibrated colour>"

    def save(self, path: str | os.PathLike) -> None:
        arrays = {
            name: array
            for part in (self.lesions, self.background)
            if part
            for name, array in asdict(part).items()
        }
        write_archive(Path(path), _KIND, _VERSION, {"calibrated": self.is_calibrated}, arrays)

    @classmethod
    def open(cls, path: str | os.PathLike) -> Self:
        manifest, arrays = read_archive(Path(path), _KIND, _VERSION, _MAX_BYTES)
        lesions = background = None
        try:
            if "centres" in arrays:
                centres = _checked(arrays["centres"], -1, FEATURES - 1)
                lesions = LesionClassifier(centres, _checked(arrays["weights"], len(centres) + 1))
            if "looks" in arrays or not lesions:
                looks = _checked(arrays["looks"], -1, LOOK_FEATURES)
                reaches, kinds = (_checked(arrays[name], len(looks)) for name in ("reaches", "kinds"))
                background = TaughtBackground(looks, reaches, kinds.astype(int))
            return cls(lesions, background, bool(manifest["calibrated"]))
        except (KeyError, ValueError) as error:
            raise InputError(f"{path} is damaged. Restore a copy, or teach again.") from error


def _checked(array: NDArray, *shape: int) -> NDArray[np.float32]:
    return np.asarray_chkfinite(array, np.float32).reshape(shape)
