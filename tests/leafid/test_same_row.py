"""The same leaf gives the same row, however its picture was taken."""

from functools import cache

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import imaging
import leaflab
import simulators
from simulators import retakes

POSITIONS = ("area_px", "base_x", "base_y", "apex_x", "apex_y")
ON_PRINCIPAL_AXES = [f"thesis_{name}" for name in ("aspect", "rectangularity", "up_down", "left_right")]
LIMITS = {
    "petiole_length_mm": {"abs": 1},
    "apex_angle_deg": {"abs": 3},
    "base_angle_deg": {"abs": 3},
    "teeth": {"rel": 0.1},
    "hole_area_mm2": {"rel": 0.05, "abs": 0.15},  # five pixels
    "bite_area_mm2": {"rel": 0.2},
    "herbivory_percent": {"abs": 1},
    "herbivory_doubt": {"abs": 0.15},
    **{name: {"abs": 0.06} for name in ON_PRINCIPAL_AXES},
    **{name: {"abs": 1} for name in ("L", "a", "b", "L_sd", "a_sd", "b_sd")},
}
"""Any other number may move by 2 %."""


def row_of(image, dpi):
    options = leaflab.MeasureSettings(traits="all", locate=leaflab.LocateOptions(dpi=dpi))
    return max(
        (leaf.row for leaf in leaflab.measure_sheet(image, options).leaves), key=lambda row: row["area_px"]
    )


@cache
def scanned(species, damage):
    scene = simulators.leaf_sheet(species, count=1, seed=31, size_mm=(100, 100), holes=damage, bites=damage)
    image = simulators.BROADBAND_SCANNER.scan(scene, dpi=150, depth=8)
    return image, row_of(image, 150)


@settings(max_examples=20, phases=[Phase.generate])
@given(
    species=st.sampled_from(sorted(simulators.SPECIES)),
    damage=st.sampled_from([0, 1]),
    degrees=st.integers(0, 359),
    changes=st.sets(st.sampled_from(["mirrored", "on_larger_page", "doubled", "at_16_bits"]), max_size=2),
)
def test_no_trait_depends_on_how_the_scan_was_taken(species, damage, degrees, changes):
    image, expected = scanned(species, damage)
    image = retakes.turned(image, degrees)
    for change in sorted(changes):
        image = getattr(retakes, change)(image)
    row = row_of(image, image.scale.dpi)
    assert row.keys() == expected.keys()
    # The palmate leaf is as wide as it is long, so it has no principal axes to take ratios on.
    skipped = (*POSITIONS, *(ON_PRINCIPAL_AXES if species == "palmate" else ()))
    for name, value in expected.items():
        if isinstance(value, int | float) and name not in skipped:
            assert row[name] == pytest.approx(value, **LIMITS.get(name, {"rel": 0.02, "abs": 0.01})), name


@pytest.mark.parametrize(("file", "change"), [("l10nr068", "mirrored"), ("l10nr061", "at_16_bits")])
def test_a_rowan_keeps_its_teeth(data_dir, file, change):
    image = imaging.read_image(data_dir / "leaves" / "swedish" / "10_sorbus_aucuparia" / f"{file}.jpg")
    one, other = (row_of(each, 150)["teeth"] for each in (image, getattr(retakes, change)(image)))
    assert one > 100
    assert other == pytest.approx(one, rel=0.1)


@pytest.mark.parametrize("file", ["01_ulmus_carpinifolia/l1nr026", "03_salix_aurita/l3nr066"])
def test_an_uneven_base_stays_where_it_is(data_dir, file):
    image = imaging.read_image(data_dir / "leaves" / "swedish" / f"{file}.jpg")
    one, other = (row_of(each, 100) for each in (image, retakes.turned(image, 33)))
    assert other["blade_length_mm"] == pytest.approx(one["blade_length_mm"], rel=0.02)
    assert other["petiole_length_mm"] == pytest.approx(one["petiole_length_mm"], abs=2)


def test_a_willow_keeps_its_fine_teeth_at_twice_the_resolution(data_dir):
    image = imaging.read_image(data_dir / "leaves" / "swedish" / "07_salix_alba_sericea" / "l7nr031.jpg")
    assert row_of(retakes.doubled(image), 200)["teeth"] == pytest.approx(row_of(image, 100)["teeth"], rel=0.1)


def test_a_long_tapering_petiole_is_no_drip_tip(data_dir):
    image = imaging.read_image(data_dir / "leaves" / "swedish" / "02_acer" / "l2nr023.jpg")
    assert row_of(retakes.turned(image, 90), 100)["petiole_length_mm"] == pytest.approx(78, abs=2)
