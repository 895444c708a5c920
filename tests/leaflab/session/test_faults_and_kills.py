import pytest

from acquisition import sane_is_installed
from tests.leaflab.session.fault_runs import FAILURES, run_with_faults

pytestmark = pytest.mark.skipif(not sane_is_installed(), reason="needs libsane and python-sane")


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(1, 200))])
def test_a_session_survives_faults_slips_and_kills(seed, tmp_path):
    tally = run_with_faults(seed, tmp_path)
    assert not {failure: tally[failure] for failure in FAILURES if tally[failure]}
    assert tally["sessions finished"] == 1
