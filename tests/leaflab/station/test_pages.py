"""The pages in a real browser, from an empty workspace to an export."""

import csv
import re

import pytest

import simulators
from calibration import load_calibration
from imaging import WAVELENGTHS
from imaging.tables import write_csv
from tests.station_rig.browsing import button, dialog, open_page
from tests.station_rig.scenes import write_glare_scan
from tests.station_rig.service import serving

expect = pytest.importorskip("playwright.sync_api").expect

SAMPLE = "=Plot <img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """The walk starts from an empty workspace."""
    yield from serving(tmp_path_factory.mktemp("station"))


def calibrate(page, look, folder):
    open_page(page, "Calibrate")
    expect(page.get_by_text("None yet.")).to_be_visible()
    page.get_by_label("Resolution (dpi)", exact=True).fill("100")
    page.get_by_label("Chips to read").fill("16")
    write_glare_scan(folder / "glare.tif")
    tile = simulators.to_reported(simulators.WHITE_TILE[None])[0]
    write_csv(folder / "tile.csv", ["id", *WAVELENGTHS.tolist()], [["tile", *tile]])
    page.get_by_text("White tile and glare").click()
    page.get_by_label("The white tile's spectrum").set_input_files(folder / "tile.csv")
    page.get_by_label("A scan of the glare sheet").first.set_input_files(folder / "glare.tif")
    button(page, "Start session").click()
    for answer in ("Capture it", "No more pages", "Read white", "Read dark"):
        button(page, answer).click()
    for read in range(14):
        expect(page.locator("#advice")).to_contain_text(re.compile(f"^{read} of 16"))
        expect(page.locator("#answers .primary:enabled")).to_be_focused()
        while page.locator("#answers .primary").inner_text() != "Read":
            page.keyboard.press("Enter")
            expect(page.locator("#answers .primary:enabled")).to_be_focused()
        page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="Error against the number of chips")).to_be_visible()
    expect(page.get_by_role("img", name="Reflectance")).to_be_visible()
    page.reload()
    expect(page.locator("#advice")).to_contain_text("14 of 16")
    look("session")
    button(page, "Let the simulator finish").click()
    expect(page.frame_locator("iframe").get_by_role("heading").first).to_be_visible()
    with page.expect_download() as made:
        page.get_by_role("link", name="Download", exact=True).click()
    assert load_calibration(made.value.path()).glare.strength > 0.01
    button(page, "Verify Chip session").click()
    button(dialog(page), "Verify").click()
    expect(page.locator("#report").get_by_text("The calibration holds.")).to_be_visible()
    look("calibrate")


def capture(page, look):
    open_page(page, "Capture")
    expect(page.locator("#applies")).to_contain_text("Chip session applies to this scanner. Verified")
    page.get_by_label("Scan at (dpi)").fill("100")
    page.get_by_label("Sample ID", exact=True).fill(SAMPLE)
    page.keyboard.press("Enter")
    expect(
        page.get_by_role("heading", name=re.compile(f"{re.escape(SAMPLE)} · scan-.*: 6 leaves"))
    ).to_be_visible()
    look("capture")


def correct(page, look):
    page.get_by_role("link", name="Review this sheet").click()
    outlines = page.locator(".outline")

    def settled(count):
        expect(outlines).to_have_count(count)
        expect(page.locator("#viewer")).not_to_have_attribute("aria-busy", "true")

    def middle(number):
        box = page.locator(".leaf-number").nth(number - 1).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    settled(6)
    page.mouse.click(*middle(2))
    expect(page.locator("#point").get_by_role("img", name="Reflectance")).to_be_visible()
    expect(button(page, "Leaf 2")).to_have_attribute("aria-pressed", "true")
    look("point")
    button(page, "Leaf 6").click()
    button(page, "Remove leaf").click()
    settled(5)

    canvas = page.locator("#viewer svg")
    whole = canvas.get_attribute("viewBox")
    page.locator("#viewer").press("+")
    expect(canvas).not_to_have_attribute("viewBox", whole)
    button(page, "Fit").click()


def confirm(page, look, service):
    for number, species in ((1, "Acer campestre"), (2, "Ulmus glabra")):
        button(page, f"Leaf {number}").click()
        page.get_by_label("Species name").fill(species)
        page.keyboard.press("Enter")
        expect(page.get_by_text(f"Added to My library as {species}.")).to_be_visible()
    page.locator("#remeasure").get_by_label("Library").select_option(label="My library")
    button(page, "Measure again").click()
    expect(page.get_by_role("img", name="Reference leaf")).to_have_count(2)
    expect(page.locator(".outline")).to_have_count(5)
    for number, species in ((3, "Acer campestre"), (4, "Ulmus glabra")):
        button(page, f"Leaf {number}").click()
        button(page, f"Confirm {species}").click()
        expect(button(page, f"Leaf {number}")).to_contain_text("✓")
    # The earlier messages may still show, so only the queue can say that the library has these two.
    service.settle()
    look("review")

    open_page(page, "Library")
    expect(button(page, "Ulmus glabra 2")).to_be_visible()
    expect(page.get_by_role("img", name="Acer campestre")).to_have_count(2)
    button(page, "Evaluate").click()
    expect(page.get_by_text("of held-out leaves were identified correctly")).to_be_visible()
    look("library")


def export(page, look):
    open_page(page, "Results")
    expect(page.get_by_role("heading", name="5 leaves")).to_be_visible()
    expect(page.locator("#traits svg")).to_be_visible()
    look("results")
    page.get_by_label("Show").select_option("confirmed")
    page.get_by_label("Search").fill("ULMUS")
    expect(page.get_by_role("heading", name="2 leaves")).to_be_visible()
    with page.expect_download() as table:
        button(page, "Export CSV").click()
    rows = list(csv.DictReader(table.value.path().read_text().splitlines()))
    assert [(row["leaf"], row["species"], row["sample"], row["colour_source"]) for row in rows] == [
        (leaf, "Ulmus glabra", f"'{SAMPLE}", "calibration") for leaf in "24"
    ]


def photograph_and_upload(page, look, sheet):
    open_page(page, "Capture")
    page.get_by_role("radio", name="Simulated camera").check()
    button(page, "Camera preview").click()
    expect(page.get_by_role("img", name="Camera preview")).to_be_visible()
    button(page, "Take photo").click()
    expect(page.get_by_text("There is no scale")).to_be_visible()

    page.locator("#files").set_input_files(sheet[0])
    expect(page.get_by_role("heading", name="three leaves.png: 3 leaves")).to_be_visible()
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Backing").select_option("black")
    page.reload()
    expect(page.get_by_label("Backing")).to_have_value("black")
    open_page(page, "Review")
    page.get_by_label("Find a sheet").fill("three")
    expect(page.locator("#sheets a")).to_have_count(1)
    look("picker")


def test_from_an_empty_workspace_to_an_export(page, look, service, sheet, tmp_path):
    assert "token" not in page.url
    expect(page.locator("#applies")).to_contain_text("No calibration applies")
    look("empty")
    calibrate(page, look, tmp_path)
    capture(page, look)
    correct(page, look)
    confirm(page, look, service)
    export(page, look)
    photograph_and_upload(page, look, sheet)
