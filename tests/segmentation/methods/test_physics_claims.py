import numpy as np
import pytest

from segmentation import segment
from tests.segmentation.methods.scenes import (
    GREY,
    HALVES,
    ROWS,
    THIRDS,
    WHITE,
    disc,
    edge_rows,
    image,
    lit,
    matches,
    paint,
    spot,
)

PLASTICS = ((0.45, 0.08, 0.05), (0.06, 0.35, 0.1))
SHADING = 1 - 0.007 * ROWS
GLOSS = 0.5 * (spot(30, 24) + spot(60, 72))
# The first border is a shadow's, and the second a change of material.
SHADOW_THEN_MATERIAL = lit(THIRDS // 2, PLASTICS, np.where(THIRDS == 0, 0.3, 1))


@pytest.mark.parametrize("name", ["dichromatic-growing", "hue-saturation-reflection", "chromaticity-lines"])
def test_dichromatic_methods_see_through_shading_and_remove_highlights(name):
    glossy, matte = lit(HALVES, PLASTICS, SHADING, GLOSS), lit(HALVES, PLASTICS, SHADING)
    result = segment(glossy, name)
    assert result.count == 2 and matches(result.labels, HALVES, 0.99)
    assert np.abs(glossy.pixels.astype(int) - matte.pixels).max() > 100
    assert np.abs(result.matte * 255 - matte.pixels).max() < 12


def test_dichromatic_growing_keeps_a_spot_that_is_not_white_light():
    assert segment(lit(disc(8), (PLASTICS[0], (0.5, 0.5, 0.1))), "dichromatic-growing").count == 2


def test_hue_saturation_reflection_parts_materials_of_one_hue_that_chromaticity_lines_joins():
    scene = lit(HALVES, ((0.5, 0.05, 0.05), (0.5, 0.25, 0.25)), SHADING)
    assert matches(segment(scene, "hue-saturation-reflection").labels, HALVES)
    assert segment(scene, "chromaticity-lines").count == 1


@pytest.mark.parametrize("name", ["spectral-crosspoint", "double-opponent-edges"])
def test_a_change_of_material_is_an_edge_and_a_shadow_is_not(name):
    edges = segment(SHADOW_THEN_MATERIAL, name).edges
    assert edge_rows(edges, 64) == 1 and not edges[:, :56].any()


def test_double_opponent_edges_allow_for_a_tinted_shadow():
    scene = lit(HALVES, ((0.5, 0.4, 0.3), (0.06, 0.06, 0.06)))
    assert not segment(scene, "double-opponent-edges").edges.any()
    assert segment(scene, "double-opponent-edges", pull=0.05).edges.any()


def test_spectral_bands_show_a_crossing_that_rgb_hides():
    def to_bands(pixels):
        return np.where(
            pixels[..., :1] > 150, np.float32([0.6, 0.2, 0.6, 0.6]), np.float32([0.2, 0.4, 0.2, 0.2])
        )

    greys = image(paint(HALVES, GREY, WHITE))
    for name in ("spectral-crosspoint", "normalised-colour-splitting"):
        assert [segment(greys, name, to_bands=bands).count for bands in (None, to_bands)] == [1, 2]


def test_normalised_colour_splitting_finds_edges_in_a_band_that_rgb_lacks():
    def to_bands(pixels):
        return np.where(
            pixels[..., :1] > 128, np.float32([0.3, 0.3, 0.3, 0.8]), np.float32([0.3, 0.3, 0.3, 0.1])
        )

    scene = image(paint(disc(25), GREY, (129, 128, 128)), noise=0)
    assert matches(segment(scene, "normalised-colour-splitting", to_bands=to_bands).labels, disc(25), 0.99)


def test_edge_classification_merge_keeps_a_leaf_on_white_paper():
    assert segment(lit(disc(25), ((0.9, 0.9, 0.9), PLASTICS[1])), "edge-classification-merge").count == 2


@pytest.mark.parametrize("name", ["normalised-colour-splitting", "edge-classification-merge"])
def test_regions_run_through_a_shadow_and_a_highlight(name):
    scene = lit(THIRDS // 2, PLASTICS, np.where(THIRDS == 0, 0.3, 1), 0.85 * disc(7))
    result = segment(scene, name)
    assert result.count == 2 and matches(result.labels, THIRDS // 2, 0.98)
