"""What particular spectrometers do differently."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import simulators
from acquisition import DeviceError, ReadingError, connect_spectrometer
from acquisition.spectrometer import quirks
from leaflab.workflows.devices import open_spectrometer
from simulators import LIGHT_TRAP, WHITE_TILE, ncs_spectrum, to_reported
from simulators.usb_models import USB_MODELS
from simulators.wire import Fault, RemoteUsbBackend, serve_spectrometer

MODELS = list(simulators.model_names("spectrometer"))
SAMPLES = (ncs_spectrum("S 1070-Y90R"), ncs_spectrum("S 3050-R80B"), WHITE_TILE / 2)


def worst_error(spectrometer, bench):
    errors = []
    for sample in SAMPLES:
        bench.place_probe(sample)
        errors.append(np.abs(spectrometer.read().spectra.values[0] - to_reported(sample)).max())
    return max(errors)


def warm(model, **changes):
    bench = simulators.Bench(spectrometer=replace(simulators.spectrometer_model(model), **changes))
    bench.wait(1800)
    return bench


@pytest.mark.parametrize("model", MODELS)
def test_readings_are_fresh_and_linear_even_after_faults(model, faults, take_references):
    bench = warm(model)
    with open_spectrometer("sim", bench, route="direct", faults=faults) as spectrometer:
        take_references(spectrometer, bench)
        for fault in (Fault.UNPLUG, Fault.SHORT_READ, Fault.STALE):
            faults.inject(fault)
            with pytest.raises(DeviceError):
                spectrometer.read()
        assert worst_error(spectrometer, bench) < 0.005
        assert spectrometer.corrects_nonlinearity


@pytest.mark.parametrize("model", ["HDX", "SR6", "HR2", "HR4", "HR6"])
def test_the_other_models_without_dark_pixels(model, tmp_path, take_references):
    entry = f'"model": "{model}", "wavelengths_nm": [350, 900], "nonlinearity": [1, 0, -0.1]'
    (tmp_path / "model.json").write_text(f'{{"leaflab_device_model": 1, "spectrometer": {{{entry}}}}}')
    bench = warm(str(tmp_path / "model.json"))
    with open_spectrometer("sim", bench, route="direct") as spectrometer:
        take_references(spectrometer, bench)
        assert spectrometer.identity.endswith(model) and worst_error(spectrometer, bench) < 0.005


def test_an_uncleared_buffer_would_give_old_spectra(take_references, monkeypatch):
    bench = warm("qepro")
    with open_spectrometer("sim", bench, route="direct") as spectrometer:
        take_references(spectrometer, bench)
        monkeypatch.setattr(quirks, "_BUFFERED_MODELS", ())
        bench.place_probe(WHITE_TILE)
        assert spectrometer.read().spectra.values.max() < 0.01


@pytest.mark.parametrize("model", ["sts", "sr4", "flame"])
@pytest.mark.parametrize("dark_counts_per_ms", [0, 6])
def test_an_offset_does_not_pass_for_light(model, dark_counts_per_ms, take_references):
    bench = warm(model, lamp_starts_nm=425, dark_counts_per_ms=dark_counts_per_ms)
    with open_spectrometer("sim", bench, route="direct") as spectrometer:
        bench.place_probe(WHITE_TILE)
        with pytest.raises(ReadingError, match=r"almost no light at 4[012]0"):
            spectrometer.take_white()
            assert dark_counts_per_ms  # only a dark can tell dark current from light
            bench.place_probe(LIGHT_TRAP)
            spectrometer.take_dark()
        assert spectrometer.needs == "white"


@pytest.mark.parametrize("model", ["sts", "sr4", "flame"])
def test_a_device_that_stores_no_nonlinearity_says_so(model, take_references):
    bench = warm(model, nonlinearity_coefficients=())
    with open_spectrometer("sim", bench, route="direct") as spectrometer:
        take_references(spectrometer, bench)
        assert spectrometer.read().origin.settings["nonlinearity_corrected"] is False


@pytest.mark.parametrize(
    ("model", "name"), [("flame", "FLAMES"), ("flame", "Flame-S"), ("flame", "USB2000+"), ("qepro", "QE Pro")]
)
def test_a_model_answers_to_each_of_its_names(model, name, faults):
    bench = warm(model)
    with serve_spectrometer(bench, faults) as port:
        backend = partial(RemoteUsbBackend, port, None, bench.spectrometer.model)
        with connect_spectrometer(name, usb_backend=backend, isolated=False) as spectrometer:
            assert spectrometer.identity == f"Ocean Optics {bench.spectrometer.model}"


def test_a_model_that_seabreeze_cannot_reach_by_usb_is_explained(monkeypatch):
    monkeypatch.setitem(USB_MODELS, "FX", USB_MODELS["HDX"]._replace(product_id=0x2001))
    opened = connect_spectrometer(
        "auto", usb_backend=partial(RemoteUsbBackend, 0, None, "FX"), isolated=False
    )
    with pytest.raises(DeviceError, match="leaflab convert"), opened:
        pass
