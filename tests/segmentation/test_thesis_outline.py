import cv2
import numpy as np

from imaging import Image, paint_labels
from segmentation import thesis_leaves
from segmentation.thesis import fill_small_holes, fill_thin_gaps, outline


def test_the_thesis_fills_thin_gaps_and_small_holes_and_keeps_teeth():
    mask = np.zeros((120, 120), bool)
    mask[10:110, 10:110] = True
    mask[10:14, 20:24] = mask[40:80, 40:80] = False  # a notch between teeth, and a large hole
    expected = mask.copy()
    mask[95, 20:60] = mask[20:26, 80:86] = False
    assert fill_thin_gaps(mask)[95, 20:60].all()
    assert not fill_thin_gaps(mask)[20:26, 80:86].any()
    assert (fill_small_holes(fill_thin_gaps(mask)) == expected).all()


def test_the_outline_is_one_closed_thin_line_on_the_outermost_pixels():
    disc = cv2.circle(np.zeros((80, 80), np.uint8), (40, 40), 25, 1, cv2.FILLED)
    line = outline(disc > 0)
    assert not (line & ~(disc > 0)).any()
    assert not (line & (cv2.erode(disc, np.ones((3, 3), np.uint8)) > 0)).any()
    assert not (line[1:, 1:] & line[:-1, 1:] & line[1:, :-1] & line[:-1, :-1]).any()
    assert cv2.connectedComponents((~line).view(np.uint8), connectivity=4)[0] == 3


def test_leaves_keep_their_drawn_pixels_and_dust_and_the_scanner_edge_are_dropped():
    drawn = np.zeros((400, 600), np.uint8)
    cv2.ellipse(drawn, (400, 200), (150, 90), 30, 0, 360, 1, cv2.FILLED)
    cv2.ellipse(drawn, (100, 200), (15, 8), 70, 0, 360, 2, cv2.FILLED)
    pixels = np.where(drawn[..., None] > 0, (60, 120, 45), 245).astype(np.uint8)
    pixels[:5] = pixels[350:353, 50:53] = 20
    assert (paint_labels(thesis_leaves(Image(pixels)), 400, 600) == drawn).all()


def test_a_blank_image_has_no_leaves():
    for level in (0, 255):
        assert thesis_leaves(Image(np.full((20, 30, 3), level, np.uint8))) == []
