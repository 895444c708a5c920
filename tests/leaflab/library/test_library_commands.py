import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from calibration import load_calibration
from imaging import Image, InputError, lab_converter, read_image, write_image
from leafid.recognition import Library, cut_specimen
from leaflab.workflows.species.identify import identify_image, identify_images
from leaflab.workflows.species.library import add_to_library
from leaflab.workflows.species.subjects import find_subjects
from segmentation import thesis_leaves

FIXTURES = Path(__file__).parents[2] / "fixtures"


def test_identify_prints_json_writes_a_report_and_carries_on_past_bad_files(
    cli, flora, tmp_path, write_sheet
):
    write_sheet(tmp_path / "in" / "two.png", ["lanceolate", "lobed"], 50, count=2)
    (tmp_path / "in" / "broken.jpg").write_bytes(b"\xff\xd8\xff nothing")
    write_image(tmp_path / "in" / "blank.png", Image(np.full((90, 90, 3), 240, np.uint8)))
    out = tmp_path / "out"
    result = cli(
        "identify", flora, tmp_path / "in", "--json", "--top", 2, "-o", out, "--jobs", 1, exit_code=1
    )

    rows = json.loads(result.stdout)
    assert [(row["image"], row["candidates"][0]["species"]) for row in rows] == [
        ("two.png", "=<b>ek"),
        ("two.png", "柳"),
    ]
    assert all(len(row["candidates"]) == 2 and row["unknown"] == (row["novelty"] > 1) for row in rows)
    assert "picture" not in rows[0]
    assert "broken.jpg" in result.stderr and "blank.png: No leaf was found" in result.stderr
    errors = csv.DictReader((out / "errors.csv").read_text().splitlines())
    assert [row["image"] for row in errors] == ["blank.png", "broken.jpg"]
    assert (
        next(csv.DictReader((out / "identifications.csv").read_text().splitlines()))["species"] == "'=<b>ek"
    )
    page = (out / "report.html").read_text()
    assert "=&lt;b&gt;ek" in page and "<b>ek" not in page
    assert page.count("data:image/jpeg") == 2 * (1 + 2 * 3)


def test_the_thesis_s_method_uses_the_thesis_s_outline(cli, flora, tmp_path, write_sheet):
    query = write_sheet(tmp_path / "leaf.png", "lobed", 53)
    (row,) = json.loads(cli("identify", flora, query, "--method", "thesis", "--json").stdout)
    assert row["candidates"][0]["species"] == "=<b>ek"

    image = read_image(query)
    specimen = cut_specimen(image, thesis_leaves(image)[0], lab_converter(image), refine=False)
    library = Library.open(flora)
    assert row["novelty"] == library.identify_specimen(specimen, method="thesis").novelty
    assert (
        row["novelty"] != library.identify_specimen(find_subjects(image)[0].specimen, method="thesis").novelty
    )


def test_an_image_without_a_leaf_fails_the_command(cli, flora, tmp_path):
    write_image(tmp_path / "blank.png", Image(np.full((90, 90, 3), 255, np.uint8)))
    assert json.loads(cli("identify", flora, tmp_path / "blank.png", "--json", exit_code=1).stdout) == []


def test_a_cluster_gives_the_same_calibrated_answers(cli, flora, tmp_path, write_sheet):
    distributed = pytest.importorskip("distributed")
    for seed, species in enumerate(("lobed", "serrate"), start=60):
        write_sheet(tmp_path / "in" / f"{species}.png", species, seed)
    plain = ("identify", flora, tmp_path / "in", "--json")
    calibrated = (*plain, "--calibration", FIXTURES / "calibration-v1.cal")
    rows = json.loads(cli(*calibrated, "--jobs", 1).stdout)
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert json.loads(cli(*calibrated, "--cluster", cluster.scheduler_address).stdout) == rows
    assert [row["candidates"][0]["species"] for row in rows] == ["=<b>ek", "elm"]
    assert rows[0]["novelty"] != json.loads(cli(*plain, "--jobs", 1).stdout)[0]["novelty"]


def test_python_takes_one_folder_and_a_calibration_s_path(tmp_path, write_sheet):
    write_sheet(tmp_path / "oak" / "one.png", "lobed", 1)
    path = FIXTURES / "calibration-v1.cal"
    assert add_to_library(tmp_path / "a.lib", tmp_path / "oak", calibration=path).added == {"oak": 1}
    again = add_to_library(tmp_path / "a.lib", [tmp_path / "oak"], calibration=load_calibration(path))
    assert len(again.duplicates) == 1


def test_moving_a_leaf_and_recomputing(cli, flora, tmp_path):
    path = shutil.copy(flora, tmp_path / "copy.lib")
    cli("library", "move", path, 2, "oak")
    assert "no leaf 99" in cli("library", "move", path, 99, "ash", exit_code=2).stderr
    cli("library", "recompute", path, "--features", "classical")
    library = Library.open(path)
    assert [leaf.id for leaf in library.leaves("oak")] == [2]
    assert set(library.models["default"].species) == {"=<b>ek", "elm", "oak", "柳"}
    assert [leaf.id for leaf in library.leaves()] == list(range(1, 10))


def test_a_rerun_reuses_answers_until_the_library_changes(flora, tmp_path, write_sheet):
    path, query = shutil.copy(flora, tmp_path / "copy.lib"), write_sheet(tmp_path / "q.png", "lobed", 51)

    def reused():
        return [
            each.reused for each in identify_images(Library.open(path), [query], resume_in=tmp_path / "out")
        ]

    assert (reused(), reused()) == ([False], [True])
    add_to_library(path, [query], species="oak")
    assert reused() == [False]


def test_changing_and_evaluating_a_library(cli, flora, tmp_path):
    path = shutil.copy(flora, tmp_path / "copy.lib")
    assert "Skipped 9" in cli("library", "add", path, flora.parent / "species", "--jobs", 1).stderr
    cli("library", "rename", path, "elm", "Ulmus glabra")
    cli("library", "describe", path, "Ulmus glabra", "--common-name", "wych elm")
    cli("library", "remove", path, "--leaf", 1)
    assert "top-1 100.0%" in cli("library", "evaluate", path, "-o", tmp_path / "out").stdout
    assert (tmp_path / "out" / "confusion.csv").read_text().splitlines()[2] == "Ulmus glabra,0,3,0"
    cli("library", "merge", path, "柳", "Ulmus glabra")
    listed = json.loads(cli("library", "list", path, "--json").stdout)
    assert [(each["name"], each["common_name"], each["leaf_count"]) for each in listed] == [
        ("=<b>ek", "", 2),
        ("Ulmus glabra", "wych elm", 6),
    ]


def test_remove_can_be_undone(cli, flora, tmp_path):
    path = shutil.copy(flora, tmp_path / "copy.lib")
    before = cli("library", "list", path, "--leaves").stdout
    assert "library restore" in cli("library", "remove", path, "ELM", "柳").stderr
    assert len(json.loads(cli("library", "list", path, "--removed", "--json").stdout)) == 6
    assert "3 leaves" in cli("library", "restore", path, "elm").stderr
    cli("library", "restore", path)
    assert cli("library", "list", path, "--leaves").stdout == before
    cli("library", "remove", path, "--leaf", 2)
    assert "1 leaf" in cli("library", "purge", path).stderr
    assert "no removed leaves" in cli("library", "restore", path, exit_code=2).stderr


def test_a_folder_in_another_letter_case_joins_its_species(cli, flora, tmp_path, write_sheet):
    path = shutil.copy(flora, tmp_path / "copy.lib")
    write_sheet(tmp_path / "Elm" / "one.png", "serrate", 70)
    assert "'Elm' was added to 'elm'" in cli("library", "add", path, tmp_path / "Elm").stderr
    assert len(Library.open(path).leaves("elm")) == 4


def test_folders_name_species_and_file_names_group_a_leaf(tmp_path, write_sheet):
    write_sheet(tmp_path / "set" / "oak" / "site" / "a_top.png", "lobed", 1)
    write_sheet(tmp_path / "set" / "oak" / "a_under.png", "lobed", 2)
    write_sheet(tmp_path / "set" / "stray.png", "strap", 3)
    write_sheet(tmp_path / "willow" / "b_top.png", "lanceolate", 4)
    report = add_to_library(
        tmp_path / "x.lib", [tmp_path / "set", tmp_path / "willow"], same_leaf="^[^_]+", jobs=1
    )
    assert [item.name for item in report.strays] == ["stray.png"]
    leaves = Library.open(tmp_path / "x.lib").leaves()
    assert [(leaf.species, leaf.individual) for leaf in leaves] == [
        ("oak", "a"),
        ("oak", "a"),
        ("willow", "b"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "pretrained"}, "recompute"),
        ({"features": "deep"}, "classical or"),
        ({"same_leaf": "("}, "regular"),
    ],
)
def test_bad_options_are_refused_before_any_work(flora, options, message):
    with pytest.raises(InputError, match=message):
        add_to_library(flora, [flora.parent / "species"], **options)


@pytest.mark.parametrize("ink", [0, 255])
def test_tightly_cropped_silhouettes_of_either_polarity(flora, tmp_path, write_sheet, ink):
    mask = read_image(write_sheet(tmp_path / "leaf.png", "lobed", 52)).pixels[..., 2] < 150
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    cropped = np.pad(mask[top : top + height, left : left + width], 2)
    picture = Image(np.dstack([np.where(cropped, ink, 255 - ink).astype(np.uint8)] * 3), is_grey=True)
    (row,) = identify_image(Library.open(flora), picture)
    assert row["candidates"][0]["species"] == "=<b>ek"


def _needle(size, start, end, width):
    return cv2.line(np.zeros(size, np.uint8), start, end, 1, width)


def _ellipse(size, centre, axes):
    return cv2.ellipse(np.zeros(size, np.uint8), centre, axes, 0, 0, 360, 1, -1)


def _compound():
    leaflets = [_ellipse((400, 400), (x, y), (70, 20)) for x in (131, 269) for y in range(70, 330, 60)]
    return np.max([_needle((400, 400), (200, 30), (200, 390), 1), *leaflets], axis=0)


AWKWARD_SILHOUETTES = {
    "hair": _needle((1200, 900), (450, 20), (460, 1180), 3),
    "needle from corner to corner": _needle((400, 400), (0, 0), (399, 399), 5),
    "needle cropped tightly": _ellipse((600, 14), (7, 300), (5, 298)),
    "needle that fills the frame": _ellipse((600, 11), (5, 300), (6, 302)),
    "compound": _compound(),
    "cut by the frame": _ellipse((400, 240), (120, 200), (135, 225)),
}


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("name", AWKWARD_SILHOUETTES)
def test_awkward_silhouettes_are_outlined_and_answered(flora, name, ink):
    mask = AWKWARD_SILHOUETTES[name]
    picture = Image(np.dstack([np.where(mask, ink, 255 - ink).astype(np.uint8)] * 3), is_grey=True)
    (subject,) = find_subjects(picture)
    leaf = subject.specimen
    assert leaf.kind == "silhouette"
    assert abs(np.average(leaf.lab[..., 0], weights=leaf.coverage) - ink / 2.55) < 50
    assert len(identify_image(Library.open(flora), picture)[0]["candidates"]) == 3


def test_a_scanner_s_edge_is_not_a_silhouette():
    page = np.full((400, 300, 3), 255, np.uint8)
    page[:, :6] = 0
    assert not find_subjects(Image(page))


def test_only_photos_carry_their_scene(tmp_path, write_sheet):
    scan = read_image(write_sheet(tmp_path / "leaf.png", "lobed", 52))
    shaded = Image((scan.pixels * np.linspace(0.6, 1, scan.width)[:, None]).astype(np.uint8))
    clutter = Image(
        np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8).repeat(24, 0).repeat(24, 1)
    )
    assert [find_subjects(image)[0].specimen.scene is not None for image in (scan, shaded, clutter)] == [
        False,
        True,
        True,
    ]


def test_identifying_imports_only_what_it_uses(flora, tmp_path, write_sheet):
    script = (
        "import sys; from leafid.recognition import Library\n"
        "from leaflab.workflows.species.identify import identify_images\n"
        "assert next(identify_images(Library.open(sys.argv[1]), sys.argv[2:])).value\n"
        "assert not {'sklearn', 'calibration.calibration'} & sys.modules.keys()"
    )
    subprocess.run(
        [sys.executable, "-c", script, flora, write_sheet(tmp_path / "q.png", "lobed", 51)], check=True
    )
