import cv2
import numpy as np
import pytest

from imaging import Image
from segmentation import read_ruler

FINE = 20  # pixels a millimetre
# The millimetres between ticks, and the length of every nth tick.
SCALES = {
    "mm": (1, {1: 2.5, 5: 3.7, 10: 5}),
    "half mm": (0.5, {1: 1.5, 2: 2.5, 10: 3.7, 20: 5}),
    "cm": (10, {1: 3, 5: 4.5, 10: 6}),
    "eighths": (25.4 / 8, {1: 3, 2: 4, 4: 5, 8: 6.5}),
    "sixteenths": (25.4 / 16, {1: 2, 2: 3, 4: 4, 8: 5, 16: 6.5}),
    "equal halves": (25.4 / 16, {1: 2, 2: 3, 4: 4, 8: 6, 16: 6}),
    "thirty-seconds": (25.4 / 32, {1: 1.5, 2: 2.3, 4: 3.2, 8: 4.2, 16: 5.2, 32: 6.5}),
}


def photo_of_a_ruler(scales, px_per_mm, degrees, *, is_dark=False, seed=0):
    body = np.full((28 * FINE, 160 * FINE), 225, np.uint8)
    for name, edge in zip(scales, (body, body[::-1]), strict=False):
        spacing, lengths = SCALES[name]
        for tick in range(int(150 / spacing)):
            left, length = (
                round((4 + tick * spacing) * FINE),
                max(mm for nth, mm in lengths.items() if tick % nth == 0),
            )
            edge[: round(length * FINE), left : left + 4] = 30
            if tick % max(lengths) == 0:
                foot = 10 * FINE if edge is body else 21 * FINE
                cv2.putText(body, str(tick // max(lengths)), (left - FINE, foot), 0, 2.6, 30, 6)
    body = cv2.GaussianBlur(255 - body if is_dark else body, (0, 0), 0.5 * FINE / px_per_mm)
    size = round(190 * px_per_mm)
    pose = cv2.getRotationMatrix2D((80 * FINE, 14 * FINE), degrees, px_per_mm / FINE)
    pose[:, 2] += size / 2 - np.array([80, 14]) * FINE
    grey = cv2.warpAffine(body, pose, (size, size), borderValue=190)
    grey = grey * np.linspace(0.7, 1, size) + np.random.default_rng(seed).normal(0, 3, grey.shape)
    return Image(np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3))


def scales_read(image, unit):
    return [1 / stretch.mm_per_px for stretch in read_ruler(image, unit)]


@pytest.mark.parametrize(
    ("scales", "unit", "px_per_mm", "degrees", "is_dark"),
    [
        (["mm"], "mm", 3.1, 0, False),
        (["mm"], "mm", 5.7, 33, True),
        (["mm"], "mm", 13, 91, False),
        (["half mm"], "mm", 4, 170, False),
        (["half mm"], "mm", 8, 60, False),
        (["sixteenths", "mm"], "mm", 4.4, 5, False),
        (["sixteenths", "mm"], "inch", 4.4, 5, False),
        (["eighths"], "inch", 3, 120, True),
        (["equal halves"], "inch", 5, 0, False),
        (["thirty-seconds"], "inch", 6, 45, False),
    ],
)
def test_a_ruler_is_read_at_any_size_and_angle(scales, unit, px_per_mm, degrees, is_dark):
    read = scales_read(photo_of_a_ruler(scales, px_per_mm, degrees, is_dark=is_dark), unit)
    assert read
    assert read == pytest.approx([px_per_mm] * len(read), rel=0.005)


@pytest.mark.parametrize(("scales", "unit"), [(["mm"], "inch"), (["sixteenths"], "mm"), (["cm"], "mm")])
def test_other_ticks_are_not_taken_for_the_unit_asked_for(scales, unit):
    assert scales_read(photo_of_a_ruler(scales, 4, 10), unit) == []


def test_graph_paper_and_a_barcode_are_no_rulers():
    pixels = np.full((700, 700, 3), 240, np.uint8)
    pixels[::6] = pixels[:, ::6] = 150
    pixels[::60] = pixels[:, ::60] = 60
    pixels[500:600, 100:600] = np.random.default_rng(0).choice([20, 240], 250).repeat(2)[:, None]
    assert scales_read(Image(pixels), "mm") == scales_read(Image(pixels), "inch") == []
