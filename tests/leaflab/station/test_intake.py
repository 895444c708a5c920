"""Taking files in: twice, from a watched folder, as PDFs, and with their sample IDs."""

import sys

import numpy as np
import PIL.Image
import pytest
import tifffile

from imaging import read_image
from leaflab.service.requests import SheetRequest
from leaflab.service.tasks import intake, sheets, stored
from leaflab.workspace import Batch, Workspace
from tests.station_rig.service import Service, column


def test_a_file_that_comes_again_keeps_all_that_it_has(service, ovals, unique):
    path = ovals()
    sheet = service.edit(
        service.measure(path, sample=f" {unique} ", dpi=200, notes="North"), action="remove", leaf=1
    )
    service.put(f"captures/{sheet['capture']['id']}/annotation", sample=f"{unique}-1")
    sheet = service.again(sheet)
    for fields in ({}, {"sample": unique}, {"sample": f"{unique}-1", "notes": "North"}):
        assert service.measure(path, **fields) == sheet
    more = service.measure(path, notes="Shade", backing="black")
    assert more["capture"]["notes"] == "North\nShade" and column(more, "area_mm2") == column(
        sheet, "area_mm2"
    )
    assert service.measure(path, notes="North\r\nShade")["capture"]["notes"] == "North\nShade"
    assert service.measure(path, notes="No")["capture"]["notes"] == "North\nShade\nNo"
    assert service.measure(path, sample="another")["capture"]["id"] != sheet["capture"]["id"]


def test_a_sheet_keeps_its_scale_when_its_first_measurement_fails(service, ovals):
    uploaded = service.upload(ovals(), dpi=254, crop="5000,5000,6000,6000")
    assert service.wait(uploaded["job"])["state"] == "failed"
    sheet = service.remeasure({"capture": {"id": uploaded["captures"][0]}})
    assert column(sheet, "area_mm2") == pytest.approx([area / 100 for area in column(sheet, "area_px")])


def test_notes_that_someone_has_changed_are_not_overwritten(service, ovals):
    route = f"captures/{service.measure(ovals(), notes='First')['capture']['id']}/annotation"
    service.put(route, notes="Theirs", notes_seen="First")
    refused = service.api.put(route, json={"notes": "Ours", "notes_seen": "First"})
    assert (refused.status_code, refused.json()["fields"]) == (409, ["notes"]) and "Theirs" in refused.text


def test_an_upload_is_decoded_once(ovals, tmp_path, monkeypatch):
    workspace, decoded = Workspace(tmp_path / "workspace"), []
    for module in (intake, stored):
        monkeypatch.setattr(module, "read_image", lambda *where: decoded.append(where) or read_image(*where))
    job = intake.import_file(workspace, ovals(), "ovals.png", SheetRequest(), "").job
    batch = Batch(workspace, job.id)
    batch.list_sheets(job.request["captures"])
    sheets.measure(workspace, batch.waiting()[0], job.request)
    assert len(decoded) == 1 and not batch.waiting()


def test_each_page_of_a_pdf_is_a_sheet_with_its_own_scale(service, ovals, tmp_path):
    first, second = (PIL.Image.open(ovals(name)) for name in ("a.png", "b.png"))
    first.save(
        tmp_path / "plot7_copier.pdf", save_all=True, append_images=[second], resolution=100, quality=95
    )
    uploaded = service.upload(tmp_path / "plot7_copier.pdf", sample_from="(.+)_")
    service.finish(uploaded["job"])
    pages = [service.get(f"captures/{capture}") for capture in uploaded["captures"]]
    assert [(page["capture"]["name"], page["capture"]["sample"]) for page in pages] == [
        (f"plot7_copier.pdf#{page}", "plot7") for page in (1, 2)
    ]
    assert column(pages[1], "area_mm2")[0] == pytest.approx(np.pi * 70.5 * 34.5 * 0.254**2, rel=0.03)
    assert "gave no sample ID" in service.upload(ovals(), sample_from="barcode")["notes"][0]


def test_a_watched_folder_gives_each_picture_once_and_only_when_it_is_whole(ovals, tmp_path):
    folder = tmp_path / "scans"
    (folder / "plot-3").mkdir(parents=True)
    service = Service(tmp_path / "workspace", "--watch", str(folder))
    whole, pages = (
        ovals("a.png").read_bytes(),
        [read_image(ovals(name)).pixels for name in ("b.png", "c.png")],
    )
    tifffile.imwrite(tmp_path / "full size.tif", read_image(ovals("d.png")).pixels)

    def taken(count):
        service.wait_until(lambda: service.get("captures")["total"] >= count)
        service.settle()
        return sorted(
            (each["name"], each["sample"], each["leaves"]) for each in service.get("captures")["items"]
        )

    with service, (folder / "paused.tif").open("wb", buffering=0) as paused:
        service.put("captures/watch", sample_from="folder")
        content = (tmp_path / "full size.tif").read_bytes()
        if sys.platform != "darwin":
            paused.write(content[: len(content) // 2].ljust(len(content), b"\0"))
        (folder / "unfilled.tif").write_bytes(content[:5000].ljust(len(content), b"\0"))
        (folder / "cut short.png").write_bytes(whole[:5000])
        (folder / "notes.txt").write_text("Not a picture")
        (folder / "next.png.tmp").write_bytes(whole)
        tifffile.imwrite(folder / "plot-3" / "pages.tif", pages[0])
        assert taken(1) == [("pages.tif", "plot-3", 5)]
        state = service.wait_until(
            lambda: (now := service.get("captures/watch")["state"])["problems"] and now["passed_over"] and now
        )
        assert state["problems"][0].startswith("cut short.png") and state["passed_over"] == 1
        (folder / "unfilled.tif").unlink()

        paused.seek(0)
        paused.write(content)
        paused.close()
        (folder / "cut short.png").write_bytes(whole)
        tifffile.imwrite(folder / "plot-3" / "pages.tif", pages[1], append=True)
        assert [(name, leaves) for name, _, leaves in taken(4)] == [
            (name, 5) for name in ("cut short.png", "pages.tif", "pages.tif#2", "paused.tif")
        ]
        (removed,) = service.get("captures", search="cut short")["items"]
        service.put(f"captures/{removed['id']}/annotation", withdrawn=True)
    (folder / "cut short.png").rename(folder / "renamed.png")
    ovals("scans/later.png")
    with service:
        assert [name for name, *_ in taken(4)] == ["later.png", "pages.tif", "pages.tif#2", "paused.tif"]
        assert service.get("captures/watch")["state"]["problems"] == []


def test_waiting_for_a_job_takes_one_request(service, ovals):
    job = service.upload(ovals())["job"]
    assert service.get(f"jobs/{job['id']}", wait=60)["state"] == "done"
