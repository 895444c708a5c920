from dataclasses import replace

import numpy as np
import pytest

import simulators
from imaging import InputError, Origin
from leaflab.workflows.session import run_unattended
from leaflab.workflows.session.verify import verify_calibration

SCANNER = simulators.LED_SCANNER


@pytest.fixture(scope="module")
def calibration(begin, tmp_path_factory):
    with begin(tmp_path_factory.mktemp("verify") / "x.cal", chips=30) as session:
        return run_unattended(session).calibration


def scan(scene, scanner=SCANNER):
    return replace(scanner.scan(scene, 75, seed=9), origin=Origin())


@pytest.mark.parametrize("degrees", [-4, 178])
def test_it_holds_for_any_page_any_way_round(calibration, small_pages, degrees):
    verdict = verify_calibration(calibration, scan(small_pages[1].turned(degrees)))
    assert (verdict.holds, verdict.page) == (True, 2)
    assert verdict.shift < 0.3


def test_a_faded_diode_is_noticed(calibration, small_pages):
    faded = replace(SCANNER.sensor, sensitivities=SCANNER.sensor.sensitivities * np.array([1, 0.95, 1]))
    verdict = verify_calibration(calibration, scan(small_pages[0], replace(SCANNER, sensor=faded)))
    assert "no longer holds" in verdict.summary


def test_the_wrong_things_on_the_glass(calibration):
    stranger = simulators.chip_page(simulators.atlas()[2][:32], columns=6)
    assert "not one of the session's pages" in verify_calibration(calibration, scan(stranger)).summary
    with pytest.raises(InputError, match="Fewer than"):
        verify_calibration(calibration, scan(simulators.leaf_sheet(count=1)))
