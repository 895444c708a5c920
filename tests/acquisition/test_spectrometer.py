from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from seabreeze.pyseabreeze.features.spectrometer import SeaBreezeSpectrometerFeatureOOI

import simulators
from acquisition import (
    DeviceBusyError,
    DeviceError,
    DeviceLostError,
    DeviceNotFoundError,
    ReadingError,
    SaturatedError,
    connect_spectrometer,
)
from imaging import WAVELENGTHS, InputError, Spectra
from leaflab.workflows.devices import open_spectrometer
from simulators import LIGHT_TRAP, WHITE_TILE, ncs_spectrum, to_reported
from simulators.wire import Fault, RemoteUsbBackend, ooi_commands, serve_spectrometer

RED, BLUE = ncs_spectrum("S 1070-Y90R"), ncs_spectrum("S 3050-R80B")


@pytest.fixture
def spectrometer(bench, stack):
    bench.wait(1800)
    return stack.enter_context(open_spectrometer("sim", bench, route="direct"))


def error_on(sample, spectrometer, bench):
    bench.place_probe(sample)
    return np.abs(spectrometer.read().spectra.values[0] - to_reported(sample)).max()


def test_each_reading_is_of_the_sample_now_under_the_probe(spectrometer, bench, take_references):
    take_references(spectrometer, bench)
    for sample in (RED, BLUE, WHITE_TILE / 2):
        assert error_on(sample, spectrometer, bench) < 0.005


@pytest.mark.parametrize("stored", [b"0", b""])
def test_blank_nonlinearity_slots_are_reported_not_used(bench, take_references, monkeypatch, stored):
    eeprom = ooi_commands.OoiCommands._eeprom
    monkeypatch.setattr(
        ooi_commands.OoiCommands, "_eeprom", lambda self: eeprom(self) | dict.fromkeys(range(6, 14), stored)
    )
    bench.wait(1800)
    with open_spectrometer("sim", bench, route="direct") as spectrometer:
        take_references(spectrometer, bench)
        assert 0.005 < error_on(WHITE_TILE / 2, spectrometer, bench) < 0.05
        assert spectrometer.read().origin.settings["nonlinearity_corrected"] is False


@pytest.mark.parametrize("brightness", [0.1, 1, 20])
def test_integration_time_suits_the_light(spectrometer, bench, brightness):
    bench.place_probe(WHITE_TILE * brightness)
    spectrometer.take_white()
    bench.place_probe(LIGHT_TRAP)
    spectrometer.take_dark()
    assert spectrometer.read().origin.settings["integration_us"] == pytest.approx(
        40_000 / brightness, rel=0.2
    )


def test_a_model_that_counts_milliseconds_records_the_time_that_it_used(bench, take_references, monkeypatch):
    start, counts, used_ms = SeaBreezeSpectrometerFeatureOOI.__init__, bench.counts, []
    monkeypatch.setattr(
        SeaBreezeSpectrometerFeatureOOI,
        "__init__",
        lambda *arguments, **model: start(*arguments, **model | {"integration_time_base": 1000}),
    )
    bench.counts = lambda ms: used_ms.append(ms) or counts(1000 * ms)
    with open_spectrometer("sim", bench, route="direct") as spectrometer:
        take_references(spectrometer, bench)
        assert spectrometer.read().origin.settings["integration_us"] == 1000 * used_ms[-1]


def test_saturation_is_refused(spectrometer, bench, take_references):
    take_references(spectrometer, bench)
    bench.place_probe(WHITE_TILE * 1.5)
    with pytest.raises(SaturatedError):
        spectrometer.read()


def test_a_detector_that_fills_below_its_stored_limit_is_refused(spectrometer, bench):
    counts = bench.counts
    noise = np.random.default_rng(0)
    bench.counts = lambda us: np.minimum(counts(us), 30_000 + noise.integers(0, 50, 3648)).astype(np.uint16)
    bench.place_probe(WHITE_TILE)
    with pytest.raises(SaturatedError):
        spectrometer.take_white()


def test_wrong_references_are_refused(spectrometer, bench):
    bench.probe_lamp = False
    with pytest.raises(ReadingError, match="lamp on"):
        spectrometer.take_white()
    bench.probe_lamp = True
    bench.place_probe(WHITE_TILE)
    spectrometer.take_white()
    with pytest.raises(ReadingError, match="Light reaches"):
        spectrometer.take_dark()
    with pytest.raises(InputError, match="between"):
        spectrometer.take_white(Spectra(("percent",), WAVELENGTHS, np.full((1, 31), 99.0)))


def test_a_white_taken_on_a_chip_is_not_kept(spectrometer, bench, take_references):
    take_references(spectrometer, bench)
    bench.place_probe(RED)
    with pytest.raises(ReadingError, match="white tile"):
        spectrometer.take_white()
    assert error_on(BLUE, spectrometer, bench) < 0.005


def test_a_changed_lamp_is_believed_the_second_time(spectrometer, bench, take_references):
    take_references(spectrometer, bench)
    bench.place_probe(WHITE_TILE * 0.95)
    assert spectrometer.take_white() == pytest.approx(0.05, abs=0.01)
    bench.place_probe(WHITE_TILE * 0.5)
    with pytest.raises(ReadingError):
        spectrometer.take_white()
    spectrometer.take_white()
    assert spectrometer.needs == "dark"


def test_a_probe_that_moves_during_a_reading_is_refused(spectrometer, bench, take_references):
    take_references(spectrometer, bench)
    counts, samples = bench.counts, iter([RED] * 5 + [BLUE] * 9)

    def moving(integration_us):
        bench.place_probe(next(samples))
        return counts(integration_us)

    bench.counts = moving
    with pytest.raises(ReadingError, match="still"):
        spectrometer.read()


@pytest.mark.parametrize("fault", [Fault.BUSY, Fault.UNPLUG, Fault.HANG, Fault.SHORT_READ, Fault.STALE])
def test_a_fault_is_an_error_and_the_next_reading_is_right(route, bench, faults, take_references, fault):
    bench.wait(1800)
    deadline_s = 3 if fault is Fault.HANG else None
    with open_spectrometer("sim", bench, route=route, faults=faults, deadline_s=deadline_s) as spectrometer:
        take_references(spectrometer, bench)
        bench.place_probe(RED)
        faults.inject(fault)
        with pytest.raises(DeviceBusyError if fault is Fault.BUSY else DeviceLostError):
            spectrometer.read()
        assert error_on(BLUE, spectrometer, bench) < 0.005


def test_a_spectrum_out_of_step_is_refused(spectrometer, monkeypatch):
    monkeypatch.setattr(ooi_commands, "_SYNC", b"\0")
    with pytest.raises(DeviceLostError, match="out of step"):
        spectrometer.take_white()


def test_names_and_locks(bench, faults):
    with serve_spectrometer(bench, faults) as port:
        connect = partial(connect_spectrometer, usb_backend=partial(RemoteUsbBackend, port), isolated=False)
        with pytest.raises(DeviceNotFoundError, match="'USB4X'"), connect("USB4X"):
            pass
        with connect(bench.spectrometer.serial), pytest.raises(DeviceBusyError), connect("usb4000"):
            pass


def test_another_spectrometer_does_not_inherit_the_references(bench, faults, take_references):
    with open_spectrometer("sim", bench, route="direct", faults=faults) as spectrometer:
        take_references(spectrometer, bench)
        faults.inject(Fault.UNPLUG)
        with pytest.raises(DeviceLostError):
            spectrometer.read()
        bench.spectrometer = replace(bench.spectrometer, serial="USB4OTHER")
        with pytest.raises(DeviceNotFoundError):
            spectrometer.read()


def test_a_spectrometer_for_other_wavelengths_is_refused():
    infrared = replace(simulators.USB4000, wavelength_coefficients=(650.0, 0.1, 0.0, 0.0))
    with pytest.raises(DeviceError, match="400-700 nm is needed"):  # noqa: SIM117
        with open_spectrometer("sim", simulators.Bench(spectrometer=infrared), route="direct"):
            pass


def test_a_refused_white_does_not_change_the_tile_of_the_last_one(spectrometer, bench, take_references):
    take_references(spectrometer, bench)
    bench.place_probe(WHITE_TILE / 2)
    with pytest.raises(ReadingError, match="away from the last"):
        spectrometer.take_white(Spectra(("grey",), simulators.FINE_WAVELENGTHS, WHITE_TILE[None] / 2))
    assert error_on(RED, spectrometer, bench) < 0.005

    bench.place_probe(WHITE_TILE / 2)
    spectrometer.take_white()  # the second attempt remembers the new tile
    bench.place_probe(LIGHT_TRAP)
    spectrometer.take_dark()
    assert error_on(WHITE_TILE / 4, spectrometer, bench) < 0.005
