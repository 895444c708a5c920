import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

import imaging
import leafid
import leaflab
import simulators
from imaging import Region
from leafid.curves import centroid
from leafid.outline import fill_holes
from leafid.traits.tissue import interior

Y, X = np.mgrid[-260:260, -260:260] + np.array([0.27, 0.41])[:, None, None]


def turned(degrees):
    position = (X + 1j * Y) * np.exp(-1j * np.radians(degrees))
    return position.real, position.imag


def traits_of(mask, mm_per_px=1.0):
    form = leafid.analyse_form(Region.from_mask(mask).mask)
    return leafid.size_traits(form, mm_per_px) | leafid.shape_traits(form, mm_per_px)


def largest(image):
    leaves = leaflab.measure_sheet(image, leaflab.MeasureSettings(traits="all")).leaves
    return max(leaves, key=lambda leaf: leaf.row["area_px"])


def measured(scene, dpi):
    return largest(simulators.BROADBAND_SCANNER.scan(scene, dpi=dpi))


def simulated(species, dpi=200, **options):
    scene = simulators.leaf_sheet(species, count=2, seed=11, size_mm=(210, 150), **options)
    labels = scene.labels(dpi)
    return [(traits_of(labels == number, 25.4 / dpi), truth) for number, truth in enumerate(scene.leaves, 1)]


@given(st.floats(0, 180), st.sampled_from([(150, 150), (200, 100), (220, 15)]))
def test_a_rectangle_has_its_sides_at_any_rotation(degrees, half_sides):
    along, across = turned(degrees)
    traits = traits_of((abs(along) < half_sides[0]) & (abs(across) < half_sides[1]))
    assert traits["perimeter_mm"] == pytest.approx(4 * sum(half_sides), rel=0.007)
    assert (traits["length_mm"] / 2, traits["width_mm"] / 2) == pytest.approx(half_sides, abs=1)
    assert (traits["petiole_length_mm"], traits["lobes"], traits["teeth"], traits["bites"]) == (0, 0, 0, 0)


@given(st.floats(0, 180), st.sampled_from([30, 100, 170, 200]))
def test_an_ellipse_has_its_axes_perimeter_and_angles_at_any_rotation(degrees, minor):
    along, across = turned(degrees)
    traits = traits_of(np.hypot(along / 200, across / minor) < 1)
    ramanujan = np.pi * (3 * (200 + minor) - np.sqrt((600 + minor) * (200 + 3 * minor)))
    assert traits["perimeter_mm"] == pytest.approx(ramanujan, rel=0.004)
    assert (traits["length_mm"], traits["width_mm"]) == pytest.approx((400, 2 * minor), abs=2)
    angle = 2 * np.degrees(np.arctan(minor * np.sqrt(0.75) / 100))
    assert (traits["apex_angle_deg"], traits["base_angle_deg"]) == pytest.approx((angle, angle), abs=1)
    assert traits["solidity"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("arc_degrees", [60, 150, 240])
def test_a_curved_blade_is_measured_along_its_curve(arc_degrees):
    along, across = turned(20)
    share = np.degrees(np.arctan2(across, along)) / (arc_degrees / 2)
    traits = traits_of(abs(np.hypot(along, across) - 220) < 14 * (1 - share**2))
    assert traits["length_mm"] == pytest.approx(220 * np.radians(arc_degrees), rel=0.025)
    assert traits["width_mm"] == pytest.approx(28, abs=2)
    assert traits["petiole_length_mm"] == 0


@pytest.mark.parametrize("name", simulators.SPECIES)
def test_simulated_leaves_have_their_true_traits(name):
    for traits, truth in simulated(name):
        assert traits["blade_area_mm2"] == pytest.approx(truth.blade_area_mm2, rel=0.005)
        assert traits["perimeter_mm"] == pytest.approx(truth.perimeter_mm, rel=0.025)
        # The round blade's midrib ends between two teeth, which stand out by 3 %. One is taken for the apex.
        tolerance = 0.03 if name == "round" else 0.02
        assert traits["blade_length_mm"] == pytest.approx(truth.length_mm, rel=tolerance)
        assert traits["width_mm"] == pytest.approx(truth.width_mm, rel=0.02)
        assert traits["petiole_length_mm"] == pytest.approx(truth.petiole_length_mm, abs=1)
        assert traits["teeth"] == pytest.approx(truth.teeth, abs=3)
        assert (traits["lobes"], traits["herbivory_percent"]) == (truth.lobes, 0)


@pytest.mark.parametrize("name", simulators.SPECIES)
def test_holes_and_bites_are_herbivory(name):
    for traits, truth in simulated(name, holes=2, bites=2):
        assert traits["holes"] == 2
        assert traits["herbivory_percent"] == pytest.approx(100 * truth.herbivory, abs=2)


def test_a_bitten_leaf_reads_alike_however_it_lies():
    mask = simulators.leaf_sheet("palmate", count=1, seed=3, size_mm=(110, 110), bites=2).labels(150) == 1
    upright, *others = (traits_of(each) for each in (mask, np.rot90(mask), mask[::-1]))
    assert upright["bites"] == 2
    for traits in others:
        assert traits["herbivory_percent"] == pytest.approx(upright["herbivory_percent"], abs=0.3)


def test_a_bite_at_the_base_of_a_plain_blade_counts():
    along, across = turned(30)
    intact = np.hypot(along / 220, across / 130) < 1
    bitten = intact & (np.hypot(along + 200, across) > 80)
    form = leafid.analyse_form(bitten, base=complex(259.59, 259.73) - 120 * np.exp(1j * np.radians(30)))
    eaten = 100 * (1 - bitten.sum() / intact.sum())
    assert leafid.shape_traits(form, None)["herbivory_percent"] == pytest.approx(eaten, abs=3)


def test_the_bay_at_a_vine_leafs_base_is_no_bite(data_dir):
    image = imaging.read_image(data_dir / "leaves" / "studies" / "grapevine" / "images" / "L0971A.jpg")
    leaves = leaflab.measure_sheet(image).leaves
    assert leaves
    assert all(leafid.shape_traits(leaf.form, None)["herbivory_percent"] < 3 for leaf in leaves)


def test_only_doubtful_herbivory_is_flagged():
    def flags(**damage):
        scene = simulators.leaf_sheet("palmate", count=1, seed=2, size_mm=(110, 110), **damage)
        return measured(scene, 100).row["flags"]

    assert flags() == ""
    assert flags(bites=6) in ("lobed_herbivory", "uncertain_herbivory")


def test_a_gap_between_overlapping_leaflets_is_no_hole():
    along, across = turned(25)
    mask = (abs(across) < 4) & (abs(along) < 200)
    for foot in (-120, -40, 40, 120):
        mask |= np.hypot((along - foot) / 43, (abs(across) - 100) / 100) < 1
    eaten = mask & (np.hypot(along - 40, across - 110) > 15)
    assert fill_holes(mask).sum() > 1.03 * mask.sum()
    assert (traits_of(mask)["holes"], traits_of(eaten)["holes"]) == (0, 1)
    assert traits_of(mask)["blade_length_mm"] < 420


def test_a_drip_tip_is_no_petiole():
    along, across = turned(40)
    blade = np.hypot(along / 150, across / 90) < 1
    stalk, tip = (
        (along > 0) & (along < 215) & (abs(across) < half_width) for half_width in (7, (215 - along) / 5)
    )
    assert traits_of(blade | stalk)["petiole_length_mm"] == pytest.approx(65, abs=4)
    assert traits_of(blade | tip)["petiole_length_mm"] == 0


@pytest.mark.parametrize("file", ["01_ulmus_carpinifolia/l1nr001", "03_salix_aurita/l3nr001"])
def test_a_real_blunt_tip_is_the_apex(data_dir, file):
    """These leaves were scanned with the apex at the top."""
    image = imaging.read_image(data_dir / "leaves" / "swedish" / f"{file}.jpg")
    row = largest(image).row
    assert row["apex_y"] < 0.1 * image.height < 0.7 * image.height < row["base_y"]


@pytest.mark.parametrize("name", ["obovate", "serrate", "lobed", "palmate"])
def test_veins_show_the_base_of_a_blade_without_a_petiole(name):
    scene = simulators.leaf_sheet(name, count=1, seed=8, size_mm=(110, 110), length_mm=65, petioles=False)
    leaf = measured(scene, 150)
    base, apex = leaf.form.midline.line[[0, -1]]
    assert abs(np.angle((apex - base) / np.exp(1j * np.radians(scene.leaves[0].rotation)))) < 0.1
    assert leaf.row["flags"] == ""


def test_a_plain_blade_whose_ends_weigh_alike_is_flagged():
    along, across = turned(10)
    mask = np.where(
        along > 0, np.hypot(along / 200, across / 90) < 1, abs(across) < 90 * (1 - (along / 215) ** 2)
    )
    form = leafid.analyse_form(mask, np.full((*mask.shape, 3), 90, np.uint8))
    assert form.flags == ("uncertain_base",)


def test_teeth_keep_their_perimeter_in_a_coarse_scan():
    scene = simulators.leaf_sheet("serrate", count=1, seed=21, size_mm=(110, 110))
    assert measured(scene, 100).row["perimeter_mm"] == pytest.approx(scene.leaves[0].perimeter_mm, rel=0.015)


@pytest.mark.parametrize(
    "species", ["swedish/02_acer", "swedish/10_sorbus_aucuparia", "flavia_grey/acer_palmatum"]
)
def test_real_lobed_leaves_are_mostly_intact(data_dir, species):
    rows = [
        largest(imaging.read_image(file)).row
        for file in sorted((data_dir / "leaves" / species).iterdir())[3::8]
    ]
    assert np.percentile([row["herbivory_percent"] for row in rows], 75) < 0.5


@pytest.mark.parametrize("species", ["ginkgo_biloba", "kalopanax_septemlobus", "acer_palmatum"])
def test_a_broad_real_blade_is_measured_along_its_midrib(data_dir, species):
    def is_right(form):
        sides = form.midline.straightened.imag
        is_central = abs(sides.max() + sides.min()) < 0.25 * np.ptp(sides)
        return form.petiole is None and is_central and form.midline.length < 1.3 * form.midline.width

    files = sorted((data_dir / "leaves" / "flavia_grey" / species).iterdir())[:8]
    assert sum(is_right(largest(imaging.read_image(file)).form) for file in files) >= 7


def test_fourier_descriptors_redraw_the_blade_and_ignore_its_pose():
    def descriptors(degrees, size):
        along, across = turned(degrees)
        egg = abs(across) < 0.4 * size * np.sqrt(np.clip(1 - (along / size) ** 2, 0, 1)) * (
            1 - 0.4 * along / size
        )
        # An egg with no veins could grow from either end.
        base = complex(259.59, 259.73) - size * np.exp(1j * np.radians(degrees))
        return leafid.elliptic_fourier(leafid.analyse_form(egg, base=base).midline)

    first = descriptors(0, 240)
    assert descriptors(200, 150) == pytest.approx(first, abs=0.006)
    apex_to_base = 2 * first[::2, 0].sum()
    assert apex_to_base == pytest.approx(1, abs=0.02)
    assert first[0, 3] > 0


@given(
    arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12))).filter(np.any), st.sampled_from([1, 7])
)
def test_any_mask_gives_finite_traits(mask, zoom):
    mask = Region.from_mask(np.kron(mask, np.ones((zoom, zoom), bool))).mask
    image = imaging.Image(np.full((*mask.shape, 3), 90, np.uint8))
    form = leafid.analyse_form(mask, image.pixels)
    assert np.isfinite([value for value in traits_of(mask).values() if value is not None]).all()
    assert form.midline is None or np.isfinite(leafid.elliptic_fourier(form.midline)).all()
    assert len(leafid.sample_tissue(image.pixels, form.blade_mask, imaging.lab_converter(image)).lab)


def test_without_a_scale_there_are_no_millimetres():
    traits = traits_of(np.hypot(X, Y) < 50, None)
    assert {name for name, value in traits.items() if value is None} == {
        name for name in traits if "_mm" in name
    }


@pytest.mark.parametrize("stride", [1, 2, 5, 9])
def test_colour_is_sampled_clear_of_the_edge_and_of_pinholes(stride):
    mask = Region.from_mask(np.hypot(X, Y) < 235).mask.copy()
    mask[::37, ::41] = False
    expected = ndimage.binary_erosion(mask, np.ones((11, 11)))
    assert np.array_equal(interior(mask, stride), expected[::stride, ::stride])


def test_a_diseased_rosette_leaf_has_its_base_at_the_narrow_end(data_dir):
    files = sorted((data_dir / "leaves" / "studies" / "arabidopsis" / "images").iterdir())
    forms = [leaf.form for file in files for leaf in leaflab.measure_sheet(file).leaves]
    assert len(forms) == 18
    for form in forms:
        assert centroid(form.midline.straightened).real > form.midline.length / 2


def test_the_withered_tip_of_a_cut_grass_is_no_petiole(data_dir):
    leaves = leaflab.measure_sheet(data_dir / "leaves" / "scenes" / "plantcv_leaf_scan.jpg").leaves
    assert [leaf.form.petiole for leaf in leaves[:6]] == [None] * 6
