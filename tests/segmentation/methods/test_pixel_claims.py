import numpy as np

from segmentation import segment
from segmentation.blocks.labels import majority
from tests.segmentation.methods.scenes import (
    BLACK,
    BLUE,
    COLUMNS,
    GREEN,
    HALVES,
    QUADRANTS,
    RED,
    ROWS,
    THIRDS,
    WHITE,
    YELLOW,
    disc,
    image,
    matches,
    paint,
)

FOUR = image(paint(QUADRANTS, RED, GREEN, BLUE, YELLOW), noise=4)
SHADING = (1 - 0.006 * ROWS)[..., None]


def test_chromaticity_threshold_finds_green_in_any_light():
    result = segment(image(paint(disc(30), (170, 150, 140), GREEN) * SHADING), "chromaticity-threshold")
    assert np.array_equal(result.classes, disc(30))


def test_saturation_intensity_threshold_keeps_a_shadowed_road():
    verge = THIRDS != 1
    shadow = np.where(abs(ROWS - 48) < 10, 0.6, 1)[..., None]
    scene = image(paint(verge.astype(int), (190, 185, 180), (40, 110, 20)) * shadow)
    assert np.array_equal(segment(scene, "saturation-intensity-threshold").classes, verge)


def test_recursive_histogram_finds_peaks_that_show_only_within_a_region():
    """Over the whole image, a ramp fills the valley between the two greys."""
    truth = np.where(ROWS < 8, 3, np.where(ROWS < 72, 0, 1 + HALVES))
    levels = np.select([truth == 0, truth == 1, truth == 2], [80 + COLUMNS, 110, 140], 250)
    levels[64:72] = 0
    labels = segment(image(np.dstack([levels] * 3)), "recursive-histogram").labels
    assert matches(labels[72:], HALVES[72:]) and matches(labels[8:64], 0 * HALVES[8:64])


def test_decorrelated_histogram_parts_colours_that_overlap_in_every_channel():
    scene = image(paint(HALVES, (130, 120, 110), (110, 120, 130)) + (ROWS - 48)[..., None])
    assert matches(segment(scene, "decorrelated-histogram").labels, HALVES)
    assert not matches(segment(scene, "decorrelated-histogram", space="rgb").labels, HALVES)


def test_opponent_histogram_ignores_intensity_and_leaves_borders_unassigned():
    scene = image(paint(disc(30), RED, GREEN) + 30 * (ROWS // 12 % 2)[..., None])
    classes = segment(scene, "opponent-histogram").classes
    is_clear = disc(25) == disc(35)
    assert matches(classes[is_clear], disc(30)[is_clear], 0.99) and np.mean(classes[~is_clear] == 0) > 0.2


def test_opponent_histogram_fill_assigns_what_the_mountains_left():
    plain, filled = (
        segment(FOUR, name).classes for name in ("opponent-histogram", "opponent-histogram-fill")
    )
    assert np.mean(filled == 0) < np.mean(plain == 0) / 2
    assert np.mean(filled[plain > 0] == plain[plain > 0]) > 0.99


def test_munsell_histogram_tells_colours_apart_by_hue_value_or_chroma_alone():
    scene = image(paint(QUADRANTS, (170, 100, 100), (80, 130, 100), (240, 165, 165), (215, 55, 75)))
    assert matches(segment(scene, "munsell-histogram").classes, QUADRANTS)


def test_principal_axis_histogram_parts_parallel_slanted_clusters_and_rejoins_near_ones():
    ramp = (ROWS - 48)[..., None] * np.array([1.2, 0.4, -0.5])
    scene = image(paint(HALVES, (130, 130, 130), (130, 155, 130)) + ramp, noise=0.5)
    assert matches(segment(scene, "principal-axis-histogram").classes, HALVES)
    assert segment(scene, "principal-axis-histogram", difference=40).count == 1


def test_condensed_nearest_neighbour_edits_away_wrong_marks():
    marks = QUADRANTS + 1
    is_wrong = np.random.default_rng(0).random(marks.shape) < 0.15
    result = segment(
        FOUR, "condensed-nearest-neighbour", seeds=np.where(is_wrong, marks % 4 + 1, marks), min_area=0
    )
    assert np.mean(result.classes == marks) > 0.97


def test_pca_median_cut_makes_classes_of_equal_size():
    ramp = image(np.dstack([2 * COLUMNS + 20, 220 - COLUMNS, 100 + 0 * ROWS]), noise=0)
    assert matches(segment(ramp, "pca-median-cut", classes=4).classes, COLUMNS // 24, 0.9)


def test_vector_median_tree_ignores_shading_and_stops_by_itself():
    scene = image(paint(QUADRANTS, RED, GREEN, BLUE, YELLOW) * SHADING, noise=0)
    classes = segment(scene, "vector-median-tree").classes
    assert np.mean(majority(classes, QUADRANTS)[classes] == QUADRANTS) > 0.99 and classes.max() < 12
    assert segment(image(paint(0 * HALVES, RED) * SHADING, noise=0), "vector-median-tree").count == 1


def test_mixture_line_clustering_gives_a_mixture_to_one_of_its_inks():
    """Half-covered paper between red and blue is nearest the grey ink, yet lies on their line."""
    truth = np.where(ROWS < 30, 2, HALVES)
    colours = paint(truth, (200, 110, 90), (60, 130, 200), (135, 150, 135))
    colours[50:56, 20:26] = (165, 115, 130)
    colours[5:25, 10:30] = BLACK
    classes = segment(image(colours, noise=0.5), "mixture-line-clustering").classes
    assert classes[52, 22] == classes[80, 10]
    assert len({classes[80, 10], classes[80, 80], classes[15, 80], classes[15, 20]}) == 4


def test_cylindrical_clustering_parts_clusters_by_lightness_chroma_and_hue():
    scene = image(paint(QUADRANTS, BLACK, WHITE, RED, GREEN), noise=5)
    assert matches(segment(scene, "cylindrical-clustering").classes, QUADRANTS)


def test_hue_backprojection_groups_adjacent_hues_only_where_they_mingle():
    orange, amber = (200, 85, 60), (200, 130, 60)
    apart, mingled = (image(paint(truth, orange, amber)) for truth in (HALVES, (ROWS + COLUMNS) % 2))
    assert matches(segment(apart, "hue-backprojection").classes, HALVES)
    assert segment(mingled, "hue-backprojection", min_area=0).count == 1


def test_scale_space_fuzzy_finds_the_number_of_classes():
    three = image(paint(THIRDS, RED, GREEN, BLUE), noise=6)
    assert [len(np.unique(segment(scene, "scale-space-fuzzy").classes)) for scene in (three, FOUR)] == [3, 4]


def test_iterative_fuzzy_finds_more_classes_than_one_round_has_and_joins_duplicates():
    truth = THIRDS + 3 * (ROWS >= 48)
    six = image(paint(truth, RED, GREEN, BLUE, YELLOW, WHITE, BLACK))
    assert matches(segment(six, "iterative-fuzzy", cutoff=0.9).classes, truth)
    assert matches(segment(image(paint(HALVES, RED, GREEN)), "iterative-fuzzy").classes, HALVES)


def test_pyramid_fuzzy_averages_noise_away_but_follows_borders():
    scene = image(paint(disc(30), (90, 90, 90), (160, 160, 160)), noise=35)
    deep, flat = (
        segment(scene, "pyramid-fuzzy", clusters=2, depth=depth, cutoff=0.7, min_area=0) for depth in (3, 1)
    )
    assert matches(deep.classes, disc(30), 0.9) and deep.count < flat.count / 3
