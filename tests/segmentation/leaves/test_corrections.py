import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from imaging import InputError, Region
from segmentation.leaves.overrides import corrections

LABELS = np.zeros((60, 100), np.uint16)
LABELS[10:50, 10:50], LABELS[10:50, 60:90] = 1, 2
points = st.lists(st.tuples(st.floats(-20, 120), st.floats(-20, 80)), min_size=1, max_size=4)


@given(points)
def test_a_split_keeps_every_pixel_and_a_join_reverses_it(line):
    try:
        parted = corrections.split_leaf(LABELS, [(-5, 30), *line])
    except InputError:
        assume(False)
    (source,) = np.unique(LABELS[parted != LABELS])
    assert np.array_equal(corrections.join_leaves(parted, [source, *np.unique(parted[parted > 2])]), LABELS)


@pytest.mark.parametrize(
    ("line", "cause"), [([(0, 0), (99, 0)], "crosses no leaf"), ([(30, 0), (30, 30)], "does not split")]
)
def test_a_line_that_parts_nothing_is_refused(line, cause):
    with pytest.raises(InputError, match=cause):
        corrections.split_leaf(LABELS, line)


def test_painting_adds_to_a_leaf_or_starts_one():
    assert corrections.paint_leaf(LABELS, [(55, 5)], 3, leaf=2)[5, 55] == 2
    dab = corrections.paint_leaf(LABELS, [(55, 5)], 4) == 3
    assert dab.sum() == pytest.approx(np.pi * 4**2, rel=0.15)
    with pytest.raises(InputError, match="no leaf 7"):
        corrections.paint_leaf(LABELS, [(55, 5)], 3, leaf=7)


def test_a_leaf_lives_on_in_its_larger_piece():
    parted = corrections.paint_leaf(corrections.split_leaf(LABELS, [(0, 20), (55, 20)]), [(55, 5)], 2)
    regions = [Region.from_mask(parted == parted[y, x]) for x, y in ((30, 12), (30, 40), (70, 30), (55, 5))]
    assert corrections.match_leaves(LABELS, regions, LABELS.shape) == [None, 1, 2, None]
