"""Samples, summaries and the keeping of earlier rows, from pictures on disk."""

import os
import shutil
import sys

import numpy as np
import PIL.Image
import pypdfium2
import pytest
import zxingcpp

import imaging
import leaflab
from imaging import InputError
from leaflab.batch import collect_images
from leaflab.workflows.samples import read_barcodes

QUICK = {"jobs": 1, "report": False}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def trial(tmp_path, draw_sheet):
    for name, radius in {"A_1": 40, "A_2": 60, "B_1": 80, "C_1": 90, "=D_1": 100}.items():
        draw_sheet(tmp_path / "scans" / f"{name}.png", radius)
    PIL.Image.new("RGB", (300, 260), (245,) * 3).save(tmp_path / "scans" / "E_1.png", dpi=(100, 100))
    (tmp_path / "scans" / "notes.docx").write_text("a stray file")
    table = "Sample;treatment;Dry mass (mg)\na ;wet;25,5\nB;wet;30\nC;dry;60\n=D;dry;80\nE;dry;9\nF;dry;9\n"
    (tmp_path / "masses.csv").write_text(table)
    return tmp_path


def test_the_commands_go_from_scans_to_group_means(trial, cli, rows):
    options = ["--sample-from", "(.+)_", "--samples", "masses.csv", "--jobs", 1]
    said = cli("measure", "scans", "-o", "out", *options, cwd=trial).stderr
    assert "in no image (1): F" in said and "Skipped 1 file that is not an image: 1 .docx" in said
    samples = {row["sample"]: row for row in rows(trial / "out" / "samples.csv")}
    assert list(samples) == ["'=D", "A", "B", "C", "E"]
    area = np.pi * (40.5 * 20.5 + 60.5 * 30.5) * 0.254**2
    assert float(samples["A"]["sla_mm2_mg"]) == pytest.approx(area / 25.5, rel=0.01)
    assert (samples["E"]["leaves"], samples["E"]["sla_mm2_mg"], samples["E"]["flags"]) == (
        "0",
        "",
        "no_leaves",
    )

    shutil.rmtree(trial / "scans")
    (trial / "masses.csv").unlink()
    printed = cli("summarise", "out", "--by", "treatment", cwd=trial).stdout
    dry = next(row for row in rows(trial / "out" / "summary.csv") if row["trait"] == "sla_mm2_mg")
    expected = np.mean([float(samples[name]["sla_mm2_mg"]) for name in ("C", "'=D")])
    assert (dry["treatment"], dry["n"], float(dry["mean"])) == ("dry", "2", pytest.approx(expected))
    assert "sla_mm2_mg" in printed
    methods = (trial / "out" / "methods.txt").read_text()
    assert "at 100 dpi" in methods and "Excluded: 1 sample with no measured leaf." in methods
    assert not list((trial / "out").glob("*earlier*"))


def test_text_that_a_spreadsheet_would_run_is_unchanged_in_a_frame(trial):
    table = {"sample": ["=D", "A"], "+treatment": ["+N", "-P"]}
    result = leaflab.measure(trial / "scans", trial / "out", sample_from="(.+)_", samples=table, **QUICK)
    assert result.to_frame("samples")[list(table)][:2].to_dict("list") == table


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_the_pages_of_a_file_whose_name_is_not_utf8_are_listed(tmp_path):
    page = PIL.Image.new("RGB", (300, 300))
    page.save(tmp_path / os.fsdecode(b"h\xeatre.tif"), save_all=True, append_images=[page])
    assert [item.stem for item in collect_images(tmp_path)] == ["htre_page1", "htre_page2"]


def test_a_plot_downloads_from_the_report(trial):
    from playwright.sync_api import sync_playwright

    result = leaflab.measure(trial / "scans", trial / "out", sample_from="(.+)_", **QUICK)
    leaflab.summarise(result, trial / "masses.csv", by="treatment")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.goto((trial / "out" / "summary.html").as_uri())
        with page.expect_download() as download:
            page.locator("#sla_mm2_mg").get_by_text("Download SVG").click()
        assert download.value.path().read_text() == (trial / "out" / "plots" / "sla_mm2_mg.svg").read_text()


def test_a_corrected_table_or_leaves_file_takes_effect(trial):
    options = {"sample_from": "(.+)_", "samples": trial / "masses.csv", "traits": "all"}
    result = leaflab.measure(trial / "scans", trial / "out", **options, **QUICK)
    before = {row["sample"]: row for row in result.samples.rows()}
    (trial / "masses.csv").write_text((trial / "masses.csv").read_text().replace("B;wet;30", "B;wet;60"))
    lines = [line for line in result.table.read_text().splitlines() if not line.startswith("A_2")]
    german = "\n".join(lines).replace(",", ";").replace(".", ",").replace(",png", ".png")
    result.table.write_text(german)
    summary = leaflab.summarise(trial / "out")
    after = {row["sample"]: row for row in summary.samples.rows()}
    assert after["B"]["sla_mm2_mg"] == pytest.approx(before["B"]["sla_mm2_mg"] / 2)
    assert after["A"]["leaves"] == 1 and "1 leaf removed by hand" in summary.methods
    assert "shape_pca" in summary.plots
    with pytest.raises(InputError, match="no flag 'tuching'"):
        leaflab.summarise(trial / "out", exclude="tuching")


def test_results_of_the_first_release_can_be_summarised(tmp_path):
    (tmp_path / "leaves.csv").write_text("image,leaf,area_mm2,flags\nwet/a.png,1,10,\nwet/b.png,1,30,\n")
    (mean,) = leaflab.summarise(tmp_path, by="folder").means
    assert mean[:4] == (("wet",), "mean_area_mm2", 2, 20)
    with (tmp_path / "leaves.csv").open("a") as table:
        table.write("Total,,40,\n")
    with pytest.raises(InputError, match="'Total' has no leaf number"):
        leaflab.summarise(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("leaves.csv", "image,leaf,area_mm2,flags\na.png,1,inf,\n", "'inf' in the column area_mm2"),
        ("fourier.csv", "image,leaf,A1,A2,B1,B2\na.png,1,1,0,0,0\n", "have been changed"),
        ("spectra.csv", "image,leaf,400\na.png,1,0.1\n", "have been changed"),
    ],
)
def test_a_table_that_was_spoilt_by_editing_is_refused(tmp_path, name, text, cause):
    (tmp_path / "leaves.csv").write_text("image,leaf,area_mm2,flags\na.png,1,10,\n")
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        leaflab.summarise(tmp_path)


def test_no_run_loses_a_row_without_keeping_the_table(tmp_path, draw_sheet, rows):
    may, june, out = tmp_path / "may", tmp_path / "june", tmp_path / "out"
    draw_sheet(may / "b.png")
    leaflab.measure(may, out, **QUICK)
    draw_sheet(may / "a.png")
    assert leaflab.measure(may, out, **QUICK).notes == []
    of_may = {name: (out / f"{name}.csv").read_bytes() for name in ("leaves", "samples")}

    result = leaflab.measure(draw_sheet(june / "c.png"), out, **QUICK)
    assert "leaves.earlier-1.csv" in result.notes[0]
    assert {name: (out / f"{name}.earlier-1.csv").read_bytes() for name in of_may} == of_may
    leaflab.measure(june, out, dpi=50, **QUICK)
    assert [row["scale_source"] for row in rows(out / "leaves.earlier-2.csv")] == ["resolution"]


def test_a_run_that_measured_nothing_changes_nothing(tmp_path, draw_sheet):
    scan = draw_sheet(tmp_path / "leaf.png")
    leaflab.measure(scan, tmp_path / "out")
    before = snapshot(tmp_path / "out")
    scan.write_bytes(b"broken")
    result = leaflab.measure(scan, tmp_path / "out", report=False)
    assert len(result.failures) == 1 and "left as they were" in result.notes[0]
    assert snapshot(tmp_path / "out") == before


def test_a_users_own_samples_file_is_never_replaced(tmp_path, draw_sheet):
    scan, mine = draw_sheet(tmp_path / "A.png"), tmp_path / "samples.csv"
    mine.write_text("sample\nA\n")
    assert "was not written" in leaflab.measure(scan, tmp_path, **QUICK).notes[0]
    with pytest.raises(InputError, match="also an input"):
        leaflab.summarise(tmp_path, mine)
    assert mine.read_text() == "sample\nA\n"


def test_printed_labels_name_the_samples_and_are_not_measured(tmp_path, draw_sheet):
    ids = ["Plot 7/ä", "$x^2$ & B"]
    assert leaflab.print_labels({"sample": ids}, tmp_path / "labels.pdf") == 2
    printed = pypdfium2.PdfDocument(tmp_path / "labels.pdf")[0].render(100 / 72).to_pil().convert("RGB")
    leaf = PIL.Image.open(draw_sheet(tmp_path / "leaf.png"))
    (tmp_path / "scans").mkdir()
    for name, (left, right) in {
        "first": (40, 290),
        "second": (290, 540),
        "both": (40, 540),
        "none": (0, 30),
    }.items():
        sheet = PIL.Image.new("RGB", (600, 600), (245,) * 3)
        sheet.paste(leaf, (100, 300))
        sheet.paste(printed.crop((left, 78, right, 210)).rotate(180), (40, 60))
        sheet.save(tmp_path / "scans" / f"{name}.jpg", dpi=(100, 100))
    result = leaflab.measure(tmp_path / "scans", tmp_path / "out", sample_from="barcode", **QUICK)
    assert {row["sample"]: (row["leaves"], row["flags"]) for row in result.samples.rows()} == {
        ids[0]: (1, "may_be_incomplete"),
        ids[1]: (1, "may_be_incomplete"),
        "both.jpg": (1, "several_barcodes;no_sample_id"),
        "none.jpg": (1, "no_sample_id"),
    }


def test_a_rulers_product_code_gives_way_to_the_label():
    sheet = np.full((500, 700), 65535, np.uint16)
    for top, text, kind in [(30, "4006381333931", "EAN13"), (260, "S-12", "Code128")]:
        code = np.asarray(
            zxingcpp.create_barcode(text, getattr(zxingcpp.BarcodeFormat, kind)).to_image(scale=3)
        )
        sheet[top : top + len(code), 50 : 50 + code.shape[1]] = code * np.uint16(257)
    assert read_barcodes(imaging.Image(np.dstack([sheet] * 3))) == ["S-12"]


def test_sla_of_real_scans_is_imagejs_area_over_the_mass(tmp_path, data_dir, rows):
    scenes = data_dir / "leaves" / "scenes"
    areas = {}
    for row in rows(scenes / "reference_areas.csv"):
        if row["kind"] == "imagej_measurement":
            sample = row["file"].removeprefix("leafarea_").removesuffix(".jpg").partition("-")[0]
            areas[sample] = areas.get(sample, 0) + 100 * float(row["area_cm2"])
    table = {"sample": list(areas), "dry_mass_g": [0.5] * len(areas)}
    scans = sorted(scenes.glob("leafarea_*"))
    result = leaflab.measure(scans, tmp_path, sample_from=r"_(A\d+)", samples=table, **QUICK)
    sla = {row["sample"]: row["sla_mm2_mg"] for row in result.samples.rows()}
    assert sla == pytest.approx({sample: area / 500 for sample, area in areas.items()}, rel=0.01)
