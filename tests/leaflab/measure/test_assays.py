from dataclasses import replace

import numpy as np
import pytest

import imaging
import leaflab
from calibration import Chips, DeviceAssay, fit_calibration, load_calibration, save_calibration
from imaging import InputError, Origin
from imaging.tables import write_csv
from leaflab.workflows.calibrate.tables import calibrate_chlorophyll

QUICK = {"jobs": 1, "report": False}


def green(spad):
    return 130 - 1.8 * spad, 170 - 1.9 * spad, 70 - 0.7 * spad


@pytest.fixture(scope="module")
def scan(draw_sheet):
    def write(path, colour, device="Acme Scan 1"):
        image = imaging.read_image(draw_sheet(path.with_name("drawn.png"), colour=colour))
        path.with_name("drawn.png").unlink()
        imaging.write_image(path, replace(image, origin=Origin(device=device)))
        return path

    return write


def test_spad_is_fitted_to_uncalibrated_scans_and_keeps_to_its_device(tmp_path, cli, scan, rows):
    readings = range(12, 60, 4)
    for spad in readings:
        scan(tmp_path / "assayed" / f"ivy{spad}.tif", green(spad))
    leaflab.measure(tmp_path / "assayed", tmp_path / "first", **QUICK)
    lines = [f"IVY{spad};{spad + error}".replace(".", ",") for spad in readings for error in (-0.5, 0.5)]
    (tmp_path / "spad.csv").write_text("\n".join(["Sample;SPAD", *lines, "lost;30", "ivy12;"]))
    done = cli("calibrate", "chlorophyll", "first", "spad.csv", "-o", "ivy.assay", cwd=tmp_path)
    assert "SPAD from 12 assayed" in done.stdout and "only for 'Acme Scan 1'" in done.stdout
    assert "leaves: lost" in done.stderr

    for name, colour, device in [
        ("a", green(30), "Acme Scan 1"),
        ("b", green(30), None),
        ("c", (170, 110, 30), "Acme Scan 1"),
        ("d", green(30), "Other Scan"),
    ]:
        scan(tmp_path / "new" / f"{name}.tif", colour, device)
    result = leaflab.measure(tmp_path / "new", tmp_path / "out", assay=tmp_path / "ivy.assay", **QUICK)
    same, unknown, brown = rows(result.table)
    assert (float(same["spad"]), same["flags"]) == (pytest.approx(30, abs=1), "")
    assert unknown["flags"] == "assay_unverified"
    assert brown["spad"] == "" and "unlike_assayed_leaves" in brown["flags"]
    assert "is for 'Acme Scan 1'" in result.failures[0].error


def test_a_calibration_without_spectra_takes_an_assay(tmp_path, scan, rows):
    rgb = np.random.default_rng(0).uniform(0.05, 0.95, (40, 3))
    chart = fit_calibration(Chips(tuple(map(str, range(40))), rgb, None, imaging.srgb_to_lab(rgb)))
    save_calibration(chart, tmp_path / "chart.cal")
    write_csv(
        tmp_path / "spad.csv", ["id", *"RGB", "spad"], ([f"l{n}", *green(n), n] for n in range(12, 60, 4))
    )
    calibrate_chlorophyll(tmp_path / "chart.cal", tmp_path / "spad.csv", tmp_path / "spad.cal")
    leaf = scan(tmp_path / "leaf.tif", green(30))
    (row,) = rows(leaflab.measure(leaf, tmp_path / "out", calibration=tmp_path / "spad.cal", **QUICK).table)
    assert float(row["spad"]) == pytest.approx(30, abs=1)

    of_another = DeviceAssay(load_calibration(tmp_path / "spad.cal").assay, None, "calibration", [0.0] * 9)
    with pytest.raises(InputError, match="only with the calibration"):
        leaflab.MeasureSettings(calibration=chart, assay=of_another)
