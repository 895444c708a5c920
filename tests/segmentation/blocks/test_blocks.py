"""The blocks against slow, plain versions and against other libraries."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.color import xyz2luv
from skimage.measure import label

from imaging import D50_WHITE, Image, adaptation_matrix, illuminant_white, lab_to_xyz, xyz_to_lab
from segmentation.blocks import spaces
from segmentation.blocks.clustering import fuzzy_centres, memberships
from segmentation.blocks.graph import RegionGraph, contrast_cost, ward_cost
from segmentation.blocks.growing import fill
from segmentation.blocks.histograms import PeakFinder
from segmentation.blocks.labels import basins, components, overlaps
from segmentation.blocks.picture import Picture

class_maps = arrays(np.int32, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 3))


def same_partition(first, second):
    return len(overlaps(first, second)[0]) == len(np.unique(first)) == len(np.unique(second))


@given(class_maps)
def test_components_agree_with_scikit_image(classes):
    assert same_partition(components(classes), label(classes + 1, connectivity=1))


@given(class_maps)
def test_filling_keeps_the_seeds_and_leaves_no_gap(classes):
    filled = fill(classes, np.random.default_rng(0).random((*classes.shape, 3)))
    assert filled.all() and np.array_equal(filled[classes > 0], classes[classes > 0])


def test_there_is_one_basin_for_each_minimum():
    rows, columns = np.mgrid[:40, :60]
    assert basins(np.float32(np.cos(rows * np.pi / 10) + np.cos(columns * np.pi / 10))).max() == 6


@pytest.mark.parametrize("cost", [ward_cost, contrast_cost])
@pytest.mark.parametrize("seed", range(3))
def test_merging_equals_rebuilding_the_graph_after_every_step(cost, seed):
    random = np.random.default_rng(seed)
    colours, strengths = random.random((2, 9, 11, 3), np.float32)
    start = labels = components(random.integers(0, 6, (9, 11)))
    settings = np.array([np.inf])
    while len(np.unique(labels)) > 5:
        graph = RegionGraph.of(labels, colours, strengths)
        prices = [
            cost(*graph.regions[pair], border, settings)
            for pair, border in zip(graph.pairs, graph.borders, strict=True)
        ]
        kept, gone = graph.pairs[np.argmin(prices)]
        labels = np.where(labels == gone, kept, labels)
    assert same_partition(
        RegionGraph.of(start, colours, strengths).merged(cost, np.inf, settings, fewest=5), labels
    )


def test_a_peak_of_hue_wraps_round_the_circle():
    random = np.random.default_rng(0)
    hues = np.concatenate([random.normal(0, 3, 3000), random.normal(40, 3, 1000)]) % 100
    peaks = sorted(PeakFinder().peaks(hues, circular=True), key=lambda peak: -peak.share)
    assert [round(peak.share, 2) for peak in peaks] == [0.75, 0.25]
    assert peaks[0].contains(hues).tolist() == [True] * 3000 + [False] * 1000


def test_fuzzy_centres_find_clusters_and_a_centre_belongs_wholly_to_itself():
    truth = np.float32([[10, 10], [50, 80], [90, 20]])
    points = truth.repeat(500, axis=0) + np.random.default_rng(0).normal(0, 3, (1500, 2)).astype(np.float32)
    centres = fuzzy_centres(points, 3)
    assert np.allclose(centres[centres[:, 0].argsort()], truth, atol=0.6)
    assert np.allclose(memberships(truth, truth), np.eye(3), atol=1e-6)


@pytest.mark.parametrize("name", [*spaces.FROM_RGB, *spaces.FROM_LAB])
def test_black_and_white_are_about_100_apart_and_grey_has_no_chroma(name):
    black, white = Picture.of(Image(np.uint8([[[0] * 3, [255] * 3]]))).space(name)[0]
    expected = {"chromaticity": 0, "rgb": 173.2, "xyz": 161.6}.get(name, 100)
    assert np.linalg.norm(white - black) == pytest.approx(expected, abs=0.2)


def test_hsi_follows_the_survey():
    intensity, saturation, hue = spaces.polar(spaces.FROM_RGB["hsi"](np.float32([[[20, 80, 20]]])))
    assert np.allclose([intensity, saturation, hue], [[[40]], [[50]], [[100 / 3]]], atol=1e-3)


def test_luv_agrees_with_scikit_image():
    lab = np.float32([[[50, 40, -30], [80, -20, 60]]])
    assert np.allclose(spaces.FROM_LAB["luv"](lab), xyz2luv(lab_to_xyz(lab), "D50"), atol=0.1)


def test_munsell_is_near_the_renotation_on_hues_that_it_was_not_made_from():
    with warnings.catch_warnings(action="ignore"):
        from colour import xyY_to_XYZ
        from colour.notation.datasets.munsell import MUNSELL_COLOURS_REAL

    families = ["R", "YR", "Y", "GY", "G", "BG", "B", "PB", "P", "RP"]
    chips = [
        (10 * families.index(hue[2:]) + 10, value, chroma, *xyy)
        for (hue, value, chroma), xyy in MUNSELL_COLOURS_REAL
        if hue.startswith("10") and 3 <= value <= 8 and chroma <= 10
    ]
    hue, value, chroma, *xyy = np.array(chips).T
    xyz = (
        xyY_to_XYZ(np.transpose(xyy) * (1, 1, 0.00975))
        @ adaptation_matrix(illuminant_white("C"), D50_WHITE).T
    )
    found = spaces.polar(spaces.FROM_LAB["munsell"](xyz_to_lab(xyz).astype(np.float32)))
    assert np.abs(found[0] / 10 - value).mean() < 0.15
    assert np.abs(found[1] / spaces.MUNSELL_CHROMA_UNIT - chroma).mean() < 0.4
    assert np.abs(spaces.hue_difference(found[2], hue)).mean() < 1
