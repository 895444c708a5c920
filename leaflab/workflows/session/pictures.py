"""Pictures that show the operator a page and its chips."""

from collections.abc import Sequence

import cv2
import numpy as np

from calibration.chips import PageChip
from imaging import Image, encode_preview, lab_converter, lab_to_srgb, shrink, to_uint8

_SIDE_PX = 1100
_BLACK, _WHITE, _RED = (0, 0, 0), (255, 255, 255), (220, 30, 30)


def page_preview(image: Image) -> bytes:
    pixels = shrink(image.pixels, _SIDE_PX)
    if image.icc_profile:  # linear values would look nearly black
        pixels = lab_to_srgb(lab_converter(image)(pixels))
    return encode_preview(to_uint8(pixels), _SIDE_PX, quality=90)


def mark_chips(preview: bytes, chips: Sequence[PageChip], next_chip: PageChip | None) -> bytes:
    """Circle the next chip.

    If there is none, outline all the chips, and cross out those that are unusable.
    """
    picture = cv2.imdecode(np.frombuffer(preview, np.uint8), cv2.IMREAD_COLOR_RGB)
    for chip in [next_chip] if next_chip else chips:
        corners = np.rint(np.multiply(chip.corners, picture.shape[1::-1])).astype(np.int32)
        if next_chip:
            centre, radius = cv2.minEnclosingCircle(corners)
            for colour, thickness in ((_WHITE, 12), (_BLACK, 6)):
                cv2.circle(
                    picture, np.rint(centre).astype(int), round(radius + 12), colour, thickness, cv2.LINE_AA
                )
        elif chip.problem:
            cv2.polylines(picture, [corners[[0, 2]], corners[[1, 3]]], False, _RED, 3, cv2.LINE_AA)
        else:
            for colour, thickness in ((_WHITE, 3), (_BLACK, 1)):
                cv2.polylines(picture, [corners], True, colour, thickness, cv2.LINE_AA)
    return encode_preview(picture, _SIDE_PX)
