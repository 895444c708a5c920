"""The commands that open a scanner let SANE search the network only with `--network`."""

import pytest
from typer.testing import CliRunner

from leaflab.cli import load_app
from leaflab.service.requests import CaptureRequest, Device
from leaflab.service.tasks import devices
from leaflab.service.tasks.context import JobContext
from leaflab.service.workers import NETWORK_VARIABLE
from leaflab.workspace import JobQueue


class AskedError(Exception):
    """Carries whether a search was allowed. No scanner is opened."""


@pytest.fixture(autouse=True)
def no_scanner(monkeypatch, tmp_path):
    def connect(name, network, **_):
        raise AskedError(network)

    monkeypatch.setattr("acquisition.connect_scanner", connect)
    monkeypatch.chdir(tmp_path)


def run(command, allowed):
    CliRunner().invoke(load_app(), [*command.split(), *["--network"] * allowed], catch_exceptions=False)


@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        "capture scan --device x -o a.tif",
        "devices --check --scanner x",
        "calibrate session --scanner x --spectrometer y -o a.cal",
    ],
)
def test_a_command(command, allowed):
    with pytest.raises(AskedError, match=str(allowed)):
        run(command, allowed)


@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize(
    ("task", "request_type"), [(devices.check, Device), (devices.capture, CaptureRequest)]
)
def test_the_stations_workers(task, request_type, allowed, monkeypatch):
    def work_in_this_process(station, *_):
        monkeypatch.setattr("leaflab.service.workers.ChildProcess", start_worker)
        with station._pool.borrow("devices"):
            job = JobQueue(station.workspace).submit("devices.check", (), {})
            task(JobContext(station.workspace, job), request_type(kind="scanner", name="x"))

    def start_worker(module, environment):
        monkeypatch.setenv(NETWORK_VARIABLE, environment[NETWORK_VARIABLE])

    monkeypatch.setenv(NETWORK_VARIABLE, "yes")
    monkeypatch.setattr("leaflab.service.server.create_app", work_in_this_process)
    with pytest.raises(AskedError, match=str(allowed)):
        run("serve --scanner x --port 0", allowed)
