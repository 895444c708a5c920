"""Scores on the real leaves that the recipe leaves out. `python -m training.ends.scores [FILE.onnx...]`."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import leafid
from imaging import Region, read_image
from leafid.traits.ends import NETWORK_FILE
from leaflab.workflows.locate import locate_leaves
from training.common import markdown_table
from training.ends.real import GRAPEVINE, UNSEEN_SWEDISH, UNSEEN_VINES, leaf_under, tracings, vine_of
from training.real_leaves import LEAVES

_TOLERANCE = 0.05
_TURNS = range(0, 360, 37)

Cases = Iterator[tuple[str, bool, bool]]
"""For each measurement: the name of its test, whether it passed, and whether the row was flagged."""


def score_table(*networks: Path) -> str:
    """A column for each ONNX file."""
    columns = [_tally([*_vines(network), *_swedish(network), *_coffee(network)]) for network in networks]
    header = ["", *(f"`{network.name}`" for network in networks)]
    return markdown_table(header, [[name, *(column[name] for column in columns)] for name in columns[0]])


def _vines(network: Path) -> Cases:
    as_taken, turned = (
        f"Grapevine: blade length within 5 % of the traced midvein, {how}"
        for how in ("as photographed", "at ten rotations")
    )
    for photo, traced in tracings().items():
        if vine_of(photo) not in UNSEEN_VINES:
            continue
        image = read_image(GRAPEVINE / "images" / photo)
        leaves = locate_leaves(image).leaves
        for tracing in traced:
            leaf = leaf_under(leaves, tracing.base, tracing.apex)
            for degrees in _TURNS:
                form = leaf and leafid.analyse_form(*_turned(leaf, image.pixels, degrees), network=network)
                is_right = bool(
                    form and form.midline and abs(form.midline.length / tracing.length - 1) <= _TOLERANCE
                )
                for name in (turned,) if degrees else (as_taken, turned):
                    yield name, is_right, bool(form and "uncertain_length" in form.flags)


def _swedish(network: Path) -> Cases:
    """These leaves were scanned with the apex at the top."""
    for file in sorted(file for name in UNSEEN_SWEDISH for file in (LEAVES / "swedish" / name).iterdir()):
        mask, pixels = _largest_leaf(file)
        whole = leafid.analyse_form(mask, pixels, network=network)
        yield "Swedish: base and apex the right way round", _is_upright(whole), bool(whole.flags)
        if whole.petiole and whole.midline:
            cut = leafid.analyse_form(whole.blade_mask, pixels, network=network)
            is_steady = bool(cut.midline and abs(cut.midline.length / whole.midline.length - 1) <= _TOLERANCE)
            yield "Swedish, petiole cut off: the right way round", _is_upright(cut), bool(cut.flags)
            is_flagged = "uncertain_length" in whole.flags + cut.flags
            yield "Swedish, petiole cut off: blade length stays within 5 %", is_steady, is_flagged


def _coffee(network: Path) -> Cases:
    """These diseased leaves were photographed with the apex on the left. The fit has none of their kind."""
    for file in sorted((LEAVES / "studies" / "coffee" / "images").iterdir())[1::4]:
        form = leafid.analyse_form(*_largest_leaf(file), network=network)
        is_right = bool(form.midline and form.midline.line[0].real > form.midline.line[-1].real)
        yield "Coffee: base and apex the right way round", is_right, bool(form.flags)


def _largest_leaf(file: Path) -> tuple[NDArray[np.bool_], NDArray]:
    image = read_image(file)
    leaf = max(locate_leaves(image).leaves, key=lambda leaf: leaf.area_px)
    return leaf.mask, image.pixels[leaf.box]


def _is_upright(form: leafid.Form) -> bool:
    return bool(form.midline and form.midline.line[0].imag > form.midline.line[-1].imag)


def _turned(leaf: Region, image: NDArray, degrees: float) -> tuple[NDArray[np.bool_], NDArray]:
    height, width = leaf.mask.shape
    side = int(np.hypot(height, width)) + 2
    matrix = cv2.getRotationMatrix2D((width // 2, height // 2), degrees, 1)
    matrix[:, 2] += (side // 2 - width // 2, side // 2 - height // 2)
    coverage, pixels = (
        cv2.warpAffine(each, matrix, (side, side)) for each in (leaf.mask * np.uint8(255), image[leaf.box])
    )
    return coverage > 127, pixels


def _tally(results: Iterable[tuple[str, bool, bool]]) -> dict[str, str]:
    groups = defaultdict(list)
    for name, *outcome in results:
        groups[name].append(outcome)
    cells = {}
    for name, outcomes in groups.items():
        passed, flagged = np.array(outcomes).T
        cells[name] = (
            f"{100 * passed.mean():.1f} % of {len(passed)}. "
            f"Flagged: {flagged[~passed].sum()} of {(~passed).sum()} wrong, {flagged[passed].sum()} right"
        )
    return cells


if __name__ == "__main__":
    files = [Path(name) for name in sys.argv[1:]] or [NETWORK_FILE]
    print(score_table(*files))
