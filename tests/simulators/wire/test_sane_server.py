"""The server against SANE's own frontend, which shares no code with leaflab's driver."""

import os
import shutil
import socket
import subprocess

import numpy as np
import pytest
import tifffile

from acquisition.scanner.config import sane_environment
from imaging.sane_status import SaneStatus
from simulators import Bench
from simulators.wire import Fault, Faults, serve_scanner
from simulators.wire.sane_codec import Reader, string, value, words

pytestmark = pytest.mark.skipif(not shutil.which("scanimage"), reason="needs sane-utils")


def scanimage(address, *arguments):
    with sane_environment("net", network=False) as environment:
        command = ["scanimage", "-d", address, *map(str, arguments)]
        return subprocess.run(
            command, env=os.environ | environment, capture_output=True, check=False, timeout=60
        )


def test_scanimage_gets_the_benchs_pixels(tmp_path):
    options = "--mode Color --depth 16 --brightness 0 --resolution 100 -l 20 -t 30 -x 80 -y 50 --format tiff"
    with serve_scanner(Bench(), Faults()) as address:
        assert scanimage(address, *options.split(), "-o", tmp_path / "scan.tif").returncode == 0
    assert np.array_equal(tifffile.imread(tmp_path / "scan.tif"), Bench().scan(100, (20, 30, 100, 80)))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Fault.JAM, b"jammed"),
        (Fault.COVER_OPEN, b"cover is open"),
        (Fault.BUSY, b"busy"),
        (Fault.UNPLUG, b"I/O"),
    ],
)
def test_faults_are_sanes_statuses(fault, message):
    faults = Faults()
    faults.inject(fault)
    with serve_scanner(Bench(), faults) as address:
        assert message in scanimage(address, "--format", "pnm", "-x", 20, "-y", 20).stderr


def test_servers_run_side_by_side():
    with serve_scanner(Bench(), Faults()) as first, serve_scanner(Bench(), Faults()) as second:
        assert first != second
        assert all(b"--resolution 25..1200dpi" in scanimage(name, "-A").stdout for name in (first, second))


def first_word_of_reply(request):
    with serve_scanner(Bench(), Faults()) as address:  # noqa: SIM117
        with socket.create_connection((address.split(":")[1], 6566)) as connection:
            connection.sendall(request)
            return Reader(connection).word()


@pytest.mark.parametrize(("protocol", "status"), [(3, SaneStatus.GOOD), (2, SaneStatus.UNSUPPORTED)])
def test_only_the_known_protocol_is_accepted(protocol, status):
    assert first_word_of_reply(words(0, 1 << 24 | protocol) + string("user")) == status


def test_text_for_a_number_is_invalid():
    set_resolution = words(5, 0, 3, 1)
    assert first_word_of_reply(set_resolution + value("fine", 5)) == SaneStatus.INVAL
