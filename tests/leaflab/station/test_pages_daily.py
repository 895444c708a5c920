"""A day's work in a browser, on a desk and on a phone: mistakes, review, choices, repeats and exports."""

import csv
import re
import zipfile

import pytest

import simulators
from tests.station_rig.browsing import button, click_at, dialog, draw, open_page, use_tool
from tests.station_rig.scenes import OVALS, TAPE, write_calibration
from tests.station_rig.service import column, serving

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("station")
    yield from serving(folder, "--camera", str(folder / "missing.png"))


@pytest.fixture(params=[1360, 390], ids=["desk", "phone"])
def width(request):
    return request.param


def expect_leaves(page, *numbers):
    expect(page.locator(".leaf-number")).to_have_text([str(number) for number in numbers])
    expect(page.locator("#viewer")).to_have_attribute("aria-busy", "false")


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value


def exported(page):
    return list(csv.DictReader(downloaded(page, button(page, "Export CSV")).path().read_text().splitlines()))


def test_everything_is_withdrawn_renamed_and_restored(page, look, service, ovals, unique):
    library = service.post("libraries", name=unique)["id"]
    sheet = service.measure(ovals(), sample=unique, library="none")
    typo, oak = f"Quercus rubur {unique}", f"Quercus robur {unique}"
    service.confirm(sheet, 0, species=typo, library=library)
    page.goto(f"/review?capture={sheet['capture']['id']}")
    button(page, "Leaf 2").click()
    page.get_by_label("Species name").fill(typo.lower())
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"Added to {unique} as {typo}.")).to_be_visible()

    open_page(page, "Library")
    button(page, "Rename or merge").click()
    dialog(page).get_by_label("New name").fill(oak)
    look("rename")
    button(dialog(page), "Rename").click()
    expect(button(page, f"{oak} 2")).to_be_visible()
    button(page, "Take out").first.click()
    expect(button(page, f"{oak} 1")).to_be_visible()
    assert [row["species_source"] for row in service.export(sample=unique)][:2] == ["", "confirmed"]
    page.get_by_text("Changes to species").click()
    button(page, f"Undo A leaf of {oak} was removed from its library").click()
    expect(button(page, f"{oak} 2")).to_be_visible()
    assert len(service.export(species=oak, status="confirmed")) == 2

    button(page, f"Rename {unique}").click()
    dialog(page).get_by_label("New name").fill(f"Oaks {unique}")
    page.keyboard.press("Enter")
    button(page, f"Remove Oaks {unique}").click()
    page.get_by_text(re.compile(r"^Removed \(")).click()
    look("removed")
    button(page, f"Restore Oaks {unique}").click()
    expect(button(page, f"Stop using Oaks {unique}")).to_be_visible()

    page.goto(f"/review?sample={unique}&capture={sheet['capture']['id']}")
    button(page, "Remove sheet").click()
    expect(page.get_by_text("No sheets.")).to_be_visible()
    assert service.held(library) == {} and service.export(sample=unique) == []
    page.get_by_label("Show").first.select_option("removed")
    page.locator("#sheets a").click()
    button(page, "Restore sheet").click()
    expect(button(page, "Remove sheet")).to_be_visible()
    assert service.held(library) == {oak: 2}


def test_review_is_a_queue(page, look, service, ovals, unique):
    common = {"sample": unique, "library": "none"}
    plain = service.measure(ovals("plain.png", spots=True), **common)
    service.measure(ovals("flagged.png"), square_mm=10, **common)
    page.goto(f"/review?sample={unique}")
    expect(page.locator("#sheets a")).to_contain_text(["flagged.png", "plain.png"])
    expect(page.locator("#queue-count")).to_contain_text("2 sheets to check")
    button(page, "Start with the first").click()
    expect_leaves(page, 1, 2, 3, 4, 5)
    expect(page.locator("#leaves [aria-pressed=true]")).to_have_count(0)

    use_tool(page, "Join")
    for index in (3, 4):
        click_at(page, OVALS[index])
    expect_leaves(page, 1, 2, 3, 4)
    use_tool(page, "Split")
    for x, y in OVALS[:2]:  # the second is drawn while the first is being measured
        draw(page, (x + 25, y - 60), (x + 25, y + 60))
    expect_leaves(page, 1, 2, 3, 4, 6, 7)
    page.keyboard.press("Control+z")
    expect_leaves(page, 1, 2, 3, 4, 6)
    button(page, "Redo").click()
    use_tool(page, "Take back")
    click_at(page, TAPE)
    expect_leaves(page, 1, 2, 3, 4, 6, 7, 8)

    use_tool(page, "Scale")
    for point in ((50, 380), (550, 380)):
        click_at(page, point)
    dialog(page).get_by_label("Distance in mm").fill("50")
    page.keyboard.press("Enter")
    use_tool(page, "Base")
    click_at(page, (OVALS[2][0] + 58, OVALS[2][1]))
    page.keyboard.press("c")
    expect(page.locator("#title")).to_contain_text("plain.png")
    expect(page.locator("#remaining")).to_contain_text("1 sheet to check")
    (row,) = (row for row in service.export(sample=unique, status="checked") if row["leaf"] == "3")
    assert float(row["area_mm2"]) == pytest.approx(int(row["area_px"]) / 100, rel=0.02)
    assert (row["ends_source"], float(row["base_x"])) == ("user", pytest.approx(OVALS[2][0] + 58, abs=3))
    expect(page.locator("#check-next")).not_to_have_attribute("aria-busy", "true")
    page.keyboard.press("p")
    expect(page.get_by_label("Checked", exact=True)).to_be_checked()
    expect(button(page, "Next")).to_be_enabled()
    page.keyboard.press("n")
    expect(page.locator("#title")).to_contain_text("plain.png")

    x, y = OVALS[0]
    page.get_by_label("Brush").evaluate("field => { field.value = 2 }")
    for tool, start, end in (("Lesion", x + 20, x + 30), ("Healthy", x - 50, x)):
        use_tool(page, tool)
        draw(page, (start, y), (end, y))
    expect(page.locator(".mark.painted_healthy")).to_be_attached()
    button(page, "Teach from strokes").click()
    dialog(page).get_by_label("Name").fill(unique)
    page.keyboard.press("Enter")
    button(page, "Measure this sheet with it").click()
    expect(page.get_by_label("Lesion model").first).to_contain_text(f"Unchanged: {unique}")
    taught = service.again(plain)
    assert column(taught, "lesion_source") == ["taught+labels"] + ["taught"] * 4
    assert column(taught, "lesion_percent")[1] == pytest.approx(100 * 11**2 / (66 * 34), rel=0.3)
    expect(page.locator(".mark.lesions")).to_be_attached()
    look("lesions")
    button(page, "Check and next").click()
    expect(page.locator("#queue-count")).to_have_text("All 2 sheets checked")


@pytest.mark.parametrize("width", [1360])
def test_sheets_are_measured_again_with_unchanged_settings(page, service, ovals, unique):
    sheet = service.measure(ovals(), sample=unique, library="none")
    page.goto(f"/review?sample={unique}&capture={sheet['capture']['id']}")
    expect_leaves(page, 1, 2, 3, 4, 5)
    page.get_by_label("Notes").fill("Not saved yet")
    page.get_by_role("link", name="All sheets").click()
    button(page, "Measure these again…").click()
    button(dialog(page), "Continue").click()
    button(dialog(page), "Measure").click()
    expect(page.get_by_text("1 sheet measured again.")).to_be_visible()
    assert service.again(sheet)["capture"]["notes"] == "Not saved yet"


def test_the_user_chooses_what_applies(page, look, service, ovals, unique, tmp_path):
    scanner, settings = f"Scanner {unique}", {"depth": 8, "resolution": 100}
    first = service.send(
        "calibrations", write_calibration(tmp_path / f"First {unique}.cal", scanner, settings)
    )
    trial = write_calibration(tmp_path / f"Trial {unique}.cal", scanner, settings | {"resolution": 75}, 0.9)
    scan = service.measure(ovals("scan.tif", device=scanner, settings=settings), library="none")
    other = service.measure(ovals("other.png"), library="none")

    open_page(page, "Calibrate")
    page.locator("#import").set_input_files(trial)
    expect(page.get_by_text("is saved. To apply it")).to_be_visible()
    expect(page.get_by_role("group", name=first["name"])).to_contain_text("In use")
    assert (
        downloaded(page, page.get_by_role("link", name="ICC profile")).suggested_filename
        == f"{trial.stem}.icc"
    )
    button(page, f"Measure sheets with it… {trial.stem}").click()
    expect(dialog(page)).to_contain_text(f"Changes 1 sheet from {scanner}")
    expect(dialog(page)).to_contain_text(re.compile("Skips .* from an unknown device"))
    look("bulk")
    button(dialog(page), "Measure").click()
    expect(page.get_by_text("1 sheet measured again.")).to_be_visible()
    assert column(service.again(scan), "L") != column(scan, "L") and service.again(other) == other
    page.get_by_text("Changes to many sheets").click()  # the notice's own Undo goes after a few seconds
    button(page, "Undo this change").first.click()
    expect(page.get_by_text("1 sheet restored.")).to_be_visible()
    assert column(service.again(scan), "L") == column(scan, "L")
    button(page, f"Use for new sheets {trial.stem}").click()
    expect(page.get_by_role("group", name=trial.stem)).to_contain_text("In use")

    page.goto(f"/review?capture={scan['capture']['id']}")
    expect_leaves(page, 1, 2, 3, 4, 5)
    with page.expect_response("**/api/measurements"):
        button(page, "Measure again").click()
    service.settle()
    assert service.again(scan)["capture"]["calibration"] == first["id"]

    open_page(page, "Capture")
    expect(page.locator("#applies")).to_contain_text(f"{trial.stem} applies to pictures from {scanner}")
    page.get_by_role("radio", name=re.compile(f"{simulators.LED_SCANNER.name}|Simulated scanner")).check()
    expect(page.get_by_label("Scan at (dpi)")).to_have_value("300")
    page.get_by_label("Sample ID", exact=True).fill(unique)
    page.get_by_label("Notes").fill("Only this one")
    page.get_by_label("Scale from").select_option("dpi")
    page.get_by_label("Value").fill("200")
    for name in ("one", "two"):
        page.locator("#files").set_input_files(ovals(f"{name} {unique}.png"))
        expect(page.locator("#sheet h2")).to_contain_text(f"{name} {unique}.png")
    second = service.get(f"captures/{service.get('captures', search=f'two {unique}')['items'][0]['id']}")
    assert (second["capture"]["sample"], second["capture"]["notes"]) == ("", "")
    assert second["measurement"]["options"]["dpi"] is None


def test_doing_a_thing_twice_or_leaving_does_no_harm(page, service, ovals, unique):
    expect(page.locator("#devices .tag")).to_have_text(["ready", "unavailable", "ready"])
    page.get_by_label("Scan at (dpi)").fill("50")
    page.get_by_label("Sample ID", exact=True).fill(unique)
    button(page, "Scan").dblclick()
    expect(page.locator("#sheet h2")).to_contain_text(unique)
    service.settle()
    (scan,) = service.get("captures", sample=unique)["items"]

    page.locator("#files").set_input_files([ovals(f"{unique} {number}.png") for number in range(6)])
    held = []  # the form is submitted before its script has loaded
    page.route("**/pages/library.js", lambda route: held.append(route), times=1)
    open_page(page, "Library")
    page.get_by_label("New library").fill(f"Twice {unique}")
    button(page, "Create").dblclick()
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    expect(page.locator("#library")).to_contain_text(f"Twice {unique}")
    while service.get("captures", search=f"{unique} ")["total"] < 7:
        page.wait_for_timeout(100)
    assert [each["name"] for each in service.get("libraries")["items"]].count(f"Twice {unique}") == 1

    page.goto(f"/review?capture={scan['id']}")
    expect(page.get_by_label("Sample ID", exact=True)).to_have_value(unique)
    service.put(f"captures/{scan['id']}/annotation", sample="corrected")
    page.get_by_label("Notes").fill("From an older page")
    button(page, "Save").click()
    expect(page.get_by_label("Sample ID", exact=True)).to_have_value("corrected")
    assert service.get(f"captures/{scan['id']}")["capture"]["notes"] == "From an older page"

    open_page(page, "Calibrate")
    page.get_by_label("Name", exact=True).fill(unique)
    page.get_by_label("Resolution (dpi)", exact=True).fill("75")
    button(page, "Start session").dblclick()
    page.route("**/answer", lambda route: route.abort(), times=1)
    button(page, "Capture it").click()
    expect(page.get_by_text("The station does not answer.")).to_be_visible()
    button(page, "Capture it").click()
    expect(page.locator("#instruction")).to_contain_text("page 2")
    button(page, "Pause").click()
    expect(page.locator("#paused")).to_contain_text("1 page")
    assert not service.get("jobs", active=True, kind="sessions.run")["total"]
    button(page, f"Remove {unique}").click()
    expect(page.locator("#paused")).to_be_hidden()


def test_what_is_on_the_screen_is_what_is_exported(page, look, service, ovals, unique, calibration, tmp_path):
    for number, chosen in ((1, calibration), (10, "none")):
        service.measure(
            ovals(f"{unique} {number}.png"), sample=f"{unique}-{number}", calibration=chosen, library="none"
        )
    open_page(page, "Results")
    page.get_by_label("Search").fill(f" {unique}-1 ")
    expect(page.locator("#count")).to_have_text("10 leaves")
    downloaded(page, button(page, "Export spectra"))
    expect(page.get_by_text("5 of the 10 leaves were left out")).to_be_visible()
    page.get_by_label("Exact sample").fill(f"{unique}-1 ")
    expect(page.locator("#count")).to_have_text("5 leaves")
    button(page, "Area mm²").click()
    expect(button(page, "Area mm² ↑")).to_be_visible()
    page.reload()
    expect(page.locator("tbody td:nth-child(3)")).to_have_text(list("54321"))
    expect(page.get_by_role("link", name=f"{unique} 1.png")).to_have_count(5)
    assert [(row["sample"], row["leaf"]) for row in exported(page)] == [
        (f"{unique}-1", leaf) for leaf in "54321"
    ]
    button(page, "Export Darwin Core").click()
    dialog(page).get_by_label("Licence").select_option("CC0-1.0")
    look("publishing")
    archive = zipfile.ZipFile(downloaded(page, button(dialog(page), "Export")).path())
    assert archive.read("occurrence.csv").count(b"publicdomain/zero") == 5
    for _ in range(2):
        page.go_back()
    expect(page.locator("#count")).to_have_text("10 leaves")
    expect(page.get_by_label("Exact sample")).to_have_value("")

    (tmp_path / "masses.csv").write_text(
        f"sample,light,dry mass (mg)\n{unique}-1,sun,100\n{unique}-10,shade,200\n"
    )
    page.get_by_role("link", name="Samples").click()
    page.locator("#import-table").set_input_files(tmp_path / "masses.csv")
    expect(page.locator("#samples")).to_contain_text("SLA")
    look("samples")
    page.get_by_role("link", name="Summary").click()
    page.locator("#by").get_by_label("light").check()
    expect(page.locator("#summary table")).to_contain_text("shade")
    look("summary")
    assert "sun,sla_mm2_mg,1," in downloaded(page, button(page, "Export means")).path().read_text()

    open_page(page, "Segment")
    expect(page.locator("#trials details")).to_have_count(3)
    page.locator("#trials details").evaluate_all(
        "trials => trials.slice(1).forEach((trial) => trial.remove())"
    )
    page.get_by_label("Or another picture").set_input_files(ovals("earlier.png"))
    page.get_by_role("combobox", name="Sheet").select_option(label=f"{unique}-1 · {unique} 1.png")
    button(page, "Compare").click()
    expect(page.locator("#gallery img")).to_have_count(1)
    page.reload()
    expect(page.locator("#gallery h2")).to_have_text(f"{unique} 1.png")
    look("segment")
    assert (
        downloaded(page, page.get_by_role("link", name="Label image"))
        .path()
        .read_bytes()
        .startswith(b"\x89PNG")
    )
