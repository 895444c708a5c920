"""The main commands from start to end, with nothing that one system lacks. `make test-windows` runs them."""

import csv
import json
import os
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.leaflab.session.fault_runs import is_alive
from tests.station_rig.service import Service

pytestmark = pytest.mark.soak

PATIENCE_S = 600


@pytest.fixture(autouse=True)
def checkout_on_the_path(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)


def until(holds):
    give_up = time.monotonic() + PATIENCE_S
    while not holds():
        assert time.monotonic() < give_up
        time.sleep(0.5)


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


def test_the_station_scans_watches_a_folder_and_leaves_no_process(cli, tmp_path):
    (tmp_path / "scans").mkdir()
    with Service(tmp_path / "station", "--simulate", "--watch", str(tmp_path / "scans")) as service:
        assert "javascript" in service.api.get(f"{service.address}/static/api.js").headers["content-type"]
        cli("capture", "scan", "--device", "sim:lide20", "--dpi", 100, "-o", tmp_path / "scans" / "a.tif")
        until(lambda: service.get("leaves")["total"])
        service.post("captures", kind="scanner", name="sim", resolution=100)
        until(lambda: service.get("captures")["total"] == 2 and not service.get("jobs", active=True)["total"])
        assert all(20 < float(row["L"]) < 60 for row in service.export())
        workers = psutil.Process(service.process.pid).children(recursive=True)
        service.kill()
    assert workers
    until(lambda: not any(map(is_alive, workers)))
