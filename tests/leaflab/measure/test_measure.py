import re
import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest
import roifile
import tifffile

import imaging
import leaflab
import simulators
from calibration import Chips, fit_calibration, save_calibration
from imaging import InputError, Spectra
from leaflab.workflows.species.library import add_to_library

LAYOUT = (
    "image,leaf,area_px,area_mm2,perimeter_mm,length_mm,width_mm,scale_source,L,a,b,colour_source,colour_model,"
    "de00_p90,species,confidence,flags"
)


def test_the_command_measures_good_files_and_names_bad_ones(tmp_path, cli, draw_sheet, rows):
    good = draw_sheet(tmp_path / "scans" / "good.png")
    (good.parent / "cut.png").write_bytes(good.read_bytes()[:500])
    (good.parent / "text.jpg").write_text("not a picture")
    (good.parent / "notes.txt").write_text("a stray file")
    result = cli("measure", good.parent, tmp_path / "missing.tif", "-o", tmp_path / "out", exit_code=1)

    bad = ["cut.png", "text.jpg", "missing.tif"]
    assert [row["image"] for row in rows(tmp_path / "out" / "errors.csv")] == bad
    assert all(name in result.stderr for name in bad)
    assert "100 dpi (1)" in result.stderr
    assert result.stdout == ""
    assert (tmp_path / "out" / "leaves.csv").read_text().startswith(LAYOUT)
    (leaf,) = rows(tmp_path / "out" / "leaves.csv")
    assert (float(leaf["length_mm"]), float(leaf["width_mm"])) == pytest.approx((40.9, 20.6), abs=0.4)
    assert [float(leaf[name]) for name in "Lab"] == pytest.approx(
        imaging.srgb_to_lab(np.array((60, 110, 40)) / 255), abs=0.1
    )
    assert (leaf["scale_source"], leaf["colour_source"], leaf["flags"]) == ("resolution", "srgb", "")
    assert rows(tmp_path / "out" / "spectra.csv") == []
    assert np.count_nonzero(imaging.read_labels(tmp_path / "out" / "masks" / "good.png") == 1) == int(
        leaf["area_px"]
    )


def test_without_a_scale_the_millimetres_are_empty_and_it_says_why(tmp_path, cli, draw_sheet, rows):
    result = cli("measure", draw_sheet(tmp_path / "leaf.png", dpi=72), "-o", tmp_path / "out")
    (leaf,) = rows(tmp_path / "out" / "leaves.csv")
    assert {leaf[name] for name in leaf if "_mm" in name} == {""}
    assert "no_scale" in leaf["flags"]
    assert "--dpi" in result.stderr


def test_measuring_does_not_import_slow_libraries(tmp_path, draw_sheet):
    script = "import sys, leaflab; leaflab.measure(*sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, draw_sheet(tmp_path / "leaf.png"), tmp_path / "out"]
    imported = set(subprocess.check_output(command, text=True).split())
    assert "leafid.outline" in imported
    assert not imported & {"colour", "sklearn", "matplotlib", "scipy.linalg"}


def test_the_real_scans_have_imagejs_areas(tmp_path, data_dir, rows):
    scenes = data_dir / "leaves" / "scenes"
    result = leaflab.measure(sorted(scenes.glob("leafarea_*")), tmp_path, report=False, jobs=1)
    measured = sorted((row["image"], float(row["area_mm2"]) / 100) for row in rows(result.table))
    published = [row for row in rows(scenes / "reference_areas.csv") if row["kind"] == "imagej_measurement"]
    expected = sorted((row["file"], float(row["area_cm2"])) for row in published)
    assert measured == [(name, pytest.approx(area, rel=0.01)) for name, area in expected]


def test_the_drawn_shapes_have_their_sizes(tmp_path, data_dir, rows):
    drawing = data_dir / "leaves" / "scenes" / "pliman_objects_300dpi.jpg"
    result = leaflab.measure(drawing, tmp_path, dpi=300, all_objects=True, report=False)
    shapes = sorted(rows(result.table), key=lambda row: int(row["area_px"]))
    for column, sizes, tolerance in [
        ("area_mm2", [706.9, 800, 2500, 10000], 0.005),
        ("perimeter_mm", [94.25, 120, 200, 400], 0.01),
        ("length_mm", [30, 40, 50, 100], 0.01),
        ("width_mm", [30, 20, 50, 100], 0.01),
    ]:
        assert [float(shape[column]) for shape in shapes] == pytest.approx(sizes, rel=tolerance)


def test_a_calibrated_sheet_gives_true_colour_spectra_and_species(tmp_path, rows):
    scanner, species = simulators.LED_SCANNER, ["elliptic", "palmate"]
    names = [name for page in simulators.atlas(pages=4) for name in page][::2]
    spectra = np.array([simulators.ncs_spectrum(name) for name in names])
    chips = Chips.from_spectra(
        scanner.sensor.rgb(spectra), Spectra(tuple(names), simulators.FINE_WAVELENGTHS, spectra)
    )
    save_calibration(fit_calibration(chips), tmp_path / "scanner.cal")
    for name in species:
        (tmp_path / "flora" / name).mkdir(parents=True)
        examples = simulators.leaf_sheet(name, count=4, seed=1)
        imaging.write_image(tmp_path / "flora" / name / "a.tif", scanner.scan(examples, dpi=100))
    add_to_library(tmp_path / "flora.lib", [tmp_path / "flora"], jobs=1)
    scene = simulators.leaf_sheet(species, count=2, seed=2, size_mm=(210, 150))
    imaging.write_image(tmp_path / "sheet.tif", replace(scanner, glare=0.0).scan(scene, dpi=100))

    result = leaflab.measure(
        tmp_path / "sheet.tif",
        tmp_path / "out",
        calibration=tmp_path / "scanner.cal",
        library=tmp_path / "flora.lib",
    )
    found = zip(rows(result.table), rows(tmp_path / "out" / "spectra.csv"), scene.leaves, strict=True)
    for leaf, spectrum_row, truth in found:
        lab = [float(leaf[name]) for name in "Lab"]
        spectrum = np.array([float(spectrum_row[str(nm)]) for nm in range(400, 701, 10)])
        assert imaging.delta_e00(lab, truth.lab) < 1.5
        assert np.sqrt(np.mean((spectrum - truth.spectrum) ** 2)) < 0.015
        assert imaging.delta_e00(imaging.spectra_to_lab(spectrum), lab) < 0.05
        assert (leaf["colour_model"], leaf["de00_p90"]) == ("leaf", "")
        assert "device_unverified" in leaf["flags"]
        assert truth.species in result.report.read_text()
        assert leaf["species"] in (truth.species, "unknown")


def test_all_traits_come_with_outlines_for_imagej_and_r(tmp_path, draw_sheet, rows):
    result = leaflab.measure(draw_sheet(tmp_path / "leaf.png"), tmp_path / "out", traits="all")
    (leaf,) = rows(result.table)
    assert (leaf["lobes"], leaf["teeth"], leaf["lesions"], leaf["herbivory_percent"]) == ("0",) * 4
    points = np.array([(row["x"], row["y"]) for row in rows(result.folder / "outlines" / "leaf.csv")], float)
    (roi,) = roifile.roiread(result.folder / "outlines" / "leaf.zip")
    assert points.mean(axis=0) == pytest.approx((150, 130), abs=0.3)
    assert roi.coordinates() == pytest.approx(points + 0.5, abs=0.01)
    assert float(rows(result.folder / "fourier.csv")[0]["A1"]) == pytest.approx(0.46, abs=0.02)

    leaflab.measure(tmp_path / "leaf.png", tmp_path / "out", report=False)
    assert {path.name for path in result.folder.rglob("[!.]*.*") if "earlier" not in path.name} == {
        "leaves.csv", "spectra.csv", "samples.csv", "images.csv", "leaflab-run.json", "leaf.png",
    }  # fmt: skip


def test_a_corrected_mask_is_measured_in_place_of_the_automatic_one(tmp_path, draw_sheet, rows):
    scan = draw_sheet(tmp_path / "leaf.png")
    labels = np.zeros((260, 300), np.uint16)
    labels[110:150, 120:180] = 1
    (tmp_path / "mine").mkdir()
    imaging.write_labels(tmp_path / "mine" / "leaf.png", labels)
    assert (
        rows(leaflab.measure(scan, tmp_path / "out", masks=tmp_path / "mine").table)[0]["area_px"] == "2400"
    )
    with pytest.raises(InputError, match="folder of their own"):
        leaflab.measure(scan, tmp_path / "out", masks=tmp_path / "out" / "masks")


def test_a_rerun_measures_only_what_changed(tmp_path, draw_sheet, rows):
    for name in "abc":
        draw_sheet(tmp_path / f"{name}.png")

    def run(**options):
        return leaflab.measure(tmp_path, tmp_path / "out", jobs=1, **options)

    first = run().table.read_bytes()
    assert (run().reused, run().table.read_bytes()) == (3, first)
    draw_sheet(tmp_path / "b.png", radius=40)
    (tmp_path / "out" / "masks" / "c.png").unlink()
    assert run().reused == 1
    assert [round(float(row["length_mm"]), -1) for row in rows(run().table)] == [40, 20, 40]
    assert run(dpi=200).reused == 0


def test_inputs_of_one_name_keep_their_own_results(tmp_path, draw_sheet, rows):
    for radius, name in [
        (40, "may/leaf.png"),
        (60, "june/leaf.png"),
        (80, "june/Leaf.tif"),
        (100, "june/other.png"),
    ]:
        draw_sheet(tmp_path / "scans" / name, radius)
    pages = [imaging.read_image(draw_sheet(tmp_path / "page.png", radius)).pixels for radius in (50, 70)]
    tifffile.imwrite(tmp_path / "scans" / "book.tif", np.stack(pages), photometric="rgb")
    result = leaflab.measure(tmp_path / "scans", tmp_path / "out", jobs=1)
    areas = {row["image"]: int(row["area_px"]) for row in rows(result.table)}
    assert sorted(areas, key=areas.get) == [
        "may/leaf.png",
        "book.tif#1",
        "june/leaf.png",
        "book.tif#2",
        "june/Leaf.tif",
        "june/other.png",
    ]
    masks = [np.count_nonzero(imaging.read_labels(path)) for path in (result.folder / "masks").iterdir()]
    assert sorted(masks) == sorted(areas.values())


def test_a_users_files_are_never_replaced(tmp_path, draw_sheet):
    scan = draw_sheet(tmp_path / "masks" / "leaf.png")
    original = scan.read_bytes()
    assert "also an input" in leaflab.measure(scan, tmp_path).failures[0].error
    assert scan.read_bytes() == original
    (tmp_path / "leaves.csv").write_text("my notes")
    with pytest.raises(InputError, match="leaflab did not write it"):
        leaflab.measure(scan, tmp_path)


def test_a_mistyped_input_leaves_earlier_results_alone(tmp_path, draw_sheet, rows):
    result = leaflab.measure(draw_sheet(tmp_path / "leaf.png"), tmp_path / "out")
    with pytest.raises(InputError, match="no such file"):
        leaflab.measure(tmp_path / "laef.png", tmp_path / "out")
    assert len(rows(result.table)) == 1


def test_the_report_puts_flagged_sheets_first_and_keeps_names_as_text(tmp_path, draw_sheet, rows):
    from playwright.sync_api import sync_playwright

    name = "=1+<img src=x onerror=alert(1)> 葉.png"
    draw_sheet(tmp_path / "scans" / name)
    PIL.Image.new("RGB", (300, 260), (245,) * 3).save(tmp_path / "scans" / "empty.png", dpi=(100, 100))
    result = leaflab.measure(tmp_path / "scans", tmp_path / "out", jobs=1)
    assert rows(result.table)[0]["image"] == "'" + name
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(result.report.as_uri())
        assert page.locator(".sheet h2").all_text_contents() == ["empty.png", name]
        assert "No leaf was found" in page.locator(".sheet").first.text_content()
        assert page.locator(".picture path").count() == 1
        assert [url for url in requests if not url.startswith("data:")] == [result.report.as_uri()]


def test_the_report_shows_which_leaf_has_a_flag_that_every_sheet_has(tmp_path):
    pixels = np.full((300, 400, 3), 245, np.uint8)
    for centre in ((20, 80), (250, 200)):
        cv2.ellipse(pixels, centre, (70, 34), 0, 0, 360, (40, 125, 60), cv2.FILLED, cv2.LINE_AA)
    sheets = [tmp_path / "a.png", tmp_path / "b.png"]
    for sheet in sheets:
        cv2.imwrite(str(sheet), pixels)
    result = leaflab.measure(sheets, tmp_path / "out", jobs=1)
    beside_leaves = re.findall(r'<tr class="flags">.*', result.report.read_text())
    assert len(beside_leaves) == 2
    assert all("cut_by_frame" in row and "no_scale" not in row for row in beside_leaves)
