"""The least that measures dark objects: read grey, threshold, label, and write a mask. Prints their areas.

Usage: opencv_measure.py OUTPUT_FOLDER IMAGE...
"""

import json
import sys
from pathlib import Path

import cv2

SMALLEST_OBJECT_PX = 20_000


def measure(path: Path, out: Path) -> list[int]:
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    _, dark = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    _, _, statistics, _ = cv2.connectedComponentsWithStats(dark)
    cv2.imwrite(str(out / f"{path.stem}.png"), dark)
    return [area for area in statistics[1:, cv2.CC_STAT_AREA].tolist() if area >= SMALLEST_OBJECT_PX]


if __name__ == "__main__":
    folder, *images = map(Path, sys.argv[1:])
    for image in images:
        print(json.dumps(measure(image, folder)))
