import numpy as np
import pytest

from imaging import Image, InputError, paint_labels
from segmentation import leaves_in_labels, leaves_in_segments

BLANK = Image(np.zeros((60, 80, 3), np.uint8))


def test_a_mask_is_taken_as_it_is():
    labels = np.zeros((60, 80), np.uint16)
    labels[30:40, 0:10] = labels[5:9, 60:70] = 1
    labels[30:45, 10:30] = 2
    found = leaves_in_labels(BLANK, labels)
    assert (paint_labels(found.leaves, 60, 80) == labels).all()
    assert [leaf.flags for leaf in found.leaves] == [("cut_by_frame",), ()]
    assert len(leaves_in_labels(BLANK, (labels == 1).astype(np.uint16)).leaves) == 1
    assert len(leaves_in_labels(BLANK, (labels == 1) * np.uint16(255)).leaves) == 2
    assert leaves_in_labels(BLANK, 0 * labels).leaves == ()


def test_a_mask_of_another_size_is_refused():
    with pytest.raises(InputError, match="30 × 20 pixels, but the image is 80 × 60"):
        leaves_in_labels(BLANK, np.zeros((20, 30), np.uint16))


def test_segments_redraw_a_leaf_or_report_it_lost(page):
    page.leaf((200, 500), 0)
    page.leaf((600, 500), 0)
    segments = np.ones(page.pixels.shape[:2], np.int32)
    segments[470:530, 150:200], segments[470:530, 200:250] = 2, 3
    found = leaves_in_segments(page.find(), segments)
    assert [leaf.area_px for leaf in found.leaves] == [60 * 100]
    assert "did not outline" in found.set_aside[-1][1]
