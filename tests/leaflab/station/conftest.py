import os
import re
import shutil
import zlib
from pathlib import Path

import pytest

import simulators
from tests.station_rig.scenes import write_calibration, write_ovals, write_sheet
from tests.station_rig.service import serving


@pytest.fixture(scope="session")
def sheet(tmp_path_factory):
    """A scan of three leaves, and the truth about them."""
    path = tmp_path_factory.mktemp("sheets") / "three leaves.png"
    return path, write_sheet(path)


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    """Shared, since a service and its workers are slow to start. A module that needs its own overrides it."""
    yield from serving(tmp_path_factory.mktemp("station"))


@pytest.fixture(scope="session")
def calibration_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("calibration") / "Better.cal"
    return write_calibration(path, simulators.LED_SCANNER.name, {"mode": "Color"})


@pytest.fixture(scope="module")
def calibration(service, calibration_file):
    return service.send("calibrations", calibration_file)["id"]


@pytest.fixture
def unique(request):
    """A word that no other test uses, for tests that share a service."""
    return f"t{zlib.crc32(request.node.name.encode()):08x}"


@pytest.fixture
def ovals(tmp_path, unique):
    """Write a sheet of five ovals, as a file that no other test has."""

    def write(name="ovals.png", **options):
        return write_ovals(tmp_path / name, seed=zlib.crc32(f"{unique}{name}".encode()), **options)

    return write


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    with playwright.sync_playwright() as driver:
        path = shutil.which("chromium") or driver.chromium.executable_path
        if not Path(path).exists():
            pytest.skip("needs Chromium on PATH")
        chromium = driver.chromium.launch(executable_path=path, args=quiet)
        playwright.expect.set_options(timeout=60_000)
        yield chromium
        chromium.close()


@pytest.fixture
def width():
    return 1360


@pytest.fixture
def page(browser, service, width):
    """A page that came in by the printed link. It must log no error and ask nothing of any other host."""
    context = browser.new_context(viewport={"width": width, "height": 900}, base_url=service.address)
    context.set_default_timeout(60_000)
    page, faults = context.new_page(), []

    def note_error(message):
        # The browser logs each request that fails. The page tells its user of those.
        if message.type == "error" and not re.search(r"status of 4(09|22)|ERR_FAILED", message.text):
            faults.append(f"{message.text} {message.location.get('url')}")

    page.on("console", note_error)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(service.address) or faults.append(request.url))
    page.on("dialog", lambda dialog: (faults.append(dialog.type), dialog.accept()))
    page.goto(service.link)
    yield page
    context.close()
    assert not faults


@pytest.fixture
def look(page, width):
    """Check that the page fits a phone and a desk. LEAFLAB_SCREENSHOTS names a folder for pictures."""

    def at_both_widths(name):
        folder = os.environ.get("LEAFLAB_SCREENSHOTS")
        for each in sorted({390, 1360}, key=width.__eq__):
            page.set_viewport_size({"width": each, "height": 900})
            if folder:
                page.wait_for_timeout(700)
                page.screenshot(path=Path(folder, f"{name}-{each}.png"), full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth") <= each, name

    return at_both_widths
