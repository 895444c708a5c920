"""Which calibration and library apply, and changes to many sheets."""

import re
import threading

import pytest

from leaflab import workspace as store
from leaflab.service.batch import BatchRun
from leaflab.sync import sync_with_file
from leaflab.workspace import Batch, CalibrationEntry, JobQueue, LibraryEntry, Verification, Workspace
from tests.station_rig.contents import add_sheet, keep
from tests.station_rig.scenes import write_calibration
from tests.station_rig.service import column

SETTINGS = {"depth": 8, "resolution": 100}


@pytest.fixture
def imported(service, tmp_path):
    def make(name, device, settings=SETTINGS, gain=1.0):
        return service.send(
            "calibrations", write_calibration(tmp_path / f"{name}.cal", device, settings, gain)
        )

    return make


def test_a_sync_changes_nothing_that_is_in_use(tmp_path):
    ours, theirs = Workspace(tmp_path / "ours"), Workspace(tmp_path / "theirs")
    for workspace in (theirs, ours):
        file = keep(workspace, workspace.station.encode())
        made = {"name": "Atlas", "source": "session", "chips": 12, "spectral": True, "device": "LiDE"}
        chosen = {
            entry_type: workspace.add(entry)
            for entry_type, entry in (
                (CalibrationEntry, CalibrationEntry(file=file, **made)),
                (LibraryEntry, LibraryEntry(name="Flora")),
            )
        }
        for entry_type, record in chosen.items():
            store.use(workspace, workspace.get(entry_type, record))
    for side in (theirs, ours):
        sync_with_file(side, tmp_path / "stick.leafsync", is_lab=side is ours)
    assert ours.count(CalibrationEntry) == ours.count(LibraryEntry) == 2
    assert [store.in_use(ours, CalibrationEntry, "LiDE"), store.in_use(ours, LibraryEntry)] == list(
        chosen.values()
    )


def test_the_calibration_in_use_changes_only_when_asked(service, imported, ovals, unique):
    first, trial = imported("First", unique), imported("Trial", unique, SETTINGS | {"resolution": 75}, 0.9)
    assert (first["automatic"], trial["automatic"]) == (True, False)
    sheet = service.measure(ovals("a.tif", device=unique, settings=SETTINGS))
    assert sheet["measurement"]["calibration"] == first["id"]

    service.put(f"calibrations/{trial['id']}/automatic")
    assert service.remeasure(sheet)["measurement"]["calibration"] == first["id"]
    assert (
        service.measure(ovals("b.tif", device=unique, settings=SETTINGS))["measurement"]["calibration"]
        == trial["id"]
    )
    deeper = service.measure(ovals("c.tif", device=unique, settings=SETTINGS | {"depth": 16}))
    assert deeper["measurement"]["calibration"] is None
    assert "calibration_unsuited" in column(service.edit(deeper, action="remove", leaf=1), "flags")[0]


def test_a_failed_calibration_stays_failed_when_it_is_imported_again(service, imported, unique, tmp_path):
    failed = imported("Old lamp", unique)["id"]
    Workspace(service.folder).add(Verification(calibration=failed, holds=False, summary="The lamp has aged."))
    service.patch(f"calibrations/{failed}", withdrawn=True)
    again = service.send("calibrations", (tmp_path / "Old lamp.cal").rename(tmp_path / "Fresh.cal"))
    assert (again["id"], again["withdrawn"], again["verified"]["holds"]) == (failed, False, False)


def test_a_bulk_change_keeps_to_its_device_and_is_undone(service, imported, ovals, unique):
    scanner, phone = f"Scanner{unique}", f"Phone{unique}"
    imported("Scanner", scanner)
    better, of_phone = imported("Better", scanner, gain=0.9)["id"], imported("Phone", phone, {}, 0.8)["id"]
    scans = [
        service.measure(ovals(name, device=scanner, settings=SETTINGS), sample=unique)
        for name in ("a.tif", "b.tif")
    ]
    unnamed = service.measure(ovals("c.png"), sample=unique)
    among = {"among": {"sample": unique}, "library": "keep"}

    preview = service.post("measurements/preview", calibration=of_phone, **among)
    assert preview["sheets"] == 0
    named = {"captures": [unnamed["capture"]["id"]], "among": {"sample": "another"}}
    assert service.post("measurements/preview", **named)["sheets"] == 1
    assert [(group["sheets"], group["can_be_included"]) for group in preview["groups"]] == [
        (2, False),
        (1, True),
    ]
    assert service.finish(service.post("measurements", calibration=of_phone, **among))["measured"] == 0

    job = service.post("measurements", calibration=better, **among)
    assert (service.finish(job)["changed"], service.again(unnamed)) == (2, unnamed)
    assert all(column(service.again(scan), "L") != column(scan, "L") for scan in scans)
    service.edit(service.again(scans[1]), action="remove", leaf=1)
    undoing = service.post(f"jobs/{job['id']}/undo")
    assert (
        service.finish(undoing)["changed"] == 2
        and service.post(f"jobs/{job['id']}/undo")["id"] == undoing["id"]
    )
    assert service.again(scans[0])["measurement"]["leaves"] == scans[0]["measurement"]["leaves"]
    assert column(service.again(scans[1]), "L") == column(scans[1], "L")[1:]

    service.finish(service.post(f"jobs/{undoing['id']}/undo"))
    assert [service.again(scan)["capture"]["calibration"] for scan in scans] == [better] * 2


def test_a_library_is_put_on_many_sheets_and_taken_off_again(service, ovals, unique):
    library = service.post("libraries", name=unique, use=False)["id"]
    sheets = [service.measure(ovals(name), sample=unique, library="none") for name in ("a.png", "b.png")]
    for index, genus in enumerate(("Acer", "Betula")):
        service.confirm(sheets[0], index, species=f"{genus} {unique}", library=library)
    request = {"among": {"sample": unique}, "library": library, "calibration": "keep"}
    assert service.post("measurements/preview", **request)["sheets"] == 2

    job = service.post("measurements", **request)
    service.finish(job)
    assert all(row["library_species"] for row in service.export(sample=unique))
    service.finish(service.post(f"jobs/{job['id']}/undo"))
    rows = service.export(sample=unique)
    assert not any(row["library_species"] for row in rows)
    assert sorted(filter(None, (row["species"] for row in rows))) == [f"Acer {unique}", f"Betula {unique}"]


def test_a_charts_report_keeps_its_batch_and_the_patches_left_out(service, data_dir):
    def report(**files):
        inputs = {name: service.send("inputs", data_dir / path) for name, path in files.items()}
        made = service.finish(service.post("calibrations/charts", **inputs))["calibration"]
        return service.api.get(f"calibrations/{made}/report").text

    kodak = "targets/kodak-q60e3"
    assert "1996:08" in report(image=f"{kodak}/scandmo.png", reference=f"{kodak}/e3199608.TXT")
    overexposed = report(image="leaves/scenes/plantcv_tobacco_leaves.jpg")
    assert re.search(r"(?is)left out.*white 9\.5", overexposed)


@pytest.mark.parametrize(("free_cores", "at_once"), [(0, 1), (1, 2), (5, 3)])
def test_a_batch_takes_the_cores_that_are_free(tmp_path, free_cores, at_once):
    workspace = Workspace(tmp_path / "workspace")
    captures = [add_sheet(workspace, keep(workspace, bytes([number]))) for number in range(6)]
    together, threads = threading.Barrier(at_once, timeout=60), set()

    class Pool:
        def call(self, task, of_batch, request, **where):
            threads.add(threading.current_thread())
            together.wait()
            Batch(workspace, of_batch.job).finish(of_batch, None, None)

    job = JobQueue(workspace).submit("sheets.measure", [], {"captures": captures})
    BatchRun(workspace, Pool(), job, cores=3, free_cores=lambda: free_cores).run()
    assert (len(threads), JobQueue(workspace).get(job.id).result["measured"]) == (at_once, 6)
