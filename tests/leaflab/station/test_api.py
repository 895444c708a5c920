import http.client
from contextlib import suppress

import httpx
import numpy as np
import psutil
import pytest
import tifffile

import simulators
from calibration.charts import find_card
from imaging import delta_e00, read_image, write_image
from leafid.recognition import Library
from leaflab.service.tasks.library_files import library_lock
from leaflab.service.tasks.stored import calibration_of
from leaflab.service.workers import TASKS
from leaflab.sync import sync_with_file, sync_with_service
from leaflab.workspace import Capture, JobQueue, Measurement, Verification, Workspace
from tests.station_rig.contents import keep, measure_all
from tests.station_rig.scenes import colorchecker, write_glare_scan
from tests.station_rig.service import Service, column, serving

SCANNER = {"kind": "scanner", "name": "sim"}
CAMERA = {"kind": "camera", "name": "sim"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """These tests kill its workers and change what is in use."""
    yield from serving(tmp_path_factory.mktemp("station"))


def workers(service):
    children = psutil.Process(service.process.pid).children()
    return [child for child in children if is_worker(child)]


def is_worker(process):
    with suppress(psutil.NoSuchProcess):
        return TASKS in process.cmdline()
    return False


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Authorization": ""}, 401),
        ({"Authorization": b"Bearer \xe9"}, 401),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}, 403),
    ],
)
def test_the_guard(service, headers, status):
    assert service.api.get("captures", headers=headers).status_code == status


def test_the_link_becomes_a_cookie_and_nothing_is_served_without_one(service):
    with httpx.Client(base_url=service.address, timeout=120, trust_env=False) as browser:
        assert {browser.get(path).status_code for path in ("/", "/static/dom.js", "/openapi.json")} == {401}
        assert browser.get("/api/leaves", params={"token": service.token, "limit": 1}).status_code == 200
        arrival = browser.get(f"{service.address}//elsewhere.example?a=1&token={service.token}")
        assert arrival.headers["location"] == "/elsewhere.example?a=1"
        assert "httponly" in arrival.headers["set-cookie"].lower()
        assert "/api/leaves" in browser.get("/openapi.json").json()["paths"]
    assert (service.folder / "token").stat().st_mode & 0o077 == 0
    listening = [
        each.laddr.ip
        for each in psutil.Process(service.process.pid).net_connections()
        if each.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]


def test_only_configured_devices_and_stored_files_are_opened(service, sheet):
    assert service.api.post("captures", json={"kind": "camera", "name": str(sheet[0])}).status_code == 404
    assert (
        service.api.post("calibrations/charts", json={"image": {"file": "../token", "name": ""}}).status_code
        == 422
    )
    assert service.api.get("jobs/1/files/..%2F..%2F..%2Ftoken").status_code == 404


def test_large_bodies_are_refused_before_they_are_read(service):
    connection = http.client.HTTPConnection("127.0.0.1", service.port)
    headers = {"Authorization": f"Bearer {service.token}", "Content-Type": "multipart/form-data; boundary=x"}
    connection.request("POST", "/api/captures/upload", headers=headers | {"Content-Length": str(3 << 30)})
    assert connection.getresponse().status == 413
    undeclared = iter([b" " * (1 << 20), b" {}"])
    assert (
        service.api.post(
            "exports", content=undeclared, headers={"Content-Type": "application/json"}
        ).status_code
        == 413
    )


def test_a_workspace_is_served_once(service, cli):
    assert (
        "Another `leaflab serve`"
        in cli("serve", "--workspace", service.folder, "--port=0", exit_code=2).stderr
    )


def test_an_upload_is_measured_and_stored_once(service, sheet):
    path, truth = sheet
    detail = service.measure(path, sample="once")
    assert sorted(column(detail, "area_mm2")) == pytest.approx(
        sorted(leaf.area_mm2 for leaf in truth.leaves), rel=0.02
    )
    assert service.api.get(f"captures/{detail['capture']['id']}/original").content == path.read_bytes()
    assert service.measure(path, sample="once")["capture"]["id"] == detail["capture"]["id"]


def test_each_page_of_a_tiff_is_a_capture(service, sheet, tmp_path):
    pixels = read_image(sheet[0]).pixels
    with tifffile.TiffWriter(tmp_path / "pages.tif") as tiff:
        tiff.write(pixels)
        tiff.write(np.full_like(pixels, 240))
    uploaded = service.upload(tmp_path / "pages.tif")
    service.finish(uploaded["job"])
    assert [service.get(f"captures/{capture}")["capture"]["leaves"] for capture in uploaded["captures"]] == [
        3,
        0,
    ]


def test_corrections_survive_a_better_calibration_and_earlier_results_stay(service, sheet, calibration):
    first = service.measure(sheet[0], sample="corrected", calibration="none")
    capture = first["capture"]["id"]
    service.confirm(first, 2, species="Acer campestre")
    corrected = service.edit(first, action="remove", leaf=1)
    assert (
        service.api.post(
            f"measurements/{first['measurement']['id']}/edits", json={"action": "undo"}
        ).status_code
        == 409
    )

    service.finish(service.post("measurements", captures=[capture], calibration=calibration))
    again = service.get(f"captures/{capture}")
    assert column(again, "area_px") == column(corrected, "area_px") == column(first, "area_px")[1:]
    assert column(again, "colour_source") == ["calibration"] * 2
    assert again["confirmed"] == {again["measurement"]["leaves"][1]["key"]: "Acer campestre"}
    assert service.get(f"measurements/{first['measurement']['id']}") == first["measurement"]

    undone = service.edit(again, action="undo")
    assert column(undone, "colour_source") == ["calibration"] * 3 and undone["measurement"]["undo"] is None
    assert [leaf["key"] for leaf in undone["measurement"]["leaves"]] == [
        leaf["key"] for leaf in first["measurement"]["leaves"]
    ]
    assert service.get(f"captures/{capture}/measurements")["total"] == 4

    middle = service.get(f"measurements/{undone['measurement']['id']}/outlines")[0]
    point = service.get(f"measurements/{undone['measurement']['id']}/point", x=middle["x"], y=middle["y"])
    assert point["a"] == pytest.approx(column(undone, "a")[0], abs=4) and len(point["spectrum"]) == 31


def test_correcting_one_leaf_keeps_the_flags_of_the_others(service, sheet, tmp_path):
    image = read_image(sheet[0])
    image.pixels[-60:-30, -200:-40] = (20, 30, 160)
    write_image(tmp_path / "taped.png", image)
    detail = service.measure(tmp_path / "taped.png", all_objects=True)
    flags = column(detail, "flags")
    assert "not_a_leaf" in flags[-1]
    assert column(service.edit(detail, action="remove", leaf=1), "flags") == flags[1:]


def test_a_misspelt_option_is_refused_and_not_ignored(service, sheet):
    upload = service.api.post("captures/upload", files={"file": sheet[0].read_bytes()}, data={"square": 20})
    assert upload.status_code == 422 and "square" in upload.json()["detail"]
    assert service.api.get("leaves", params={"speceis": "Acer"}).status_code == 422


def test_a_camera_session_calibrates_its_photos_and_a_scanners_calibration_does_not(service, calibration):
    job = service.post("calibrations/sessions", name="Camera", imager=CAMERA, spectrometer="sim", chips=14)
    question = service.wait(job, until=lambda now: now["result"].get("question"))["result"]["question"]
    service.post(f"jobs/{job['id']}/answer", question=question["number"], answer="unattended")
    made = service.finish(job)["calibration"]
    assert service.get(f"calibrations/{made}")["device_kind"] == "camera"
    truth = simulators.leaf_sheet(seed=service.get("captures")["total"]).leaves
    photo = service.finish(service.post("captures", **CAMERA))
    service.finish(service.get(f"jobs/{photo['measuring']}"))
    measurement = service.get(f"captures/{photo['capture']}")["measurement"]
    assert (measurement["calibration"], measurement["flags"]) == (made, [])
    colours = np.array([[leaf["row"][name] for name in "Lab"] for leaf in measurement["leaves"]])
    assert np.median([delta_e00(colours, leaf.lab).min() for leaf in truth]) < 1.5

    refused = service.wait(service.post("measurements", captures=[photo["capture"]], calibration=calibration))
    assert refused["state"] == "failed" and "The calibration is for" in refused["message"]


def test_measuring_everything_again_leaves_another_stations_sheets(service, sheet, calibration, tmp_path):
    lab, field = Workspace(tmp_path / "lab"), Workspace(tmp_path / "field")
    sync_with_service(lab, service.link)
    ours, theirs = (
        each.add(Capture(file=keep(each, sheet[0].read_bytes()), name="scan")) for each in (lab, field)
    )
    for workspace in (field, lab):
        sync_with_file(workspace, tmp_path / "stick.leafsync", is_lab=workspace is lab)
    measure_all(lab, calibration=calibration, also_devices=[""])
    assert lab.current(Measurement, ours).entry.calibration == calibration
    assert lab.current(Measurement, theirs) is None


def test_sheets_captured_after_a_failed_verification_are_flagged(service, sheet, calibration):
    earlier = service.measure(sheet[0], sample="before", calibration=calibration)
    Workspace(service.folder).add(
        Verification(calibration=calibration, holds=False, summary="The lamp has aged.")
    )
    later = service.measure(sheet[0], sample="after", calibration=calibration)
    service.finish(service.post("measurements", captures=[earlier["capture"]["id"]]))
    assert all("calibration_failed_verification" in flags for flags in column(later, "flags"))
    assert column(service.get(f"captures/{earlier['capture']['id']}"), "flags") == column(earlier, "flags")


def test_a_chart_becomes_a_calibration_and_a_sheet_of_leaves_does_not(service, sheet, tmp_path):
    write_image(
        tmp_path / "chart.png", simulators.LED_SCANNER.scan(colorchecker(15).on("white", 15), dpi=100)
    )
    write_glare_scan(tmp_path / "glare.tif")
    image, glare = (service.send("inputs", tmp_path / name) for name in ("chart.png", "glare.tif"))
    made = service.finish(service.post("calibrations/charts", image=image, glare=glare))
    assert "Removed glare" in service.api.get(f"calibrations/{made['calibration']}/report").text
    again = service.finish(service.post("calibrations/charts", image=image, glare=glare))
    assert again["calibration"] == made["calibration"]
    assert calibration_of(Workspace(service.folder), made["calibration"]).glare.strength > 0.01
    assert service.get(f"calibrations/{made['calibration']}")["chips"] >= 22
    assert service.api.get(f"calibrations/{made['calibration']}/picture").content.startswith(b"\x89PNG")
    refused = service.wait(service.post("calibrations/charts", image=service.send("inputs", sheet[0])))
    assert refused["state"] == "failed" and refused["message"].startswith(sheet[0].name)
    assert "--" not in refused["message"]

    edition = service.get("calibrations/cards")[0]
    named = service.finish(service.post("calibrations/charts", image=image, card=edition))
    assert any("edition" in note for note in made["notes"]) and not any(
        "edition" in note for note in named["notes"]
    )
    a_path = service.wait(service.post("calibrations/charts", image=image, card=str(tmp_path / "chart.png")))
    assert (a_path["fields"], "no built-in card" in a_path["message"]) == (["card"], True)


def test_a_chart_is_read_at_the_corners_that_are_given(service, tmp_path):
    scan = simulators.LED_SCANNER.scan(colorchecker(15).on("white", 15), dpi=100)
    write_image(tmp_path / "chart.png", scan)
    image = service.send("inputs", tmp_path / "chart.png")
    centres = find_card(scan).centres
    (left, top), (right, bottom) = centres.min(axis=0) - 25, centres.max(axis=0) + 25
    corners = f"{left},{top} {right},{top} {right},{bottom} {left},{bottom}"
    made = service.finish(service.post("calibrations/charts", image=image, corners=corners))
    assert service.get(f"calibrations/{made['calibration']}")["chips"] >= 22
    refused = service.wait(service.post("calibrations/charts", image=image, corners="1,2,3"))
    assert (refused["message"], refused["fields"]) == (
        "The chart's corners need eight numbers, not 3.",
        ["corners"],
    )


def test_a_library_follows_confirmations_and_reaches_a_station(service, sheet, tmp_path):
    library, detail = service.post("libraries", name="Hedge")["id"], service.measure(sheet[0], sample="hedge")

    for leaf, species in enumerate(["Acer", "Ulmus", "Ulmus"]):
        service.confirm(detail, leaf, species=species, library=library)
    service.confirm(detail, 0, species="Tilia")
    service.confirm(detail, 2, species=None)
    assert service.held(library) == {"Tilia": 1, "Ulmus": 1}
    (tmp_path / "hedge.lib").write_bytes(service.api.get(f"libraries/{library}/file").content)
    assert [each.name for each in Library.open(tmp_path / "hedge.lib").species] == ["Tilia", "Ulmus"]

    sync_with_service(Workspace(tmp_path / "field"), service.link)
    with Service(tmp_path / "field") as field:
        assert field.held(library) == service.held(library) and field.get("captures")["total"] == 0
        assert not any(each["automatic"] for each in field.get("libraries")["items"])
        assert field.call("PUT", f"libraries/{library}/automatic")["automatic"]

    library = service.send("libraries", tmp_path / "hedge.lib")["id"]
    (leaf,) = service.get(f"libraries/{library}/leaves", species="Tilia")["items"]
    service.call("DELETE", f"libraries/{library}/leaves/{leaf['id']}")
    assert service.held(library) == {"Ulmus": 1}


def test_a_batch_outlives_its_worker_and_stops_when_cancelled(service, sheet):
    capture = service.measure(sheet[0], sample="batch", library="none")["capture"]["id"]
    batch = service.post("measurements", captures=[capture] * 5000, library="none")
    service.wait(batch, until=lambda job: job["done"])
    for worker in workers(service):
        worker.kill()
    before = service.get(f"jobs/{batch['id']}")["result"]["measured"]
    service.wait(batch, until=lambda job: job["done"] > before)
    ended = service.wait(service.post(f"jobs/{batch['id']}/cancel"))
    assert ended["state"] == "cancelled"
    assert service.get(f"captures/{capture}/measurements")["total"] == 1 + ended["result"]["measured"]


def test_a_sheet_that_keeps_ending_its_worker_is_listed_and_passed_over(service, sheet):
    library = service.post("libraries", name="Locked")["id"]
    # A batch takes the older sheet first.
    sound = service.measure(sheet[0], sample="sound", library="none")["capture"]["id"]
    fatal = service.measure(sheet[0], sample="fatal", library=library)["capture"]["id"]
    for worker in workers(service):  # they have the library open already
        worker.kill()
    # The pool may still take a dying worker for a live one. Let this job meet it, and not the next.
    service.finish(service.post("measurements", captures=[sound], library="keep"))

    def is_given_up():
        started, job = workers(service), service.get(f"jobs/{batch['id']}")
        if job["result"].get("failed"):
            return True
        for worker in started:
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        return False

    with library_lock(Workspace(service.folder), library):  # holds each new worker at the fatal sheet
        batch = service.post("measurements", captures=[sound, fatal], library="keep")
        # Two workers may run at once, and the sound sheet's must not be killed.
        service.wait(batch, until=lambda job: job["result"].get("measured"))
        service.wait_until(is_given_up)
        result = service.finish(batch)
    assert (result["measured"], [failure["capture"] for failure in result["failures"]]) == (1, [fatal])


def test_a_device_serves_one_job_at_a_time_and_jobs_outlive_a_kill(tmp_path):
    service = Service(tmp_path / "workspace", "--simulate")

    def asking(job):
        return service.wait(service.get(f"jobs/{job['id']}"), until=lambda now: now["result"].get("question"))

    with service:
        session = asking(
            service.post(
                "calibrations/sessions", name="Atlas", imager=SCANNER, spectrometer="sim", resolution=75
            )
        )
        scan, withdrawn = (service.post("captures", **SCANNER, resolution=dpi) for dpi in (50, 75))
        assert service.post(f"jobs/{withdrawn['id']}/cancel")["state"] == "cancelled"
        answer = {"question": session["result"]["question"]["number"], "answer": "ok"}
        service.post(f"jobs/{session['id']}/answer", **answer)
        assert service.api.post(f"jobs/{session['id']}/answer", json=answer).status_code == 409
        assert asking(session)["result"]["step"]["pages"] == 1
        assert service.get(f"jobs/{scan['id']}")["state"] == "queued"
        assert [device["state"] for device in service.get("devices")] == ["busy", "unchecked", "busy"]
        forgotten = service.post("captures", **SCANNER)
        service.kill()
    JobQueue(Workspace(service.folder)).update(forgotten["id"], created_at="2020-01-01T00:00:00+00:00")
    with service:
        assert "Capture it again" in service.wait(forgotten)["message"]
        assert "Resumed with 1 page" in asking(session)["result"]["step"]["notice"]
        assert service.wait(service.post(f"jobs/{session['id']}/cancel"))["state"] == "cancelled"
        service.finish(service.get(f"jobs/{service.finish(scan)['measuring']}"))
        assert [sheet["leaves"] for sheet in service.get("captures")["items"]] == [6]
