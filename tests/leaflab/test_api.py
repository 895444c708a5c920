"""The public Python interface: its docstrings, its examples, and what its functions accept."""

import doctest
import inspect
import json
import re
import shutil
import textwrap
from importlib.resources import files

import numpy as np
import PIL.Image
import pytest

import leaflab
from leaflab import InputError
from leaflab.workflows.practice.examples import write_example
from scripts import make_api_reference as reference
from scripts import make_flags_page

PUBLIC = reference.public_objects()
LEAF = "demo/species/round/round_1.png"


@pytest.fixture(scope="module")
def folder(demo, tmp_path_factory):
    made = tmp_path_factory.mktemp("api")
    shutil.copytree(demo.folder, made / "demo")
    write_example("chart", made / "demo")
    return made


@pytest.fixture
def beside_demo(folder, monkeypatch):
    monkeypatch.chdir(folder)


def sections(documented):
    _, *parts = re.split(r"^(Args|Attributes|Returns|Example):\n", inspect.getdoc(documented), flags=re.M)
    return dict(zip(parts[::2], map(textwrap.dedent, parts[1::2]), strict=True))


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_explains_its_parameters_and_its_example_runs(name, beside_demo):
    parts = sections(PUBLIC[name])
    if not inspect.isclass(PUBLIC[name]):
        explained = ", ".join(re.findall(r"^(\S[^:]*):", parts["Args"], re.MULTILINE)).split(", ")
        assert sorted(explained) == sorted(inspect.signature(PUBLIC[name]).parameters)
    example = doctest.DocTestParser().get_doctest(parts["Example"], {"leaflab": leaflab}, name, None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, clear_globs=False)
    assert tried and not failed
    made = [value for value in example.globs.values() if not isinstance(value, dict | np.ndarray)]
    assert [type(value) for value in made if len(repr(value)) > 700] == []


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text() == reference.reference(), "run: python scripts/make_api_reference.py"
    assert (files("leaflab") / "py.typed").is_file()


def test_the_page_of_flags_is_up_to_date():
    assert make_flags_page.PAGE.read_text() == make_flags_page.page(), (
        "run: python -m scripts.make_flags_page"
    )


def test_a_picture_gives_one_result_in_whatever_form_it_comes(beside_demo):
    image = leaflab.read_image(LEAF)
    pixels = np.asarray(PIL.Image.open(LEAF).convert("RGB"))
    transparent = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    transparent[:20, :20] = 0
    expected = leaflab.measure_sheet(image).leaves[0].area_mm2
    for form in (
        LEAF,
        pixels,
        pixels / 255,
        pixels * np.uint16(257),
        transparent,
        PIL.Image.fromarray(pixels),
    ):
        (leaf,) = leaflab.measure_sheet(form, dpi=image.scale.dpi).leaves
        assert leaf.area_mm2 == leaf.row["area_mm2"] == pytest.approx(expected, rel=0.003)


def test_loaded_objects_do_what_their_files_do(beside_demo, tmp_path):
    calibration, library = (
        leaflab.load_calibration("demo/scanner.cal"),
        leaflab.Library.open("demo/flora.lib"),
    )
    from_files = leaflab.measure(
        LEAF, tmp_path / "a", calibration="demo/scanner.cal", library="demo/flora.lib"
    )
    loaded = leaflab.measure(LEAF, tmp_path / "b", calibration=calibration, library=library)
    assert loaded.to_frame().equals(from_files.to_frame())
    assert "<svg" in loaded._repr_html_()
    other = leaflab.load_calibration("demo/network.cal")
    reruns = [
        leaflab.measure(LEAF, tmp_path / "c", calibration=each) for each in (calibration, calibration, other)
    ]
    assert [run.reused for run in reruns] == [0, 1, 0]
    for out, given in (("d", calibration), ("e", "demo/scanner.cal")):
        leaflab.apply_calibration(given, LEAF, str(tmp_path / out))
    assert (tmp_path / "d" / "round_1.tif").read_bytes() == (tmp_path / "e" / "round_1.tif").read_bytes()
    assert json.dumps(leaflab.identify_image(library, LEAF)) == json.dumps(
        leaflab.identify_image("demo/flora.lib", LEAF)
    )


def test_a_notebook_gets_pictures(beside_demo):
    image = leaflab.read_image(LEAF)
    for shown in (image, leaflab.measure_sheet(image), leaflab.segment(image)):
        assert shown._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: leaflab.measure(np.zeros((9, 9, 3)), "out"), "measure_sheet"),
        (lambda: leaflab.measure(LEAF, 3), "`out` must be a file or folder name, not int"),
        (lambda: leaflab.measure(LEAF, "out", calibration={}), "file name or a Calibration, not dict"),
        (lambda: leaflab.measure(LEAF, "out", dpi="300"), "must be a number"),
        (lambda: leaflab.measure_sheet(np.full((9, 9, 3), 200.0)), "divide them"),
        (lambda: leaflab.measure_sheet(np.zeros((3, 9, 9), np.uint8)), "shape"),
        (lambda: leaflab.measure_sheet(LEAF, "demo/scanner.cal"), "MeasureSettings, not str"),
        (lambda: leaflab.segment(np.zeros((9, 9, 3), int)), "Convert it"),
        (lambda: leaflab.segment(None), "an array or an Image, not NoneType"),
        (lambda: leaflab.identify_image(None, LEAF), "a Library"),
        (lambda: leaflab.read_image(7), "file or folder name"),
        (lambda: leaflab.summarise([]), "must be a folder"),
        (lambda: leaflab.calibrate("demo/chips_rgb.csv", "x.cal"), "calibrate_table"),
    ],
)
def test_a_wrong_argument_is_explained(beside_demo, call, cause):
    with pytest.raises(InputError, match=cause):
        call()
