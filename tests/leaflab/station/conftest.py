import os
import shutil
from pathlib import Path

import pytest

from tests.station_rig.scenes import write_sheet
from tests.station_rig.service import Service


@pytest.fixture(scope="session")
def sheet(tmp_path_factory):
    """A scan of three leaves, and the truth about them."""
    path = tmp_path_factory.mktemp("sheets") / "three leaves.png"
    return path, write_sheet(path)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("station") / "workspace", "--simulate") as running:
        yield running
    assert "Traceback" not in running.log.read_text(), running.log.read_text()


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
        playwright.expect.set_options(timeout=120_000)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser, service):
    """A page that came in by the printed link. It must log no error and ask nothing of any other host."""
    context = browser.new_context(viewport={"width": 1360, "height": 900}, base_url=service.address)
    context.set_default_timeout(120_000)
    page, faults = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(service.address) or faults.append(request.url))
    page.on(
        "dialog",
        lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog.message),
    )
    page.goto(service.link)
    yield page
    context.close()
    assert not faults


@pytest.fixture
def look(page):
    """Check that the page fits a phone and a desk. LEAFLAB_SCREENSHOTS names a folder for pictures."""

    def at_both_widths(name):
        folder = os.environ.get("LEAFLAB_SCREENSHOTS")
        for width in (390, 1360):
            page.set_viewport_size({"width": width, "height": 900})
            if folder:
                page.wait_for_timeout(700)
                page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name

    return at_both_widths
