from contextlib import contextmanager

import pytest

import simulators
from acquisition import ScanSettings
from leaflab.workflows.session import open_session


@pytest.fixture(scope="session")
def small_pages():
    names = [name for page in simulators.atlas() for name in page]
    return [simulators.chip_page(names[start::10], columns=6).turned(2) for start in (0, 5)]


@pytest.fixture(scope="session")
def begin(small_pages):
    """Open a short session with simulated devices in this process."""

    @contextmanager
    def opened(out, **options):
        defaults = {
            "scanner": "sim",
            "spectrometer": "sim",
            "chips": 16,
            "pages": small_pages,
            "scan_settings": ScanSettings(dpi=75),
        }
        with open_session(out, route="direct", **defaults | options) as session:
            yield session

    return opened
