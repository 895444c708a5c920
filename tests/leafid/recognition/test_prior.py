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
    assert (DESCRIPTION_VERSION, file_digest(NETWORK_FILE)[:12]) == (12, "2d2a5f6134dd")


def test_fitting_the_confidence_finds_the_true_weights():
    """A species' score is normal about 1 for its own leaves and 0 for others, so its log odds are linear."""
    rng, deviation = np.random.default_rng(0), 0.3
    labels = rng.integers(-1, 2, 4000)
    scores = rng.normal(labels[:, None] == np.arange(2), deviation)
    trial = Trial("kind", np.dstack([scores, np.ones_like(scores)]), labels, weight=100)
    choice, presence = fit_weights([trial])["kind"]
    assert (choice[0], presence[0]) == pytest.approx([1 / deviation**2] * 2, rel=0.2)
    assert -presence[1] / presence[0] == pytest.approx(0.5, abs=0.03)
