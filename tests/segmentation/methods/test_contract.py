"""What every method promises."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from skimage.measure import label

from imaging import Encoding, Image, InputError, srgb_to_lab
from segmentation import METHODS, segment
from tests.segmentation.methods.scenes import (
    BLUE,
    GREEN,
    GREY,
    QUADRANTS,
    RED,
    SIZE,
    WHITE,
    YELLOW,
    disc,
    image,
    matches,
    paint,
    scribble,
)

every_method = pytest.mark.parametrize("name", METHODS)
SCENE = image(paint(np.where(disc(20), 4, QUADRANTS), RED, GREEN, BLUE, YELLOW, WHITE), noise=4)
NOISE = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)
FLAT = {"black": (0, 0, 0), "white": (255, 255, 255), "grey": GREY, "green": GREEN}
ODD = {
    "one pixel": NOISE[:1, :1],
    "one row": NOISE.reshape(1, -1, 3),
    "one column": NOISE.reshape(-1, 1, 3)[:90],
    "two columns": NOISE[:, :2],
    "noise": NOISE,
    "grey noise": NOISE[..., [0, 0, 0]],
}


def check(result, shape):
    assert result.labels.shape == shape and result.labels.dtype == np.int32
    assert np.array_equal(np.unique(result.labels), np.arange(1, result.count + 1))
    assert label(result.labels, connectivity=1).max() == result.count
    assert all(
        extra is None or extra.shape[:2] == shape for extra in (result.classes, result.edges, result.matte)
    )
    assert result.matte is None or np.isfinite(result.matte).all()


def test_the_catalogue_holds_the_survey_and_the_default():
    families = [method.family for method in METHODS.values()]
    counts = {family: families.count(family) for family in families}
    assert counts == {"default": 1, "pixel": 17, "area": 18, "edge": 12, "physics": 7}
    assert len({method.function for method in METHODS.values()}) == len(METHODS)


def test_the_manual_names_each_method_that_departs_from_the_survey():
    page = (Path(__file__).parents[3] / "docs/segmentation.md").read_text(encoding="utf-8")
    listed = page.partition("departs further, and why:")[2].split("`")[1::2]
    assert listed == [name for name, each in METHODS.items() if each.departure]


@every_method
def test_labels_are_valid_and_repeat_at_any_depth(name):
    result = segment(SCENE, name)
    check(result, (SIZE, SIZE))
    assert np.array_equal(segment(SCENE, name).labels, result.labels)
    assert matches(segment(Image(SCENE.pixels * np.uint16(257)), name).labels, result.labels, 0.99)
    check(segment(Image(srgb_to_lab(SCENE.pixels / np.float32(255)), Encoding.LAB), name), (SIZE, SIZE))
    assert (result.matte is not None) == METHODS[name].dichromatic


@every_method
@pytest.mark.filterwarnings("error")
def test_flat_images_are_one_region_and_odd_ones_are_valid(name):
    for colour in FLAT.values():
        result = segment(Image(np.full((21, 30, 3), colour, np.uint8)), name)
        check(result, (21, 30))
        assert result.count == 1, colour
    for pixels in ODD.values():
        check(segment(Image(pixels), name), pixels.shape[:2])


@every_method
@pytest.mark.filterwarnings("error")
def test_every_parameter_works_at_both_ends_of_its_range(name):
    small = Image(SCENE.pixels[::4, ::4])
    for parameter in METHODS[name].parameters.values():
        assert parameter.parse(parameter.default) == parameter.default
        for value in parameter.choices[1::4] or (parameter.low, parameter.high):
            check(segment(small, name, **{parameter.name: value}), (24, 24))


@every_method
def test_a_large_image_is_reduced_and_its_result_is_full_size(name):
    check(segment(Image(SCENE.pixels.repeat(2, axis=0).repeat(3, axis=1)), name, megapixels=0.01), (192, 288))


def test_borders_are_redrawn_to_the_pixel_after_reduction():
    rows, columns = np.mgrid[:700, :900]
    truth = (np.hypot(rows - 333, columns - 411) < 200).astype(int)
    labels = segment(image(paint(truth, WHITE, GREEN)), megapixels=0.02).labels
    assert np.array_equal(labels - 1, truth)


def test_min_area_absorbs_only_smaller_regions():
    scene = image(paint(disc(4, 20, 20) + disc(12, 60, 60), WHITE, RED))
    counts = [segment(scene, "seeded-growing", min_area=area).count for area in (0, 0.01, 0.1)]
    assert counts == [3, 2, 1]


def test_a_calibration_decides_the_colours():
    def blind(pixels):
        return np.full(pixels.shape, (50, 0, 0), np.float32)

    assert all(segment(SCENE, name, blind).count == 1 for name in ("learned-merge", "seeded-growing"))


@pytest.mark.parametrize("name", ["condensed-nearest-neighbour", "feature-flow", "colour-watershed"])
def test_classes_come_from_scribbles_or_from_another_image(name):
    colours = (RED, GREEN, BLUE, YELLOW)
    scene = image(paint(QUADRANTS, *colours))
    assert np.mean(segment(scene, name, seeds=scribble(QUADRANTS)).classes == QUADRANTS + 1) > 0.97
    turned = image(paint(3 - QUADRANTS, *colours))
    assert (
        np.mean(segment(turned, name, training=(scene, 2 * QUADRANTS + 2)).classes == 8 - 2 * QUADRANTS)
        > 0.97
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "color-watershed"}, "Did you mean colour-watershed"),
        ({"coarse": 1}, "It has coarseness"),
        ({"coarseness": "nan"}, "from 0 to 1"),
        ({"coarseness": 2}, "from 0 to 1"),
        ({"method": "pca-median-cut", "classes": 2.5}, "whole number"),
        ({"method": "pca-median-cut", "space": "cmyk"}, "one of rgb"),
        ({"seeds": QUADRANTS}, "does not use seeds"),
        ({"method": "feature-flow", "seeds": QUADRANTS[1:]}, "shape"),
        ({"method": "feature-flow", "seeds": 0 * QUADRANTS}, "Mark some pixels"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        segment(SCENE, **arguments)


def test_importing_compiles_nothing_and_a_method_loads_only_its_own_module():
    script = """
import sys, numpy as np, imaging, segmentation
assert len(segmentation.METHODS) == 55 and "numba" not in sys.modules
from numba.core import event
segmentation.segment(imaging.Image(np.zeros((8, 8, 3), np.uint8)), "chromaticity-threshold")
loaded = [name for name in sys.modules if name.startswith("segmentation.methods.") and name.count(".") == 3]
assert loaded == ["segmentation.methods.pixel.thresholds"]
from segmentation.blocks import graph, growing
assert not graph._merge.signatures and not growing._grow.signatures
with event.install_recorder("numba:compile") as compiled:
    [method.function for method in segmentation.METHODS.values()]
assert not compiled.buffer
"""
    subprocess.run([sys.executable, "-c", script], check=True)
