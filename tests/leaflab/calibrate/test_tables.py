import json
import os
import shutil

import numpy as np
import pytest

from calibration import load_calibration
from imaging import InputError, Spectra
from imaging.materials import leaf_optics
from imaging.tables import read_table, write_csv, write_spectra
from leaflab.workflows.calibrate.chart import calibrate_chart
from leaflab.workflows.calibrate.export import export_calibration
from leaflab.workflows.calibrate.paper import run_study
from leaflab.workflows.calibrate.predict import check_calibration, predict_table
from leaflab.workflows.calibrate.tables import calibrate_chlorophyll, calibrate_leaves, calibrate_table
from simulators import LED_SCANNER, to_fine


@pytest.fixture
def tables(calibration, tmp_path):
    chips = calibration.chips
    write_csv(tmp_path / "rgb.csv", ["id", *"RGB"], zip(chips.ids, *(chips.rgb.T * 255), strict=True))
    write_spectra(tmp_path / "spectra.csv", chips.spectra)
    return tmp_path / "rgb.csv", tmp_path / "spectra.csv"


def test_rounding_does_not_hide_the_chips_that_were_fitted_on(cli, demo):
    tables = [demo.folder / name for name in ("scanner.cal", "chips_rgb.csv", "chips_spectra.csv")]
    figures = json.loads(cli("calibrate", "check", *tables, "--json").stdout)
    assert figures["already_fitted"] == len(load_calibration(tables[0]).used)
    assert "mean" in cli("calibrate", "check", *tables, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout


def test_fit_check_and_predict(cli, calibration, tables, tmp_path):
    out = tmp_path / "x.cal"
    assert "--rgb-max" in cli("calibrate", "table", *tables, "-o", out, exit_code=2).stderr
    assert "Cross-validated" in cli("calibrate", "table", *tables, "--rgb-max", 255, "-o", out).stdout
    assert "Models compared" in (tmp_path / "x.cal.html").read_text()

    checked = cli("calibrate", "check", out, *tables, "--json")
    assert json.loads(checked.stdout)["mean_de00"] < 1 and "too low" in checked.stderr

    cli("predict", out, tables[0], "-o", tmp_path / "p.csv")
    predicted = read_table(tmp_path / "p.csv")
    assert predicted.header[:6] == ("id", "L", "a", "b", "de00_p90", "400")
    assert np.abs(predicted.numbers([1, 2, 3]) - calibration.chips.lab).mean() < 1


def test_a_replaced_calibration_is_kept_and_other_files_are_not_touched(cal, tables, tmp_path):
    out = shutil.copy(cal, tmp_path / "x.cal")
    first, again = (calibrate_table(*tables, out, rgb_max=255) for _ in range(2))
    assert first.backup.read_bytes() == cal.read_bytes() and again.backup is None

    (tmp_path / "argyll.cal").write_text("CAL\n")
    for path, cause in ((tmp_path / "argyll.cal", "did not write"), (tables[0], "also an input")):
        with pytest.raises(InputError, match=cause):
            calibrate_table(*tables, path, rgb_max=255)


def test_the_depth_of_the_scans_is_not_taken_for_the_tables_full_scale(tables, tmp_path):
    with pytest.raises(InputError, match="look 8-bit"):
        calibrate_table(*tables, tmp_path / "x.cal", rgb_max=4095)


@pytest.mark.parametrize("reference", ["R160727.it8", "R230122W.txt"])
def test_another_makers_reference_is_refused(data_dir, tmp_path, reference):
    targets = data_dir / "targets"
    with pytest.raises(InputError, match="maker and batch"):
        calibrate_table(
            targets / "kodak-q60e3/scandmo.ti3", targets / "references" / reference, tmp_path / "x.cal"
        )
    assert not (tmp_path / "x.cal").exists()


@pytest.mark.parametrize("unit", ["nmol/cm2", "mg/g", "mg/cm2", "µg/g"])
def test_chlorophyll_in_another_unit_is_refused(cal, tmp_path, unit):
    write_csv(tmp_path / "t.csv", ["id", *"RGB", f"Chlorophyll ({unit})"], [["a", 80, 100, 60, 40]])
    with pytest.raises(InputError, match="Convert it"):
        calibrate_chlorophyll(cal, tmp_path / "t.csv", tmp_path / "x.cal")


def test_chip_names_stay_text_in_the_report(calibration, tmp_path):
    chips = calibration.chips
    rows = zip((f"<b>{name}" for name in chips.ids), *(chips.rgb.T * 255), *chips.lab.T, strict=True)
    write_csv(tmp_path / "t.csv", ["id", *"RGB", "LAB_L", "LAB_A", "LAB_B"], rows)
    done = calibrate_table(tmp_path / "t.csv", None, tmp_path / "x.cal", rgb_max=255)
    assert "colour only" in done.summary[0]
    assert "&lt;b&gt;" in done.report.read_text() and "<b>" not in done.report.read_text()


def test_prediction_flags_and_scale(cal, tmp_path):
    table, out = tmp_path / "t.csv", tmp_path / "p.csv"
    table.write_text("id,R,G,B\ngrey,128,128,128\nneon,3,250,3\nblown,255,255,255\n")
    predict_table(cal, table, out)
    assert [flag.split(";")[-1] for flag in read_table(out).text(-1)] == [
        "",
        "outside_calibration",
        "clipped",
    ]
    table.write_text("id,R,G,B\ngrey,0.5,0.5,0.5\n")
    with pytest.raises(InputError, match="ull scale"):
        predict_table(cal, table, out)


def test_an_output_with_a_misleading_name_is_refused(cal, tmp_path):
    with pytest.raises(InputError, match="CSV text"):
        predict_table(cal, tmp_path / "rgb.csv", tmp_path / "colours.xlsx")
    with pytest.raises(InputError, match="is a calibration"):
        calibrate_chlorophyll(cal, tmp_path / "spad.csv", tmp_path / "ivy.assay")
    with pytest.raises(InputError, match="Give the name of a file"):
        calibrate_chart(np.zeros((9, 9, 3), np.uint8), None, ".")


def test_ti3_export_holds_the_chips(cal, tmp_path):
    export_calibration(cal, tmp_path / "x.ti3")
    check = check_calibration(cal, tmp_path / "x.ti3")
    assert len(check.chips) == 48 and check.errors.mean < 1


def test_measured_and_assayed_leaves(cli, cal, tmp_path):
    optics = leaf_optics()
    rows = np.flatnonzero(optics.kind == "green")[-25:]
    ids, reflectance = tuple(f"leaf{row}" for row in rows), optics.reflectance[rows]
    rgb = LED_SCANNER.sensor.rgb(to_fine(optics.wavelengths, reflectance)) * 255
    table, spectra, out = tmp_path / "rgb.csv", tmp_path / "spectra.csv", tmp_path / "x.cal"
    write_csv(
        table, ["id", *"RGB", "Chlorophyll (µg/cm²)"], zip(ids, *rgb.T, optics.chlorophyll[rows], strict=True)
    )
    write_spectra(spectra, Spectra(ids, optics.wavelengths, reflectance))

    with pytest.raises(InputError, match="another scale"):
        calibrate_leaves(cal, table, spectra, out, rgb_max=4095)
    assert "25 measured leaves" in cli("calibrate", "leaves", cal, table, spectra, "-o", out).stdout
    assert "25 assayed leaves" in cli("calibrate", "chlorophyll", out, table, "-o", out).stdout
    cli("calibrate", "leaves", out, table, spectra, "-o", out)  # the assay is fitted again
    assert load_calibration(out).leaf_bound("white") == "measured"
    predict_table(out, table, tmp_path / "p.csv", subject="leaves")
    predicted = read_table(tmp_path / "p.csv")
    amounts = predicted.numbers([predicted.header.index("chlorophyll_ug_cm2")])[:, 0]
    assert np.corrcoef(amounts, optics.chlorophyll[rows])[0, 1] > 0.85


def test_the_papers_study(calibration, tmp_path):
    run_study(calibration.chips, tmp_path, train=12, jobs=1)
    errors = read_table(tmp_path / "errors_by_model.csv")
    assert len(set(errors.text(0))) == 26 and set(errors.text(1)) == {"train", "test", "validation", "all"}
    assert (tmp_path / "report.html").read_text().count("<svg") == 6
