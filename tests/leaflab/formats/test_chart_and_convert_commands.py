import numpy as np

from calibration import load_calibration
from calibration.charts import colorchecker_reference
from calibration.glare import draw_glare_sheet
from imaging import delta_e00, read_image, write_image
from imaging.tables import read_spectra
from simulators import BROADBAND_SCANNER, patch_chart, picture_scene, to_fine
from simulators.chart_photos import Card, Shot, photograph


def save_ramp(path, wavelengths):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{nm}\t{nm / 10}\n" for nm in wavelengths))
    return path


def test_convert_joins_grids_keeps_ids_apart_and_carries_on(cli, tmp_path):
    save_ramp(tmp_path / "in/leaf.txt", np.arange(380.3, 720, 0.5))
    save_ramp(tmp_path / "in/leaf.csv", range(400, 751, 5))
    (tmp_path / "in/notes.txt").write_text("nothing here")
    result = cli("convert", tmp_path / "in", "-o", tmp_path / "out.csv", exit_code=1)
    assert "notes.txt" in result.stderr
    spectra = read_spectra(tmp_path / "out.csv")
    assert spectra.ids == ("leaf.csv", "leaf.txt")
    np.testing.assert_allclose(spectra.values, [np.arange(400, 716, 5) / 1000] * 2, atol=1e-6)


def test_convert_never_replaces_its_input(cli, tmp_path):
    path = save_ramp(tmp_path / "leaf.csv", range(400, 701, 10))
    before = path.read_text()
    assert "also an input" in cli("convert", path, "-o", path, exit_code=2).stderr
    assert path.read_text() == before


def test_a_scanned_chart_and_glare_sheet_become_a_calibration(cli, tmp_path):
    reference = colorchecker_reference()
    spectra = to_fine(reference.spectra.wavelengths, reference.spectra.values).reshape(4, 6, -1)
    scenes = {
        "chart": patch_chart(spectra, 14, 3).on("white", 20).turned(20),
        "glare": picture_scene(draw_glare_sheet(75), 210),
    }
    for name, scene in scenes.items():
        write_image(tmp_path / f"{name}.tif", BROADBAND_SCANNER.scan(scene, dpi=75))
    cli("calibrate", "chart", "chart.tif", "--glare", "glare.tif", "-o", "scanner.cal", cwd=tmp_path)
    calibration = load_calibration(tmp_path / "scanner.cal")
    assert calibration.device == BROADBAND_SCANNER.name
    assert 1 < calibration.glare.strength / BROADBAND_SCANNER.glare < 2  # full scale lies above white
    assert delta_e00(calibration.validation.lab, reference.lab).mean() < 1.5
    assert max(read_image(tmp_path / "scanner.cal.png").pixels.shape) >= 1400


def test_a_refused_chart_leaves_a_picture_and_no_calibration(cli, tmp_path):
    write_image(
        tmp_path / "chart.png", photograph(Card.framed(colorchecker_reference()), Shot(mirrored=True))[0]
    )
    result = cli("calibrate", "chart", "chart.png", "-o", "camera.cal", cwd=tmp_path, exit_code=2)
    assert "mirrored" in result.stderr
    assert [path.name for path in tmp_path.glob("camera*")] == ["camera.cal.png"]


def test_glare_sheet_is_a_pdf(cli, tmp_path):
    cli("glare-sheet", "-o", tmp_path / "glare.pdf")
    assert (tmp_path / "glare.pdf").read_bytes().startswith(b"%PDF")
