"""What the first release stored must open in every later one. Never remake these fixtures.

Each holds a simulated scan of three leaves with one removed and one confirmed, a calibration with its
verification, and an imported library to which the confirmed leaf was added.
"""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from leaflab import workspace as store
from leaflab.service.tasks.context import run_job
from leaflab.service.tasks.library_files import open_library
from leaflab.workspace import LeafQuery, Measurement, Record, Workspace
from tests.station_rig.contents import measure_all
from tests.station_rig.released import FIXTURES, restored, synced


@pytest.mark.parametrize("opened", [restored, synced])
def test_it_opens_and_is_measured_again_alike(opened, tmp_path):
    workspace = opened(tmp_path, 1)
    stored = store.list_leaves(workspace, LeafQuery()).items
    assert [(leaf.sample, leaf.confirmed) for leaf in stored] == [("Łąka 1", True), ("Łąka 1", False)]

    measure_all(workspace)
    again = store.list_leaves(workspace, LeafQuery()).items
    for before, after in zip(stored, again, strict=True):
        assert (after.key, after.row["area_px"]) == (before.key, before.row["area_px"])
        assert after.measurement != before.measurement and after.row["colour_source"] == "calibration"
        for name in ("area_mm2", "L", "a", "b"):
            assert after.row[name] == pytest.approx(before.row[name], abs=0.5)
    assert again[0].species == "Acer campestre"

    measurement = workspace.get(Measurement, again[0].measurement).entry
    assert measurement.leaves[0].spectrum and measurement.leaves[0].candidates
    library = open_library(workspace, measurement.library).library
    assert [species.name for species in library.species] == ["Acer campestre", "Ulmus glabra"]
    assert store.check(workspace) == store.Inspection(records=10, files=7, problems=())


def test_migrating_keeps_the_choices_the_jobs_and_a_paused_session(tmp_path):
    zipfile.ZipFile(FIXTURES / "workspace-v1.zip").extractall(tmp_path)
    imager = {"kind": "scanner", "name": "sim"}
    session = {"name": "Łąka", "imager": imager, "spectrometer": "sim", "resolution": 75, "chips": 126}
    with closing(sqlite3.connect(tmp_path / "workspace.sqlite")) as database, database:
        library = database.execute("SELECT library FROM station").fetchone()[0]
        (text,) = database.execute("SELECT text FROM records WHERE kind = 'calibration'").fetchone()
        calibrations = []
        for year, station in ((2030, None), (2031, None), (2032, "another station")):
            record = json.loads(text) | {"created_at": str(year)}
            record["entry"] |= {"device": "LiDE", "settings": {"depth": 16}}
            made = Record.parse(json.dumps(record | {"station": station or record["station"]}))
            query = "INSERT INTO records VALUES (NULL, ?, 'calibration', NULL, 0, ?, ?)"
            database.execute(query, (made.id, made.created_at, made.text))
            calibrations.append(made.id)
        database.executemany(
            "INSERT INTO jobs (kind, needs, request, state, created_at) VALUES (?, '[]', ?, ?, '')",
            [("calibrations.session", json.dumps(session), "cancelled"), ("results.export", "{}", "queued")],
        )
    workspace = Workspace(tmp_path)
    assert store.in_use(workspace, store.LibraryEntry) == library
    assert store.in_use(workspace, store.CalibrationEntry, "LiDE") == calibrations[1]
    (paused,) = store.Sessions(workspace).all()
    assert (paused.id, paused.request) == ("0f5bd5ee4735ad1f", session), "its folder has this name"

    (export,) = store.JobQueue(workspace).active()
    run_job(workspace, export)
    assert store.JobQueue(workspace).get(export.id).result["leaves"] == 2
    assert (tmp_path / "workspace.v1.sqlite").exists() and not store.check(workspace).problems


def test_an_old_correction_is_undone_and_an_old_calibration_refitted(tmp_path):
    workspace = restored(tmp_path, 1)
    (sheet,) = store.all_captures(workspace)
    queue = store.JobQueue(workspace)
    run_job(
        workspace,
        queue.submit(
            "corrections.correct", [], {"measurement": sheet.measurement, "edit": {"action": "undo"}}
        ),
    )
    leaves = store.list_leaves(workspace, LeafQuery()).items
    assert len(leaves) == 3 and [leaf.species for leaf in leaves if leaf.confirmed] == ["Acer campestre"]

    run_job(workspace, job := queue.submit("calibrations.refit", [], {"calibration": sheet.calibration}))
    refitted = workspace.get(store.CalibrationEntry, queue.get(job.id).result["calibration"])
    assert refitted.id != sheet.calibration and not store.is_in_use(workspace, refitted)
