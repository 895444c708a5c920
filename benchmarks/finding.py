"""Finding leaves: counts and areas on real scenes, and on simulated and drawn sheets."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.common import DATA, print_table
from imaging import read_image, srgb_to_linear
from leaflab.workflows.locate import LocateOptions, locate_leaves
from simulators import CAMERA, LED_SCANNER, leaf_sheet
from simulators.drawn_sheets import BACKDROPS, FINISHES, KINDS, drawn_sheet
from simulators.pieces import PIECE_SHAPES, sheet_of_pieces
from tests.leaf_truth import (
    SCENES,
    area_errors,
    leaves_on_field_sheet,
    reference_areas_mm2,
    true_areas,
    true_counts,
)
from training.finder.scores import score_labs

LEAVES = DATA / "leaves"
METHODS = {
    "leaflab": LocateOptions(),
    **{name: LocateOptions(method=name) for name in ("threshold", "thesis")},
}
# The finder was developed on seeds below this.
FRESH_SEED = 600
# How many simulated sheets are scanned at each of these resolutions.
SCANS = {(100,): 16, (150, 300): 4, (600,): 2}


def _lit(pixels: NDArray, gain: object) -> NDArray[np.uint8]:
    return np.clip(pixels * np.asarray(gain, np.float32), 0, 255).astype(np.uint8)


ALTERATIONS: dict[str, Callable[[NDArray], NDArray]] = {
    "shrunk to 70 %": lambda pixels: cv2.resize(pixels, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA),
    "enlarged by half": lambda pixels: cv2.resize(
        pixels, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC
    ),
    "turned": lambda pixels: np.rot90(pixels).copy(),
    "JPEG quality 40": lambda pixels: cv2.imdecode(
        cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 40])[1], cv2.IMREAD_COLOR_RGB
    ),
    "warm cast": lambda pixels: _lit(pixels, (1, 0.9, 0.75)),
    "cool cast": lambda pixels: _lit(pixels, (0.8, 0.92, 1)),
    "lit from one side": lambda pixels: _lit(pixels, np.linspace(0.55, 1, pixels.shape[1])[:, None]),
    "linear, with no tag": lambda pixels: np.uint16(65535 * srgb_to_linear(pixels / np.float32(255))),
    "grey": lambda pixels: cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB),
}


def _summary(errors: Sequence[NDArray[np.float64]]) -> list[object]:
    every = np.concatenate(errors)
    return [len(every), f"{every.mean():+.2f}", f"{np.abs(every).max():.2f}"]


def counts() -> Iterator[list[object]]:
    truth = true_counts()
    images = {name: read_image(SCENES / name) for name in truth}
    for label, alter in {"as they are": lambda pixels: pixels, **ALTERATIONS}.items():
        right = Counter[str]()
        for name, image in images.items():
            altered = replace(image, pixels=alter(image.pixels))
            for method, options in METHODS.items():
                right[method] += len(locate_leaves(altered, options=options).leaves) == truth[name]
        yield [label, *(f"{right[method]} of {len(truth)}" for method in METHODS)]


def real_areas() -> Iterator[list[object]]:
    drawn = LocateOptions(dpi=300, all_objects=True)
    cases = [(f"ImageJ's areas, {name}", "imagej_measurement", options) for name, options in METHODS.items()]
    for label, kind, options in [*cases, ("Drawn shapes", "drawn_size", drawn)]:
        errors = [
            area_errors(locate_leaves(read_image(SCENES / name), options=options), areas)
            for name, areas in reference_areas_mm2(kind).items()
        ]
        yield [label, *_summary(errors)]


def simulated_scans() -> Iterator[list[object]]:
    """Every other sheet is holed, bitten and spotted."""
    for backing, (resolutions, sheets) in product(BACKDROPS, SCANS.items()):
        errors = []
        for dpi, number in product(resolutions, range(sheets)):
            seed, damage = FRESH_SEED + dpi + number, 3 * (number % 2)
            scene = leaf_sheet(
                count=8, seed=seed, kind="any", backing=backing, holes=damage, bites=damage, lesions=damage
            )
            scan = LED_SCANNER.scan(scene, dpi=dpi, depth=8)
            errors.append(area_errors(locate_leaves(scan), true_areas(scene)))
        yield [f"On {backing}, {' and '.join(map(str, resolutions))} dpi", *_summary(errors)]


def drawn_sheets() -> Iterator[list[object]]:
    for kind in KINDS:
        row: list[object] = [kind]
        for finish in range(len(FINISHES)):
            errors, right = [], 0
            for number, backdrop in enumerate(2 * list(BACKDROPS)):
                image, areas = drawn_sheet(kind, backdrop, FRESH_SEED + number * len(FINISHES) + finish)
                found = sorted(leaf.area_px for leaf in locate_leaves(image).leaves)
                if len(found) == len(areas):
                    right += 1
                    errors += list(100 * np.abs(found / np.sort(areas) - 1))
            row.append(f"{right}; {np.median(errors):.1f}, {max(errors):.1f}" if right else "0")
        yield row


def field_photos() -> Iterator[list[object]]:
    for tilt in (0, 15, 30):
        errors = []
        for number, table in enumerate(("white", "grey", "black", "blue")):
            scene = leaves_on_field_sheet(FRESH_SEED + number).on(table, 20)
            photo = CAMERA.photo(scene, tilt=tilt, turn=80 * number, unevenness=0.3)
            errors.append(area_errors(locate_leaves(photo), true_areas(scene)))
        yield [f"Field sheet at {tilt}°, 2 Mpx", *_summary(errors)]


def single_leaves() -> Iterator[list[object]]:
    for name in ("swedish", "flavia_grey", "flavia_colour"):
        found = [locate_leaves(read_image(path)).leaves for path in sorted((LEAVES / name).glob("*/*.jpg"))]
        single = [leaves[0] for leaves in found if len(leaves) == 1]
        flags = Counter(flag for leaf in single for flag in leaf.flags)
        yield [
            name,
            f"{len(single)} of {len(found)}",
            ", ".join(f"{flag} {count}" for flag, count in flags.most_common()),
        ]


def cut_pieces() -> Iterator[list[object]]:
    """Pieces of real leaves, pasted on white. The finder was fitted to about a quarter of these scans."""
    scans = [
        read_image(path).pixels
        for name in ("swedish", "flavia_colour")
        for path in sorted((LEAVES / name).glob("*/*.jpg"))[1::13]
    ]
    for shape in PIECE_SHAPES:
        rng, laid, measured, silent = np.random.default_rng(FRESH_SEED), 0, 0, 0
        for number, scan in enumerate(scans):
            count, side = ((1, 110), (6, 60))[number % 2]
            if sheet := sheet_of_pieces(scan, shape, count, side, rng):
                located = locate_leaves(sheet)
                laid, measured = laid + count, measured + min(count, len(located.leaves))
                silent += 0 if located.flags else max(0, count - len(located.leaves))
        yield [shape, laid, measured, silent]


def main() -> None:
    area_header = ["Input", "Leaves", "Mean error, %", "Worst, %"]
    print_table("Other labs' pictures", ["Measure", "Result"], score_labs().items())
    print_table("Scenes with the right count", ["Scenes", *METHODS], counts())
    print_table("Areas in real files", area_header, real_areas())
    print_table("Areas in simulations", area_header, [*simulated_scans(), *field_photos()])
    print_table(
        "Of 8 drawn sheets, those with the right count; their median and worst area error, %",
        ["Sheet", *FINISHES],
        drawn_sheets(),
    )
    print_table("Cut pieces", ["Shape", "Laid", "Measured", "Lost with no flag"], cut_pieces())
    print_table("Exactly one leaf", ["Set", "Images", "Their flags"], single_leaves())


if __name__ == "__main__":
    main()
