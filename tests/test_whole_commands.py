"""The main commands from start to end, with nothing that one system lacks. `make test-windows` runs them."""

import csv
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

pytestmark = pytest.mark.soak

PATIENCE_S = 600


@pytest.fixture(autouse=True)
def checkout_on_the_path(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)


def until(attempt):
    give_up = time.monotonic() + PATIENCE_S
    while time.monotonic() < give_up:
        with suppress(httpx.TransportError):
            if result := attempt():
                return result
        time.sleep(0.5)
    pytest.fail("It did not happen in time.")


def test_demo(demo):
    assert "Found 6 of 6 leaves" in demo.printed
    assert (demo.folder / "results" / "report.html").is_file()


def test_a_session_then_a_scan_then_measuring(cli, tmp_path):
    folder = tmp_path / "Blätter und Bäume"
    devices = ("--scanner", "sim:lide20", "--spectrometer", "sim:sts")
    cli("calibrate", "session", *devices, "--chips", 20, "--dpi", 75, "-o", folder / "a.cal")
    assert not (folder / "a.cal.session").exists()
    cli("calibrate", "verify", folder / "a.cal", *devices[:2])
    cli("capture", "scan", "--device", "sim:lide20", "--dpi", 100, "-o", folder / "sheet.tif")
    for _ in range(2):  # the second run replaces the first's files
        cli("measure", folder / "sheet.tif", "--calibration", folder / "a.cal", "-o", folder / "out")
    with (folder / "out" / "leaves.csv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert rows and all(row["colour_source"] == "calibration" and 20 < float(row["L"]) < 60 for row in rows)


def test_listing_and_checking_devices(cli, tmp_path):
    listed = json.loads(cli("devices", "--json").stdout)
    assert len(listed["devices"]) >= 3
    if sys.platform == "win32":
        assert not [problem for problem in listed["problems"] if "apt" in problem["message"]]
        assert "watch its folder" in cli("capture", "scan", "-o", tmp_path / "a.tif", exit_code=1).stderr
    devices = ("--scanner", "sim:v600", "--spectrometer", "sim:qepro", "--camera", "sim")
    assert "Evenness" in cli("devices", "--check", *devices, "-o", tmp_path / "check.json").stdout


def test_the_station_measures_a_watched_folder_and_leaves_no_process(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "scans").mkdir()
    options = ("--workspace", tmp_path / "station", "--port", port, "--watch", tmp_path / "scans")
    command = [sys.executable, "-m", "leaflab", "serve", "--simulate", *map(str, options)]
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log) as service,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        try:
            assert until(lambda: client.get("/", follow_redirects=True)).status_code == 200
            assert "javascript" in client.get("/static/api.js").headers["content-type"]
            cli("capture", "scan", "--device", "sim:lide20", "--dpi", 100, "-o", tmp_path / "scans" / "a.tif")
            assert until(lambda: "area_mm2" in client.get("/api/leaves").text)
            workers = psutil.Process(service.pid).children(recursive=True)
        finally:
            service.kill()
    assert workers
    until(lambda: not any(worker.is_running() and worker.status() != "zombie" for worker in workers))
