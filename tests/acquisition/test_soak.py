"""Seeded runs of captures among faults and kills. A capture may fail, but one that succeeds is right."""

import random
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from threading import Timer

import numpy as np
import psutil
import pytest

import simulators
from acquisition import Area, DeviceError, ScanSettings
from leaflab.workflows.devices import open_camera, open_scanner, open_spectrometer
from simulators.wire import SimulatedSane
from simulators.wire.faults import SCANNER_FAULTS, SENSOR_FAULTS

pytestmark = pytest.mark.soak

DEADLINE_S = 2
CAPTURES, ATTEMPTS = 3, 4
SPECTROMETERS = ["sim", *(f"sim:{name}" for name in simulators.model_names("spectrometer"))]
SCANNERS = ["sim", *(f"sim:{name}" for name in simulators.model_names("scanner"))]
NAMES = simulators.atlas(1)[0]


@pytest.fixture
def harass(faults, device_processes):
    """Make a capture after a fault, a kill or a freeze of the device's process, and retry until it works."""

    def strike(action):
        for process in device_processes():
            with suppress(psutil.NoSuchProcess):
                action(process)

    def capture_despite(rng, possible, capture):
        trouble = rng.choice([*possible, psutil.Process.kill, psutil.Process.kill, psutil.Process.suspend])
        blow = Timer(rng.uniform(0, 0.03), strike if callable(trouble) else lambda _: None, [trouble])
        if not callable(trouble):
            faults.inject(trouble)
        blow.start()
        try:
            for _ in range(ATTEMPTS - 1):
                with suppress(DeviceError):
                    return capture()
            return capture()
        finally:
            blow.join()

    return capture_despite


def plain(rng):
    return simulators.picture_scene(np.full((30, 40, 3), rng.choices(range(40, 200), k=3), np.uint8), 400)


@pytest.mark.parametrize("seed", range(80))
def test_scanner(seed, needs_sane, bench, faults, harass, monkeypatch):
    rng, sent, strips = random.Random(seed), [], SimulatedSane._strips

    def recorded(device):
        sent.append(list(strips(device)))
        return iter(sent[-1])

    monkeypatch.setattr(SimulatedSane, "_strips", recorded)
    with open_scanner(
        SCANNERS[seed % len(SCANNERS)], bench, route="wire", faults=faults, deadline_s=DEADLINE_S
    ) as scanner:
        for _ in range(CAPTURES):
            bench.glass = plain(rng)
            sent.clear()
            settings = ScanSettings(dpi=150, area=Area(0, 0, rng.randint(20, 99), rng.randint(20, 99)))
            image = harass(rng, SCANNER_FAULTS, partial(scanner.scan, settings))
            assert image.pixels.tobytes() in [b"".join(scan) for scan in sent]


@pytest.mark.parametrize("seed", range(80))
def test_spectrometer(seed, bench, faults, harass, take_references):
    rng = random.Random(seed)
    bench.wait(1800)
    with open_spectrometer(
        SPECTROMETERS[seed % len(SPECTROMETERS)], bench, faults=faults, deadline_s=DEADLINE_S
    ) as spectrometer:
        harass(rng, SENSOR_FAULTS, partial(take_references, spectrometer, bench))
        for name in rng.sample(NAMES, CAPTURES):
            bench.place_probe(sample := simulators.ncs_spectrum(name))
            reading = harass(rng, SENSOR_FAULTS, spectrometer.read)
            assert reading.spectra.values[0] == pytest.approx(simulators.to_reported(sample), abs=0.01)


@pytest.mark.parametrize("seed", range(40))
def test_camera(seed, bench, faults, harass):
    rng = random.Random(seed)
    bench.photo = partial(bench.photo, (320, 240))
    coarse = partial(np.mean, axis=(1, 3))
    with open_camera("sim", bench, faults=faults, deadline_s=DEADLINE_S) as camera:
        for _ in range(CAPTURES):
            bench.stage = plain(rng)
            pixels = harass(rng, SENSOR_FAULTS, camera.capture).pixels / 257
            blocks = (12, 20, 16, 20, 3)
            assert coarse(pixels.reshape(blocks)) == pytest.approx(
                coarse(bench.photo().reshape(blocks)), abs=4
            )


@pytest.mark.parametrize("seed", range(21))
def test_a_killed_command_leaves_no_process(seed, needs_sane, tmp_path, device_processes, wait_until_gone):
    kind, name = [("scan", "a.tif"), ("photo", "a.tif"), ("spectrum", "a.csv")][seed % 3]
    command = [sys.executable, "-m", "leaflab", "capture", kind, "--device", "sim", "-o", tmp_path / name]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as parent:
        while not (children := device_processes(parent.pid)):
            assert parent.poll() is None
            time.sleep(0.01)
        time.sleep(random.Random(seed).uniform(0, 0.6))
        parent.kill()
    wait_until_gone(children)
