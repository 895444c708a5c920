import time
from contextlib import ExitStack, suppress

import psutil
import pytest

import simulators
from acquisition import sane_is_installed
from imaging import Spectra
from simulators.wire import Faults


@pytest.fixture(scope="module", autouse=True)
def private_locks(tmp_path_factory):
    """Test processes that run at once each use a `test:0` of their own."""
    folder = str(tmp_path_factory.mktemp("locks"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", folder)
        patch.setattr("tempfile.tempdir", folder)
        yield


@pytest.fixture
def needs_sane():
    if not sane_is_installed():
        pytest.skip("needs libsane and the 'scanner' extra")


@pytest.fixture(params=["wire", "direct"])
def route(request):
    return request.param


@pytest.fixture
def scanner_route(route, request):
    if route == "wire":
        request.getfixturevalue("needs_sane")
    return route


@pytest.fixture
def bench():
    return simulators.Bench()


@pytest.fixture
def faults():
    return Faults()


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def take_references():
    def take(spectrometer, bench):
        tile = simulators.WHITE_TILE[None]
        bench.place_probe(simulators.WHITE_TILE)
        spectrometer.take_white(Spectra(("tile",), simulators.FINE_WAVELENGTHS, tile))
        bench.place_probe(simulators.LIGHT_TRAP)
        spectrometer.take_dark()

    return take


@pytest.fixture
def device_processes():
    """List the live device processes that a process has started, by default this one."""

    def of(pid=None):
        found = []
        for child in psutil.Process(pid).children():
            with suppress(psutil.Error):
                found += [child] if "acquisition.process.host" in child.cmdline() else []
        return found

    return of


@pytest.fixture(autouse=True)
def no_process_left(device_processes):
    before = device_processes()
    yield
    assert len(device_processes()) <= len(before)


@pytest.fixture
def wait_until_gone():
    def wait(processes):
        give_up = time.monotonic() + 20
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                while process.status() != psutil.STATUS_ZOMBIE:
                    assert time.monotonic() < give_up, f"{process} was left behind"
                    time.sleep(0.02)

    return wait
