"""Fit the distribution of real leaf spectra and the scale of the leaf model's error bound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from calibration import Backing, Calibration, Chips, Validation
from calibration.models.leaf import BoundScale, fit_leaf_model
from calibration.models.leaf_prior import BACKING_REFLECTANCE, PRIOR_FILE, LeafPrior
from calibration.models.sensitivities import Sensitivities, estimate_sensitivities
from imaging import one_blas_thread
from training.common import markdown_table, write_scores
from training.leaf_prior.devices import capture, munsell_calibration, sensors, spectra

COLLECTIONS = "leaves/field_collections"
JOENSUU, ANGERS = "Joensuu", "ANGERS"
LED, BROADBAND, CAMERA = "led scanner", "broadband scanner", "canon_eos_5d_mark_ii, gamma 2.2"
SEEDS = (0, 1, 2)
_COMPONENTS, _RANK, _LEAVES_A_COLLECTION = 4, 16, 200
_MIN_VARIANCE = 2e-5
_COVERAGE = 0.9
_UNFAMILIAR = 10.0
_UNSCALED = np.array([[1.0, 0.0, 1.0]] * len(BACKING_REFLECTANCE))


@dataclass(frozen=True, eq=False)
class Trial:
    """Leaves that a prior did not see, through one device's calibration."""

    group: str
    device: str
    backing: Backing
    calibration: Calibration
    leaves: Chips

    def score(self, scale: BoundScale) -> tuple[float, float, float]:
        """Mean ΔE00, mean spectral RMS, and the share of errors within the bound."""
        model = replace(self.calibration.leaf_models[self.backing], bound_scale=scale)
        scaled = replace(self.calibration, leaf_models={self.backing: model})
        prediction = scaled.predict(self.leaves.rgb, "leaves", self.backing)
        errors = Validation.of(prediction, self.leaves)
        return errors.mean, errors.spectral_rms or 0, float(np.mean(errors.de00 <= prediction.de00_p90))


def collection_of(chips_ids: Sequence[str]) -> NDArray[np.str_]:
    return np.array([name.partition("/")[0] for name in chips_ids])


@cache
def fit_prior(left_out: str | None = None) -> LeafPrior:
    """Every collection counts alike, whatever its size."""
    from sklearn.mixture import GaussianMixture

    leaves, random = spectra(COLLECTIONS), np.random.default_rng(0)
    names = collection_of(leaves.ids)
    rows = [
        random.choice(np.flatnonzero(names == name), _LEAVES_A_COLLECTION)
        for name in np.unique(names)
        if name != left_out
    ]
    roots = np.sqrt(leaves.values[np.concatenate(rows)].clip(0))
    centre = roots.mean(axis=0)
    axes = np.linalg.svd(roots - centre, full_matrices=False)[2][:_RANK]
    mixture = GaussianMixture(_COMPONENTS, reg_covar=_MIN_VARIANCE, random_state=0)
    mixture.fit((roots - centre) @ axes.T)
    factors = axes.T @ np.linalg.cholesky(mixture.covariances_)
    return LeafPrior(mixture.weights_, centre + mixture.means_ @ axes, factors, _UNSCALED)


def trials(device: str, backing: Backing, seed: int, only: str | None = None) -> list[Trial]:
    """Each collection with a prior fitted on the others, then two sets that no prior is fitted on."""
    sensor, calibration = sensors()[device], munsell_calibration(device, seed, quick=True)
    field, plants = (
        capture(sensor, COLLECTIONS, seed + 10),
        capture(sensor, "objects/joensuu_natural_219", seed + 10),
    )
    names = collection_of(field.ids)
    groups = {str(name): field.take(names == name) for name in np.unique(names)}
    groups[JOENSUU] = plants.take(np.array(["leaf" in name for name in plants.ids]))
    groups[ANGERS] = capture(sensor, "leaves/angers_276", seed + 10)
    sensitivities = _sensitivities(device, seed)
    found = []
    for group, leaves in groups.items():
        if only not in (None, group):
            continue
        prior = fit_prior(group if group in names else None)
        model = fit_leaf_model(calibration.layered.trend, sensitivities, backing, prior)
        fitted = replace(calibration, leaf_models={backing: model}, sensitivities=sensitivities.curves)
        found.append(Trial(group, device, backing, fitted, leaves))
    return found


def fit_bound_scale(tried: Sequence[Trial]) -> BoundScale:
    """Quantile regression of the errors on the unscaled bound. Each group counts alike; ANGERS has no say."""
    from scipy.optimize import minimize

    tried = [trial for trial in tried if trial.group != ANGERS]
    log_ratios, distances, weights = np.hstack([_excess(trial) for trial in tried])
    # Few real leaves have unfamiliar colours, so the ceiling is that of the device on which they fare worst.
    devices = np.concatenate([[trial.device] * _excess(trial).shape[1] for trial in tried])
    is_far = distances > _UNFAMILIAR
    most = max(
        np.exp(np.quantile(log_ratios[is_far & (devices == each)], _COVERAGE)) for each in set(devices)
    )

    def loss(logs: NDArray) -> float:
        excess = log_ratios - np.log(BoundScale(np.exp(logs[0]), np.exp(logs[1]), most)(distances))
        return float(weights @ np.maximum(_COVERAGE * excess, (_COVERAGE - 1) * excess))

    best = minimize(loss, np.log([0.7, 0.3]), method="Nelder-Mead")
    return BoundScale(*np.round([*np.exp(best.x), most], 3).tolist())


def score_table(tried: Sequence[Trial]) -> tuple[list[str], list[list[str]]]:
    """A collection's bound is scaled on the others, so its coverage is held out too. Joensuu's is not."""
    cases = list(dict.fromkeys((trial.device, trial.backing) for trial in tried))
    scores = {}
    for group in dict.fromkeys(trial.group for trial in tried):
        rest = [trial for trial in tried if trial.group != group or group == JOENSUU]
        scales = {
            backing: fit_bound_scale([trial for trial in rest if trial.backing == backing])
            for backing in {backing for _, backing in cases}
        }
        own = [trial for trial in tried if trial.group == group]
        by_case = [[trial for trial in own if (trial.device, trial.backing) == case] for case in cases]
        scores[group] = np.mean(
            [[trial.score(scales[trial.backing]) for trial in row] for row in by_case], axis=1
        )
    others = {group: scores.pop(group) for group in (ANGERS, JOENSUU)}
    scores |= {"**Mean of the nine**": np.mean(list(scores.values()), axis=0), **others}
    header = ["Leaves", *(f"{device.partition(',')[0]}, {backing}" for device, backing in cases)]
    return header, [
        [group, *(f"{de00:.2f} ({rms:.4f}), {covered:.0%}" for de00, rms, covered in row)]
        for group, row in scores.items()
    ]


def all_trials() -> list[Trial]:
    return [
        trial
        for device in (LED, BROADBAND, CAMERA)
        for backing in BACKING_REFLECTANCE
        for seed in SEEDS
        for trial in trials(device, backing, seed)
    ]


@one_blas_thread()
def main() -> None:
    tried = all_trials()
    scales = [fit_bound_scale([t for t in tried if t.backing == backing]) for backing in BACKING_REFLECTANCE]
    prior = replace(fit_prior(), bound_scales=np.array([list(vars(scale).values()) for scale in scales]))
    np.savez_compressed(PRIOR_FILE, **vars(prior))
    introduction = (
        "Mean ΔE00 (mean spectral RMS), and the share of errors within `de00_p90`, by simulated device "
        "and by the backing that the model was told of."
    )
    write_scores("leaf_prior", f"{introduction}\n\n{markdown_table(*score_table(tried))}")


@cache
def _sensitivities(device: str, seed: int) -> Sensitivities:
    chips = munsell_calibration(device, seed, quick=True).used
    assert chips.spectra is not None
    return estimate_sensitivities(chips.rgb, chips.spectra)


@cache
def _excess(trial: Trial) -> NDArray[np.float64]:
    """For each leaf that the model covers: log(error / unscaled bound), unfamiliarity, and a weight."""
    model = trial.calibration.leaf_models[trial.backing]
    leaves = trial.leaves.take(model.weight(trial.leaves.rgb) > 0.5)
    estimate = model.model.estimate(leaves.rgb)
    ratios = Validation.of(estimate, leaves).de00 / model.de00_p90(leaves.rgb, estimate.lab)
    return np.array([np.log(ratios), model.unfamiliarity(leaves.rgb), np.full(len(leaves), 1 / len(leaves))])
