"""A whole session on each simulated model."""

from itertools import cycle

import pytest

import simulators
from imaging import delta_e00
from leaflab.workflows.session import run_unattended

PAIRS = list(zip(simulators.model_names("scanner"), cycle(simulators.model_names("spectrometer"))))


@pytest.mark.parametrize(("scanner", "spectrometer"), PAIRS)
def test_a_session_calibrates_the_model(scanner, spectrometer, begin, small_pages, tmp_path):
    devices = {"scanner": f"sim:{scanner}", "spectrometer": f"sim:{spectrometer}"}
    notices = []
    with begin(tmp_path / "x.cal", pages=small_pages[:1], **devices) as session:
        calibration = run_unattended(session, lambda step: notices.append(step.notice)).calibration
        unseen = session.operator.true_chips(session.journal.record.unread())
    assert len(unseen.ids) >= 12
    assert delta_e00(calibration.predict(unseen.rgb).lab, unseen.lab).mean() < 2.5
    assert ("nearest resolution" in notices[0]) == (calibration.settings["resolution"] != 75)
