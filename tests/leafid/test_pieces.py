import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import imaging
import leafid
import leaflab
from imaging import Region

Y, X = np.mgrid[-300:300, -300:300] + np.array([0.27, 0.41])[:, None, None]
MM_PER_PX = 0.2


def blade(along, across, half_length=210, half_width=90):
    """84 mm long."""
    return np.hypot(along / half_length, across / half_width) < 1


def traits_and_flags(mask):
    form = leafid.analyse_form(Region.from_mask(mask).mask)
    return leafid.size_traits(form, MM_PER_PX) | leafid.shape_traits(form, MM_PER_PX), form.flags


@settings(max_examples=15)
@given(st.integers(0, 179), st.integers(-120, 120), st.sampled_from([3, 15, 45]), st.sampled_from([0, 0.5]))
def test_a_leaf_is_measured_across_a_hidden_strip(degrees, middle, gap, slant):
    place = (X + 1j * Y) * np.exp(1j * np.radians(degrees))
    mask = blade(place.real, place.imag) & (abs(place.real - middle + slant * place.imag) > gap / 2)
    traits, flags = traits_and_flags(mask)
    assert flags == ("gap_bridged",)
    assert (traits["length_mm"], traits["width_mm"]) == pytest.approx((84, 36), rel=0.015)
    assert traits["area_px"] == mask.sum()
    assert (traits["holes"], traits["lobes"], traits["teeth"]) == (0, 0, 0)


def test_a_petiole_that_does_not_quite_join_is_still_the_petiole():
    mask = blade(X + 60, Y) | ((X > 158) & (X < 270) & (abs(Y) < 4))
    traits, flags = traits_and_flags(mask)
    assert flags == ("gap_bridged",)
    assert (traits["blade_length_mm"], traits["petiole_length_mm"]) == pytest.approx((84, 24), abs=1)


@pytest.mark.parametrize(
    "mask",
    [
        pytest.param(
            (blade(X + 100, Y - 100) | blade(X + 100, Y + 100)) & (X > -100), id="halves side by side"
        ),
        pytest.param((blade(X - 70, Y) & (X > 70)) | (blade(X + 70, Y) & (X < -70)), id="halves far apart"),
        pytest.param((blade(X, Y) & (X > 0)) | (blade(X + 225, Y) & (X > -225)), id="a half turned round"),
        pytest.param(blade(X, Y - 100) | blade(X, Y + 100), id="two leaves"),
        pytest.param((abs(X) < 250) & (abs(abs(Y) - 17) < 15), id="two lengths of grass"),
    ],
)
def test_pieces_that_do_not_lie_as_they_grew_have_only_an_area(mask):
    traits, flags = traits_and_flags(mask)
    assert flags == ("in_pieces",)
    assert {name for name, value in traits.items() if value is not None} == {"area_px", "area_mm2"}
    assert list(traits) == list(traits_and_flags(blade(X, Y))[0])


@settings(max_examples=12)
@given(st.integers(0, 179), st.sampled_from([100, 112]))
def test_halves_side_by_side_are_not_bridged_however_they_lie(degrees, apart):
    place = (X + 1j * Y) * np.exp(1j * np.radians(degrees))
    mask = blade(place.real + 100, abs(place.imag) - apart) & (place.real > -100)
    assert leafid.analyse_form(mask).flags == ("in_pieces",)


def test_a_crumb_beside_a_leaf_changes_no_length():
    traits, flags = traits_and_flags(blade(X, Y) | (np.hypot(X - 250, Y - 100) < 4))
    assert (flags, traits["length_mm"]) == ((), pytest.approx(84, abs=0.3))


def test_a_leaf_in_pieces_goes_through_the_tables_and_the_report(tmp_path):
    mask = (blade(X + 100, Y - 100) | blade(X + 100, Y + 100)) & (X > -100)
    imaging.write_image(
        tmp_path / "leaf.png", imaging.Image(np.where(mask[..., None], (60, 110, 40), 245).astype(np.uint8))
    )
    (tmp_path / "masks").mkdir()
    imaging.write_labels(tmp_path / "masks" / "leaf.png", mask.astype(np.uint16))
    result = leaflab.measure(
        tmp_path / "leaf.png", tmp_path / "out", masks=tmp_path / "masks", dpi=127, traits="all"
    )
    assert (result.leaves, result.flags["in_pieces"]) == (1, 1)
    assert len((result.folder / "fourier.csv").read_text().splitlines()) == 1
    assert "in_pieces" in result.report.read_text()
