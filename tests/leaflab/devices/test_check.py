import json
from dataclasses import replace

import numpy as np
import pytest

import simulators
from acquisition import Area, ScanSettings
from calibration.charts import colorchecker_reference
from imaging import Image, InputError, lab_to_srgb, srgb_to_linear
from leaflab.workflows.devices import open_scanner, open_spectrometer
from leaflab.workflows.devices.check import workflow
from leaflab.workflows.devices.check.pictures import measure_tone
from simulators.backend import Option


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Check a bench as if its devices were real ones, with a person who does as they are asked."""

    def run(bench, **names):
        def obey(task):
            page = simulators.Scene(210, 297, simulators.BACKINGS["white"])
            bench.glass = page if "blank" in task else simulators.leaf_sheet(count=4)
            bench.place_probe(simulators.LIGHT_TRAP if "trap" in task else simulators.WHITE_TILE)

        monkeypatch.setattr("time.sleep", bench.wait)
        for opener in (open_scanner, open_spectrometer):
            monkeypatch.setattr(
                workflow,
                opener.__name__,
                lambda *_, opener=opener, **__: opener("sim", bench, route="direct"),
            )
        return workflow.check_devices(names, tmp_path / "mine.json", obey)

    return run


def test_the_file_describes_the_devices_and_holds_no_serial_number(check, tmp_path):
    scanner = simulators.scanner_model("lide20")
    options = {**scanner.backend.options, "calibration_file": Option("/home/me/4711.cal")}
    scanner = replace(
        scanner,
        name="Acme LiDE 9 [C0FFEE42]",
        unevenness=0.08,
        lamp=replace(scanner.lamp, cold_deficit=0.05),
        backend=replace(scanner.backend, options=options),
    )
    bench = simulators.Bench(
        scanner, spectrometer=replace(simulators.spectrometer_model("sts"), serial="S04711")
    )
    result = check(bench, scanner="hpaio:/usb/Acme?serial=MY4711", spectrometer="S04711")
    report, text = "\n".join(result.report), (tmp_path / "mine.json").read_text()
    assert result.failures == 0
    assert all(
        words in report for words in ("16 bits: linear", "8 bits: gamma", "depend on where", "Let it warm")
    )
    assert "4711" not in text and "C0FFEE" not in text

    twin = simulators.scanner_model(str(tmp_path / "mine.json"))
    assert twin.unevenness == pytest.approx(0.08, abs=0.02)
    assert twin.lamp.cold_deficit == pytest.approx(0.05, abs=0.01)
    assert simulators.spectrometer_model(str(tmp_path / "mine.json")).offset == pytest.approx(1475, abs=30)
    with open_scanner(f"sim:{tmp_path / 'mine.json'}") as opened:
        image = opened.scan(ScanSettings(dpi=10, area=Area(0, 0, 50, 50)))
    assert image.origin.settings["resolution"] == 50 and image.icc_profile


def test_a_tone_curve_that_leaflab_has_wrong_fails_the_check(check):
    model = simulators.scanner_model("lide20")
    quirks = replace(model.backend.quirks, gamma=())
    result = check(
        simulators.Bench(replace(model, backend=replace(model.backend, quirks=quirks))), scanner="auto"
    )
    assert result.failures == 1 and "calibrate this scanner" in "".join(result.report)


@pytest.mark.parametrize("gamma", [1.0, 1.8])
def test_a_colour_card_gives_the_gamma(gamma):
    lab = colorchecker_reference().lab
    light = srgb_to_linear(lab_to_srgb(lab)).reshape(4, 6, 3)
    card = np.pad(
        light[:, None, :, None].repeat(50, 1).repeat(50, 3), ((0, 0), (5, 5), (0, 0), (5, 5), (0, 0))
    )
    page = np.pad(card.reshape(240, 360, 3) + 0.001, ((15, 15), (15, 15), (0, 0)), constant_values=0.001)
    page = np.pad(page, ((80, 80), (80, 80), (0, 0)), constant_values=0.9).clip(0, 1)
    tone = measure_tone(Image((page ** (1 / gamma)).astype(np.float32)))
    assert tone.is_from_card and tone.gamma == pytest.approx(gamma, rel=0.03)


def test_the_command_reports_a_missing_device_and_checks_the_rest(cli, tmp_path):
    out = tmp_path / "check.json"
    result = cli(
        "devices", "--check", "--camera", "no such", "--spectrometer", "sim:qepro", "-o", out, exit_code=1
    )
    assert "FAILED" in result.stdout and "Warm-up drift" in result.stdout
    assert json.loads(out.read_text()).keys() == {"leaflab_device_model", "spectrometer", "report"}
    assert "To simulate" in result.stderr
    assert "To simulate" not in cli("devices", "--check", "--camera", "none", "-o", out, exit_code=1).stderr


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("{", "not a device model"),
        ('{"scanner": {}}', "not a device model"),
        ('{"leaflab_device_model": 2}', "newer leaflab"),
        ('{"leaflab_device_model": 1}', "describes no scanner"),
        ('{"leaflab_device_model": 1, "scanner": {"model": "A"}}', "damaged at scanner.backend"),
    ],
)
def test_a_bad_model_file_is_explained(tmp_path, content, words):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(InputError, match=words):
        simulators.scanner_model(str(tmp_path / "a.json"))
