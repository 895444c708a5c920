"""A segmentation method's optional inputs: a calibration, seeds and a training image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

import imaging
from imaging import Image, InputError, ToLab
from leaflab.batch import FilePath, ImageInput
from leaflab.workflows.arguments import fingerprint, open_calibration
from segmentation import Segmentation, find_method, segment

if TYPE_CHECKING:
    from calibration import Calibration

_LABEL_SUFFIXES = (".png", ".tif", ".tiff")
_BANDS = 6
_BAND_TABLE_SIZE = 17


@dataclass(frozen=True, eq=False)
class MethodInputs:
    calibration: "Calibration | None" = None
    seeds: Path | None = None
    """A label image of scribbles, or a folder of them named after the images."""
    training: tuple[Image, NDArray] | None = None
    fingerprint: list[str] = field(default_factory=list)
    """Changes whenever the calibration or the training files do."""

    @classmethod
    def load(
        cls,
        calibration: "Calibration | FilePath | None",
        seeds: Path | None,
        training: tuple[Path, Path] | None,
    ) -> Self:
        if seeds and not seeds.exists():
            raise InputError(f"{seeds}: There is no such file or folder of seeds. Check the name.")
        loaded, examples = open_calibration(calibration), None
        if training:
            image, _ = cls(loaded).corrected(imaging.read_image(training[0]))
            examples = image, imaging.read_labels(training[1])
        digests = [fingerprint(given) for given in (calibration, *(training or ()))]
        return cls(loaded, seeds and seeds.resolve(), examples, list(filter(None, digests)))

    @property
    def to_lab(self) -> ToLab | None:
        return self.calibration.to_lab() if self.calibration else None

    def corrected(self, image: Image) -> tuple[Image, bool]:
        """The image with the calibration's corrections, and whether its device is unverified.

        An image that is known to come from another device is refused.
        """
        if self.calibration is None:
            return image, False
        is_verified = self.calibration.check_device(image.origin)
        return self.calibration.correct(image), not is_verified

    def seeds_of(self, item: ImageInput) -> Path | None:
        if self.seeds is None or not self.seeds.is_dir():
            return self.seeds
        return file_named_after(item, self.seeds, _LABEL_SUFFIXES) or self.seeds / f"{item.stem}.png"

    def segment(self, item: ImageInput, image: Image, method: str, params: Mapping[str, Any]) -> Segmentation:
        learns = find_method(method).trained
        seeds = self.seeds_of(item) if learns else None
        return segment(
            image,
            method,
            self.to_lab,
            seeds=imaging.read_labels(seeds) if seeds else None,
            training=self.training if learns else None,
            to_bands=self._to_bands if self.calibration and self.calibration.has_spectra else None,
            **params,
        )

    def _to_bands(self, pixels: NDArray) -> NDArray:
        return np.concatenate([table(pixels) for table in self._band_tables], axis=-1)

    @cached_property
    def _band_tables(self) -> list["imaging.ColourLut"]:
        """Look-up tables from RGB to reflectance in bands about 50 nm wide. Each table gives three bands."""
        assert self.calibration is not None
        spectra = self.calibration.predict(imaging.ColourLut.nodes(_BAND_TABLE_SIZE)).spectra
        assert spectra is not None
        bands = np.column_stack([part.mean(axis=1) for part in np.array_split(spectra, _BANDS, axis=1)])
        return [imaging.ColourLut.of(three) for three in np.split(bands, _BANDS // 3, axis=1)]


def file_named_after(item: ImageInput, folder: Path, suffixes: Sequence[str]) -> Path | None:
    """The file in this folder that is named after the image, and is not the image itself."""
    stems = (item.stem,) if item.page else (item.stem, item.path.stem)
    paths = (
        folder / f"{stem}{case}" for stem in stems for suffix in suffixes for case in (suffix, suffix.upper())
    )
    return next((path for path in paths if path.is_file() and path.resolve() != item.path.resolve()), None)
