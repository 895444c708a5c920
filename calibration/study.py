"""The experiment of Guerrero et al. (2010), on any chips that have spectra."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibration.measurements import Chips, Estimate, Validation
from calibration.models.layered import fit_layered
from calibration.models.network import COMPONENTS, fit_network, principal_components
from imaging import InputError, spectra_to_lab
from imaging.materials import looks_like_ncs, parse_ncs

PAPER_TRAINING_CHIPS = 126
_HIDDEN_LAYERS = (*((size,) for size in (5, *range(10, 81, 10))), (10, 10), (20, 20), (30, 30))
_PAPER_VALIDATION_HUES = ("Y70R", "R70B", "B50G", "G40Y")
_HUE_SECTORS = 12
_MIN_CHROMA_WITH_HUE = 5.0
_MIN_TRAINING_CHIPS = COMPONENTS + 1


@dataclass(frozen=True)
class Architecture:
    with_hsv: bool
    hidden: tuple[int, ...]

    def __str__(self) -> str:
        return "-".join(map(str, (6 if self.with_hsv else 3, *self.hidden, COMPONENTS)))


ARCHITECTURES = tuple(
    Architecture(with_hsv, hidden) for with_hsv in (False, True) for hidden in _HIDDEN_LAYERS
)
PAPER_CHOICE = Architecture(with_hsv=True, hidden=(5,))


def split_by_hue(chips: Chips, max_training: int = PAPER_TRAINING_CHIPS) -> dict[str, Chips]:
    """Split into `train`, `test` and `validation`. Four hues go to validation, and the rest alternate."""
    if chips.spectra is None:
        raise InputError("The study needs a reference with spectra, and this one has only colours.")
    hue = np.arctan2(chips.lab[:, 2], chips.lab[:, 1]) % (2 * np.pi)
    unseen = _has_paper_validation_hue(chips)
    if not 0 < unseen.mean() < 0.5:
        sector = (hue / (2 * np.pi) * _HUE_SECTORS).astype(int)
        has_hue = np.hypot(chips.lab[:, 1], chips.lab[:, 2]) >= _MIN_CHROMA_WITH_HUE
        unseen = has_hue & (sector % (_HUE_SECTORS // len(_PAPER_VALIDATION_HUES)) == 1)
    seen = np.flatnonzero(~unseen)[np.argsort(hue[~unseen], kind="stable")]
    train = seen[::2]
    if len(train) > max_training:
        train = train[np.linspace(0, len(train) - 1, max_training).astype(int)]
    if len(train) < _MIN_TRAINING_CHIPS or not unseen.any():
        raise InputError("The study needs about 24 chips or more, from all round the hue circle.")
    return {
        "train": chips.take(train),
        "test": chips.take(np.setdiff1d(seen, train)),
        "validation": chips.take(unseen),
    }


def error_floor(groups: dict[str, Chips]) -> dict[str, Validation]:
    """Return the error from keeping only six principal components. No network can do better."""
    spectra = {name: chips.reflectance for name, chips in groups.items() if chips.reflectance is not None}
    basis = principal_components(spectra["train"])
    rebuilt = {name: values @ basis.T @ basis for name, values in spectra.items()}
    return {
        name: Validation.of(Estimate(spectra_to_lab(values), values), groups[name])
        for name, values in rebuilt.items()
    }


def run_trial(architecture: Architecture | str, groups: dict[str, Chips]) -> dict[str, Validation]:
    """Train one network, or else the default model, and score it on each group."""
    train = groups["train"]
    model = (
        fit_network(train, with_hsv=architecture.with_hsv, hidden=architecture.hidden, starts=1)
        if isinstance(architecture, Architecture)
        else fit_layered(train).model
    )
    return {name: Validation.of(model.estimate(chips.rgb), chips) for name, chips in groups.items()}


def _has_paper_validation_hue(chips: Chips) -> NDArray[np.bool_]:
    hues = {parse_ncs(f"S 2020-{name}").hue for name in _PAPER_VALIDATION_HUES}
    try:
        return np.array([looks_like_ncs(name) and parse_ncs(name).hue in hues for name in chips.ids])
    except InputError:
        return np.zeros(len(chips), bool)
