"""A camera goes back to automatic when it closes, so each workflow must ask for a calibration's controls."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from leaflab.service.requests import CaptureRequest
from leaflab.service.tasks import devices
from leaflab.workflows.session import open_session, verify
from leaflab.workflows.session.journal import Setup, open_journal

HELD = {"auto_exposure": 1, "exposure": 156, "white_balance": 4600}
CALIBRATION = SimpleNamespace(settings=HELD | {"depth": 8, "locked": True, "flat_field": False})


class AskedError(Exception):
    """Carries the controls that a camera was opened with."""


@pytest.fixture(autouse=True)
def camera(monkeypatch):
    @contextmanager
    def connect(name, controls, **_):
        if controls:
            raise AskedError(controls)
        yield SimpleNamespace(identity="Leaf Cam")

    monkeypatch.setattr("acquisition.connect_camera", connect)


def test_verifying(monkeypatch):
    monkeypatch.setattr(verify, "_places", lambda calibration: {})
    with pytest.raises(AskedError) as asked:
        verify.capture_page(CALIBRATION, camera="0")
    assert asked.value.args == (HELD,)


def test_resuming_a_session(tmp_path):
    setup = Setup(device="Leaf Cam", spectrometer="USB4000", glare=None, tile=None)
    with open_journal(tmp_path / "a.cal", setup) as journal:
        journal.update(settings=CALIBRATION.settings, pages=((),))
    with (
        pytest.raises(AskedError) as asked,
        open_session(tmp_path / "a.cal", camera="0", spectrometer="auto"),
    ):
        pass
    assert asked.value.args == (HELD,)


def test_a_stations_capture(monkeypatch):
    monkeypatch.setattr(devices, "in_use", lambda _, kind, device: {"Leaf Cam": "chosen"}[device])
    monkeypatch.setattr(devices, "calibration_of", lambda _, id: {"chosen": CALIBRATION}[id])
    job = SimpleNamespace(
        result={}, workspace=SimpleNamespace(station="here"), set_message=print, network=False
    )
    with pytest.raises(AskedError) as asked:
        devices.capture(job, CaptureRequest(kind="camera", name="0"))
    assert asked.value.args == (HELD,)
