import cv2
import numpy as np
import pytest

from segmentation import METHODS, segment
from segmentation.blocks.labels import boundaries, interior
from segmentation.evaluation.edges import figure_of_merit
from segmentation.methods.edge.gradients import _extend_ends
from segmentation.methods.edge.step_fit import _long_chains
from tests.segmentation.methods.scenes import (
    BLACK,
    BLUE,
    COLUMNS,
    GREEN,
    GREY,
    HALVES,
    RED,
    ROWS,
    SIZE,
    THIRDS,
    WHITE,
    disc,
    edge_rows,
    image,
    matches,
    paint,
    scribble,
)

EDGE_MAKERS = sorted(
    {name for name, method in METHODS.items() if method.family == "edge"}
    - {"contour-tracking", "rectangle-colour-test"}
)
# The first border changes only the light, and the second the colour.
SHADOW_THEN_COLOUR = image(paint(THIRDS, (100, 30, 25), (200, 60, 50), (40, 170, 60)))
EQUAL_INTENSITY = image(paint(HALVES, (180, 70, 110), (70, 180, 110)))


@pytest.mark.parametrize("name", EDGE_MAKERS)
def test_an_outline_is_found_in_place_and_closed_into_a_region(name):
    result = segment(image(paint(disc(30), (240, 120, 40), (20, 60, 140))), name)
    assert figure_of_merit(result.edges, boundaries(disc(30))) > 0.8
    assert matches(result.labels, disc(30), 0.98)


def test_contour_tracking_fits_one_line_to_each_side_of_a_shaded_block():
    corners = np.array([[20, 15], [80, 25], [70, 80], [15, 65]])
    truth = cv2.fillConvexPoly(np.zeros((SIZE, SIZE), np.uint8), corners, 1)
    result = segment(image(paint(truth, GREY, RED) * (1 - 0.3 * HALVES)[..., None], 0.5), "contour-tracking")
    (polygon,) = result.polygons
    assert matches(result.labels, truth, 0.99) and len(polygon) <= 5
    assert np.linalg.norm(corners[:, None] - polygon, axis=2).min(axis=1).max() < 4


def test_contour_tracking_follows_diagonal_contacts_and_ignores_lone_pixels():
    truth = np.zeros((SIZE, SIZE), int)
    truth[10:30, 10:30] = truth[30:50, 30:50] = truth[72, 72] = 1
    truth[60:90, 10:40] = 1
    truth[70:80, 20:30] = 2
    result = segment(image(paint(truth, GREY, RED, BLUE), 0), "contour-tracking")
    extents = [(*corners.min(axis=0), *corners.max(axis=0)) for corners in result.polygons]
    assert np.allclose(extents, [(10, 10, 49, 49), (10, 60, 39, 89), (20, 70, 29, 79)], atol=1)


def test_fuzzy_edges_can_drop_a_penumbra():
    colours = paint(THIRDS, BLACK, WHITE, BLACK)
    colours[:, 48:] = cv2.GaussianBlur(colours, (0, 0), 5)[:, 48:]
    every, sharp = (segment(image(colours), "fuzzy-edges", clusters=2, sharpness=x).edges for x in (0, 0.5))
    assert edge_rows(every, 64) == edge_rows(sharp, 32) == 1 and not sharp[:, 48:].any()


def test_step_fit_edges_link_long_edges_and_drop_short_ones():
    edges = segment(
        image(paint(np.maximum(HALVES, disc(3, 20, 20)), GREEN, RED)), "step-fit-edges", least_length=40
    ).edges
    assert edge_rows(edges, 48) == 1 and not edges[:, :40].any()


@pytest.mark.parametrize(
    ("normal", "colour_step", "is_linked"),
    [
        (1, (20, 2, 0), True),
        (-1, (-20, 0, 0), True),
        (1, (0, 20, 0), False),
        (1, (-20, 0, 0), False),
        (1j, (20, 0, 0), False),
    ],
)
def test_step_fit_edges_link_only_steps_that_agree_in_direction_and_colour(normal, colour_step, is_linked):
    normals, steps = np.array([[1 + 0j], [normal]]), np.float32([[(20, 0, 0)], [colour_step]])
    assert _long_chains(np.ones((2, 1), bool), normals, steps, 45, 30, least_length=2).any() == is_linked


@pytest.mark.parametrize("degrees", range(0, 180, 25))
def test_step_fit_edges_place_a_step_at_any_angle(degrees):
    angle = np.radians(degrees)
    truth = ((COLUMNS - 47.3) * np.cos(angle) + (ROWS - 47.3) * np.sin(angle) > 0).astype(int)
    edges = segment(image(paint(truth, GREY, WHITE)), "step-fit-edges").edges
    assert edges.sum() >= 90 and not (edges & interior(truth))[5:-5, 5:-5].any()


def test_vector_median_edges_ignore_shadows_and_specks():
    colours = SHADOW_THEN_COLOUR.pixels.astype(float)
    colours[np.random.default_rng(0).random(ROWS.shape) < 0.08] = BLUE
    edges = segment(image(colours, 0), "vector-median-edges").edges
    assert edge_rows(edges, 64) > 0.95 and edges[4:-4, 4:56].sum() == 0


def test_contour_complement_unites_edges_that_each_show_in_one_channel():
    scene = image(paint(THIRDS, (60, 60, 60), (140, 140, 140), (195, 115, 142)))
    assert matches(segment(scene, "contour-complement").labels, THIRDS, 0.99)


def test_contour_complement_extends_each_end_of_an_edge_towards_the_strongest_gradient():
    edges, strength = np.zeros((5, 9), bool), np.zeros((5, 9))
    edges[2, 2:7] = strength[1, 1] = strength[2, 7] = True
    strength[1, 3] = 9  # stronger, but alongside the edge
    assert np.argwhere(_extend_ends(edges, strength) & ~edges).tolist() == [[1, 1], [2, 7]]


def test_tensor_gradient_edges_see_channels_that_cancel_and_follow_a_fading_edge():
    assert edge_rows(segment(EQUAL_INTENSITY, "tensor-gradient-edges").edges, 48) == 1
    fading = np.dstack([100 + HALVES * (60 - 0.3 * ROWS)] * 3)
    assert edge_rows(segment(image(fading), "tensor-gradient-edges").edges, 48) == 1
    assert not segment(image(fading[70:]), "tensor-gradient-edges").edges.any()


def test_rectangle_colour_test_needs_both_the_shape_and_the_colour():
    truth = 3 * ((abs(ROWS - 72) < 12) & (abs(COLUMNS - 24) < 16)) + 2 * disc(15, 72, 72)
    truth[10:34, 10:86] = 1
    scene = image(paint(truth, (20, 60, 20), (190, 190, 180), (190, 190, 180), (240, 150, 90)))
    result = segment(scene, "rectangle-colour-test", seeds=scribble(truth) * (truth == 1), fullness=0.9)
    assert np.mean(result.classes == (truth == 1)) > 0.995 and len(result.polygons) == 1


def test_offset_gaussian_edges_see_colour_and_not_intensity():
    assert edge_rows(segment(EQUAL_INTENSITY, "offset-gaussian-edges").edges, 48) == 1
    assert not segment(image(paint(HALVES, BLACK, WHITE)), "offset-gaussian-edges").edges.any()


def test_directional_derivative_edges_are_one_pixel_wide_on_a_blur():
    colours = cv2.GaussianBlur(EQUAL_INTENSITY.pixels.astype(float), (0, 0), 2.5)
    edges = segment(image(colours, 0), "directional-derivative-edges").edges
    assert np.array_equal(edges, boundaries(HALVES))


def test_line_process_mrf_tears_at_a_step_of_its_contrast_and_not_at_noise():
    scene = image(paint(THIRDS, (60, 0, 0), (85, 0, 0), (155, 0, 0)), noise=5)
    edges = segment(scene, "line-process-mrf", space="rgb", contrast=18).edges
    assert edge_rows(edges, 64) == 1 and not edges[:, :60].any()


def test_hue_line_process_heals_a_shadow_edge():
    scene = image(paint(THIRDS, (100, 30, 25), (200, 60, 50), (30, 120, 40)))
    edges = segment(scene, "hue-line-process").edges
    assert edge_rows(edges, 64) == 1 and not edges[:, :56].any()


def test_coupled_line_process_favours_a_step_that_all_channels_share():
    scene = image(paint(THIRDS, (60, 60, 60), (96, 96, 96), (132, 96, 96)))
    coupled, alone = (
        segment(scene, "coupled-line-process", coupling=value, continuity=0).edges for value in (0.45, 0)
    )
    assert edge_rows(coupled, 32) > 2 * max(edge_rows(coupled, 64), edge_rows(alone, 32))
