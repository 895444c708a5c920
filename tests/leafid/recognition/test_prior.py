import numpy as np
import pytest

from imaging import file_digest
from leafid.recognition import DESCRIPTION_VERSION, Features
from leafid.recognition.description import describe
from leafid.recognition.metric import chain_vector
from leafid.recognition.prior import shipped_prior
from leafid.traits.ends import NETWORK_FILE
from training.species.probabilities import Trial, fit_weights


def test_the_prior_was_fitted_to_today_s_features(specimen):
    """If this fails, run `python -m training species`."""
    prior = shipped_prior().chains["classical"]
    vector = chain_vector(describe(specimen("serrate", 100), Features.CLASSICAL), "classical")
    assert len(vector) == len(prior.typical)
    assert np.median(np.abs(vector - prior.typical) / prior.spread) < 1


def test_libraries_are_described_again_when_the_network_that_poses_leaves_changes():
    """If this fails, raise DESCRIPTION_VERSION, fit the prior again, and note both new values here."""
    assert (DESCRIPTION_VERSION, file_digest(NETWORK_FILE)[:12]) == (11, "770fb8ad29a1")


def test_fitting_the_confidence_finds_the_true_weights():
    rng, truth = np.random.default_rng(0), np.array([4.0, -2.0, -1.7])
    cues = np.dstack([rng.normal(0, 0.4, (6000, 5, 2)), np.ones((6000, 5))])
    odds = np.column_stack([np.ones(len(cues)), np.exp(cues @ truth)])
    labels = (odds.cumsum(axis=1) < rng.random((len(cues), 1)) * odds.sum(axis=1, keepdims=True)).sum(
        axis=1
    ) - 1
    fitted = fit_weights([Trial("kind", cues, labels)])["kind"]
    assert fitted[:2] == pytest.approx(truth[:2], rel=0.1)
