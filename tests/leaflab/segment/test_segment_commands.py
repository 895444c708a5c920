import csv
import os

import numpy as np
import pytest

from calibration import Chips, fit_calibration, save_calibration
from imaging import (
    WAVELENGTHS,
    InputError,
    LeaflabError,
    Spectra,
    read_image,
    read_labels,
    write_image,
    write_labels,
)
from leaflab.workflows.segmenting import compare_methods, plan_variants, segment_images
from leaflab.workflows.segmenting.sandbox import Sandbox
from segmentation import METHODS
from tests.segmentation.methods.scenes import (
    BLUE,
    GREEN,
    HALVES,
    QUADRANTS,
    RED,
    YELLOW,
    image,
    matches,
    paint,
    scribble,
)


@pytest.fixture
def folder(tmp_path):
    for name in ("images", "truth"):
        (tmp_path / name).mkdir()
    for stem, truth in (("four <b>", QUADRANTS), ("two", HALVES)):
        write_image(tmp_path / f"images/{stem}.png", image(paint(truth, RED, GREEN, BLUE, YELLOW)))
        write_labels(tmp_path / f"truth/{stem}.png", truth)
    return tmp_path


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_list_names_the_methods_and_describes_one(cli):
    assert cli("segment", "--list").stdout.splitlines() == list(METHODS)
    assert "coarseness=0.5" in cli("segment", "--list", "--method", "default").stdout
    assert "Departure: " in cli("segment", "--list", "--method", "quadtree-split").stdout


def test_segment_writes_labels_and_carries_on_past_a_bad_file(cli, folder):
    (folder / "images/bad.png").write_bytes(b"junk")
    cli(
        "segment",
        folder / "images",
        "-o",
        folder / "out",
        "--set",
        "coarseness=0.6",
        "--jobs",
        1,
        exit_code=1,
    )
    assert matches(read_labels(folder / "out/four <b>.png"), QUADRANTS)
    assert [row["image"] for row in table(folder / "out/errors.csv")] == ["bad.png"]


@pytest.mark.parametrize("arguments", [("--set", "coarseness"), ("--set", "size=3"), ("--method", "magic")])
def test_bad_options_are_refused_before_any_work(cli, folder, arguments):
    cli("segment", folder / "images", "-o", folder / "out", *arguments, exit_code=2)
    assert not (folder / "out").exists()


def test_a_rerun_redoes_only_what_changed_and_clears_stale_extras(folder):
    def run(method, **options):
        return segment_images([folder / "images"], folder / "out", method=method, jobs=1, **options)

    assert run("chromaticity-lines", preview=True).reused == 0
    assert read_image(folder / "out/matte/two.tif").pixels.dtype == np.uint16
    assert (folder / "out/previews/two.jpg").exists()
    assert run("chromaticity-lines", preview=True).reused == 2
    assert run("tensor-gradient-edges").reused == 0
    assert read_labels(folder / "out/edges/two.png")[:, 46:50].any(axis=1).all()
    assert not (folder / "out/matte/two.tif").exists()


def test_an_input_is_never_overwritten(folder):
    before = (folder / "images/two.png").read_bytes()
    done = segment_images([folder / "images"], folder / "images", jobs=1)
    assert len(done.failures) == 2 and (folder / "images/two.png").read_bytes() == before


def test_seeds_and_training_files_name_the_classes(folder):
    write_labels(folder / "marks.png", 3 * scribble(HALVES))
    source = folder / "images/two.png"
    for marks in ({"seeds": folder / "marks.png"}, {"training": (source, folder / "marks.png")}):
        segment_images([source], folder / "out", method="feature-flow", **marks)
        assert np.array_equal(read_labels(folder / "out/classes/two.png"), 3 * HALVES + 3)


@pytest.fixture
def calibration(folder):
    rgb = np.random.default_rng(0).uniform(0.1, 0.9, (40, 3))
    bands = np.exp(-(((WAVELENGTHS - np.array([[620], [540], [450]])) / 50) ** 2))
    spectra = Spectra(tuple(map(str, range(40))), WAVELENGTHS, rgb**2.2 @ (bands / bands.sum(axis=0)))
    save_calibration(fit_calibration(Chips.from_spectra(rgb, spectra), quick=True), folder / "x.cal")
    return folder / "x.cal"


@pytest.mark.parametrize("command", ["segment", "compare"])
def test_an_unverified_device_is_reported_even_on_a_rerun(cli, folder, calibration, command):
    arguments = command, folder / "images", "-o", folder / "out", "--method", "quadtree-split", "--jobs", 1
    for _ in range(2):
        assert "Device unverified for 2" in cli(*arguments, "--calibration", calibration).stderr
    if command == "compare":
        assert {row["flags"] for row in table(folder / "out/scores.csv")} == {"device_unverified"}
        assert "device_unverified" in (folder / "out/report.html").read_text()
    else:
        assert "Device unverified" not in cli(*arguments).stderr


def test_a_calibration_gives_physics_methods_its_spectral_bands(folder, calibration):
    options = {"method": "normalised-colour-splitting", "calibration": calibration, "jobs": 1}
    assert not segment_images([folder / "images"], folder / "out", **options).failures
    assert matches(read_labels(folder / "out/four <b>.png"), QUADRANTS)


def test_compare_ranks_a_sweep_against_the_truth(cli, folder):
    options = (
        "--method",
        "pca-median-cut,chromaticity-threshold",
        "--set",
        "classes=1,4",
        "--space",
        "rgb,lab",
    )
    result = cli(
        "compare", folder / "images", "--truth", folder / "truth", "-o", folder / "out", *options, "--jobs", 2
    )
    rows = table(folder / "out/ranking.csv")
    assert [row["rank"] for row in rows] == ["1", "2", "3", "4", "5"]
    assert [float(row["covering"]) for row in rows if "classes=1" in row["setting"]] == [0.375, 0.375]
    assert "classes=1" in rows[-1]["setting"] and "Boundary F" in result.stdout
    assert len(table(folder / "out/scores.csv")) == 10
    page = (folder / "out/report.html").read_text()
    assert page.count("<img") == 14 and "four &lt;b&gt;" in page


def test_without_truth_there_is_a_gallery_and_a_failure_is_a_row(folder):
    variants = plan_variants(["feature-flow", "quadtree-split"])
    write_labels(folder / "marks.png", HALVES[:50])
    comparison = compare_methods(
        [folder / "images/two.png"], folder / "out", variants, seeds=folder / "marks.png"
    )
    fine, failed = comparison.rows
    assert fine.status == "ok" and fine.scores is None and "The marked pixels have the shape" in failed.status
    assert comparison.report.read_text().count("<img") == 2


def test_running_out_of_time_is_a_row_and_the_next_method_still_runs(folder):
    write_image(folder / "large.png", image(paint(HALVES, RED, GREEN).repeat(10, axis=0).repeat(10, axis=1)))
    variants = plan_variants(
        ["coupled-line-process", "quadtree-split"], {"sweeps": [64], "megapixels": [1, 0.01]}
    )
    rows = compare_methods(
        [folder / "large.png"], folder / "out", [variants[0], variants[-1]], timeout=1
    ).rows
    assert [row.status for row in rows] == ["ok", "failed on 1 of 1: ran out of time (1 s)"]


def test_the_sandbox_outlives_a_crash():
    sandbox = Sandbox()
    try:
        sandbox.host(__import__, "os")
        with pytest.raises(LeaflabError, match="process died"):
            sandbox.call("_exit", 3)
        assert sandbox.call("getppid") == os.getpid()
    finally:
        sandbox.close()


def test_truth_that_could_be_of_two_images_is_refused(folder):
    (folder / "images/other").mkdir()
    write_image(folder / "images/other/two.png", image(paint(QUADRANTS, RED, GREEN, BLUE, YELLOW)))
    with pytest.raises(InputError, match=r"could be the ground truth of other/two\.png or of two\.png"):
        compare_methods([folder / "images"], folder / "out", plan_variants(), truth=folder / "truth")


def test_truth_that_fits_no_image_is_refused(folder):
    with pytest.raises(InputError, match="has no ground truth for these images"):
        compare_methods([folder / "images"], folder / "out", plan_variants(), truth=folder)


def test_plans_take_families_and_refuse_stray_parameters():
    assert len(plan_variants(["physics", "default"], {"coarseness": ["0.2", "0.4"]})) == 9
    with pytest.raises(InputError, match="None of these methods"):
        plan_variants(["physics"], {"coarseness": [0.2]})
