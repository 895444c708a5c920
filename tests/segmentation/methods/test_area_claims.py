import cv2
import numpy as np
import pytest

from segmentation import METHODS, segment
from segmentation.blocks.picture import Picture
from tests.segmentation.methods.scenes import (
    BLACK,
    BLUE,
    COLUMNS,
    GREEN,
    GREY,
    HALVES,
    QUADRANTS,
    RED,
    ROWS,
    SIZE,
    THIRDS,
    WHITE,
    YELLOW,
    disc,
    image,
    matches,
    paint,
    scribble,
)

FOUR = image(paint(QUADRANTS, RED, GREEN, BLUE, YELLOW), noise=4)
RAMP = np.dstack([60 + 1.4 * ROWS] * 3)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("boundary-relaxation", "spread", 10),
        ("uniform-block-clustering", "uniformity", 0.95),
        ("regression-quadtree", "least_slope", 0.3),
        ("regression-quadtree", "most_slope", 1.35),
        ("kolmogorov-smirnov-growing", "statistic", 5),
        ("kolmogorov-smirnov-growing", "difference", 12 / 2.55),
        ("histogram-fisher-merge", "fisher", 4),
    ],
)
def test_defaults_are_the_values_that_the_survey_gives(name, parameter, value):
    assert METHODS[name].parameters[parameter].default == pytest.approx(value, rel=0.01)


def test_quadtree_split_keeps_a_block_whole_that_merging_does_not():
    colours = np.zeros((4, 4, 3))
    colours[0, 0, 0] = 8 * 2.55  # the block's variance is 3.75, and its quarter's 12
    settings = {"space": "rgb", "deviation": 5**0.5, "tile": 1}
    assert segment(image(colours, 0), "quadtree-split", **settings).count == 1
    assert segment(image(colours, 0), "quadtree-merge", **settings).count == 7


def test_quadtrees_use_the_largest_uniform_blocks():
    colours = np.full((64, 64, 3), 200.0)
    colours[:16, :16] = RED
    assert [segment(image(colours), name).count for name in ("quadtree-split", "quadtree-merge")] == [7, 7]


def test_boundary_relaxation_moves_a_border_to_the_middle_of_a_blur():
    colours = cv2.GaussianBlur(paint(HALVES, (60, 60, 60), (140, 140, 140)), (0, 0), 3)
    assert matches(segment(image(colours, 0.5), "boundary-relaxation", sweeps=8).labels, HALVES, 0.99)


def test_uniform_block_clustering_joins_distant_areas_into_the_given_number_of_classes():
    result = segment(image(paint(THIRDS, RED, GREEN, (190, 60, 40))), "uniform-block-clustering", classes=2)
    assert matches(result.classes, THIRDS % 2, 1) and result.count == 3


def test_regression_quadtree_tells_like_hues_apart_by_slope():
    wave = 30 * np.sin(ROWS / 2)
    fluid, tissue = (np.dstack([180 + wave, 90 + slope * wave, 80 + slope * wave]) for slope in (0.8, 0.1))
    mask = segment(
        image(np.where(HALVES[..., None], tissue, fluid), 0.5), "regression-quadtree", tile=3
    ).classes
    assert np.mean(mask == 1 - HALVES) > 0.98


def test_feature_flow_follows_hue_through_shading():
    scene = image(paint(HALVES, RED, GREEN) * (1 - 0.007 * ROWS)[..., None])
    assert np.mean(segment(scene, "feature-flow", seeds=scribble(HALVES)).classes == HALVES + 1) > 0.99


def test_kolmogorov_smirnov_growing_links_noise_that_no_threshold_would():
    scene = image(paint(HALVES, (80, 80, 80), (170, 170, 170)), noise=12)
    assert matches(segment(scene, "kolmogorov-smirnov-growing", statistic=7, min_area=0).labels, HALVES, 0.85)
    assert not matches(
        segment(scene, "kolmogorov-smirnov-growing", statistic=0, min_area=0).labels, HALVES, 0.5
    )


def test_colour_watershed_floods_to_the_edge_wherever_the_markers_are():
    seeds = np.zeros_like(ROWS)
    seeds[2, 2], seeds[48, 22] = 1, 2
    scene = image(paint(disc(30), RED, GREEN))
    assert np.mean(segment(scene, "colour-watershed", seeds=seeds).classes == disc(30) + 1) > 0.99
    assert matches(segment(FOUR, "colour-watershed").labels, QUADRANTS)


def test_hexagonal_linking_does_not_chain_along_a_ramp():
    labels = segment(image(RAMP, 0.5), "hexagonal-linking").labels
    assert labels[0, 48] != labels[-1, 48] and labels.max() < 30
    assert matches(segment(FOUR, "hexagonal-linking", min_area=0.01).labels, QUADRANTS, 0.93)


def test_recursive_spanning_tree_removes_false_contours():
    scene = image(RAMP + paint(HALVES, (40, 0, 0), (0, 40, 0)), 0.8)
    assert matches(segment(scene, "recursive-spanning-tree").labels, HALVES)
    assert segment(scene, "recursive-spanning-tree", false_contour=0).count > 4


def test_hierarchical_components_keeps_a_thin_line_while_merging_noise():
    line = (COLUMNS == 40).astype(int)
    labels = segment(image(paint(line, GREY, WHITE), noise=5), "hierarchical-components").labels
    assert matches(labels, np.sign(COLUMNS - 40) + 1) and np.mean((labels == labels[48, 40]) == line) > 0.998


def test_hierarchical_components_links_pixels_diagonally():
    picture = Picture.of(image(paint((ROWS == COLUMNS).astype(int), GREY, WHITE), noise=0))
    assert len(np.unique(METHODS["hierarchical-components"].function(picture).regions)) == 2


def test_force_field_growing_turns_and_stretches_to_fit_a_rectangle():
    truth, seeds = np.zeros((SIZE, SIZE), np.uint8), np.zeros_like(ROWS)
    cv2.fillConvexPoly(truth, cv2.boxPoints(((50, 46), (64, 26), 25)).astype(np.int32), 1)
    seeds[43, 42] = 1
    result = segment(image(paint(truth, WHITE, RED)), "force-field-growing", seeds=seeds)
    assert np.sum(result.classes & truth) / np.sum(result.classes | truth) > 0.85
    assert result.polygons[0].shape == (4, 2)


def test_histogram_fisher_merge_mends_what_splitting_broke():
    mottling = 80 * cv2.GaussianBlur(np.random.default_rng(0).normal(size=ROWS.shape), (0, 0), 3)
    scene = image(paint(disc(30), (70, 70, 70), (180, 180, 180)) + mottling[..., None])
    assert matches(segment(scene, "histogram-fisher-merge").labels, disc(30))
    assert segment(scene, "histogram-fisher-merge", fisher=0).count > 2


def test_scale_space_mrf_cleans_noisy_labels():
    scene = image(paint(HALVES, (100, 0, 0), (150, 0, 0)), noise=np.array([13, 0, 0]))
    smooth, rough = (segment(scene, "scale-space-mrf", smoothness=weight, min_area=0) for weight in (3, 0))
    assert matches(smooth.labels, HALVES, 0.98) and smooth.count < rough.count / 5


def test_texture_gmrf_separates_textures_with_the_same_colours():
    grain = 60 * cv2.blur(np.random.default_rng(0).normal(size=ROWS.shape), (7, 1))
    scene = image(128 + np.dstack([np.where(HALVES, grain, grain.T)] * 3))
    assert matches(segment(scene, "texture-gmrf", tile=8, penalty=0.15).labels, HALVES)
    assert not matches(segment(scene, "variance-split-merge").labels, HALVES, 0.7)


def test_chromatic_achromatic_split_divides_greys_by_intensity_and_colours_by_hue():
    colours = paint(QUADRANTS, BLACK, (200, 200, 200), (220, 60, 30), (30, 220, 60))
    colours[48:] *= (1 - 0.006 * (ROWS[48:] - 48))[..., None]
    assert matches(segment(image(colours), "chromatic-achromatic-split").labels, QUADRANTS)


def test_seeded_growing_stops_where_a_ramp_leaves_the_average_and_scales_with_contrast():
    assert 1 < segment(image(RAMP, 0), "seeded-growing").count < 6
    faint = image(paint(HALVES, (110, 110, 110), (135, 135, 135)))
    assert matches(segment(faint, "seeded-growing").labels, HALVES)


def test_variance_split_merge_joins_blocks_across_the_quadtree():
    result = segment(image(paint(disc(30), RED, GREEN)), "variance-split-merge", tile=1)
    assert result.count == 2 and matches(result.labels, disc(30), 0.99)
