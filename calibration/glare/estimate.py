"""Estimating glare from a scan of white shapes on black: the same paper reads darker in the small shapes."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.optimize import lsq_linear

from calibration.glare.model import Glare, blur
from imaging import Encoding, Image, InputError, lab_converter, lab_to_xyz, to_unit

SIGMAS_MM = (2.5, 5.0, 10.0, 20.0)
_CELL_MM = 0.5
_EDGE_MM = 1.5
"""Closer than this to the ink, lens blur would be mistaken for glare."""
_SHEET_MM = (60, 500)
_GAMMAS = np.arange(1.0, 2.81, 0.1)
_MAX_MISFIT_RATIO = 0.93
_SPECK_POINTS = 20
_MAX_MISFIT = 0.02
_ADVICE = "Print the sheet from `leaflab glare-sheet` and scan all of it."


@dataclass(frozen=True)
class _Fit:
    glare: Glare
    misfit: float
    """The typical error in the paper's values, as a fraction."""


def estimate_glare(image: Image) -> Glare:
    """Estimate a scanner's glare from its scan of the glare sheet, or of a similar page."""
    if image.encoding is Encoding.LAB or image.origin.is_photo:
        raise InputError(f"Glare is estimated from a scanner's RGB file. {_ADVICE}")
    if image.scale is None:
        raise InputError("The glare scan has no resolution. Give its dpi.", options=["dpi"])
    size_mm = np.array([image.width, image.height]) * image.scale.mm_per_px
    if size_mm.min() < _SHEET_MM[0] or size_mm.max() > _SHEET_MM[1]:
        raise InputError(f"At {image.scale.dpi:.0f} dpi the glare scan is {size_mm.round()} mm. {_ADVICE}")
    size = np.round(size_mm / _CELL_MM).astype(int)
    cells = to_unit(cv2.resize(image.pixels, size, interpolation=cv2.INTER_AREA)).clip(0, 1)
    grey = cells.mean(axis=2)
    shapes = _white_shapes(grey)
    if np.mean(cells[shapes > 0].max(axis=1) > 0.998) > 0.05:
        raise InputError(
            "The paper is clipped to pure white in the glare scan, which hides the glare. Turn off automatic "
            "exposure and contrast, or print the sheet on slightly grey paper, and scan it again."
        )

    # Only grey surrounds reveal the gamma. Without them every gamma fits, and the file's own is kept.
    stated = _fit(grey, shapes, _stated_gamma(image))
    best = min((_fit(grey, shapes, float(gamma)) for gamma in _GAMMAS), key=lambda fit: fit.misfit)
    chosen = best if best.misfit < _MAX_MISFIT_RATIO * stated.misfit else stated
    if chosen.misfit > _MAX_MISFIT:
        raise InputError(f"The white of the glare scan is too uneven to be one sheet of paper. {_ADVICE}")
    return chosen.glare


def _white_shapes(grey: NDArray[np.float32]) -> NDArray[np.int32]:
    """Label the white shapes inside the printed area, without their edges."""
    darkest, lightest = np.percentile(grey, (5, 95))
    level = (grey - darkest) / max(lightest - darkest, 1e-6)
    ink = cv2.morphologyEx((level < 0.2).astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(_EDGE_MM / _CELL_MM) + 1,) * 2)
    white = cv2.erode((level > 0.72).astype(np.uint8), disc)
    # Shapes are enclosed by ink. The margin is left out, since the lid may be another white.
    _, labels, stats, _ = cv2.connectedComponentsWithStats(white)
    is_shape = stats[:, cv2.CC_STAT_WIDTH] * stats[:, cv2.CC_STAT_HEIGHT] < grey.size / 6
    is_shape[np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = False
    paper = is_shape[labels]
    if darkest > 0.45 * lightest or ink.mean() < 0.25 or is_shape.sum() < 8 or paper.mean() < 0.02:
        raise InputError(f"The glare scan does not show white shapes of several sizes on black. {_ADVICE}")
    return labels * paper


def _stated_gamma(image: Image) -> float:
    """Return the gamma of the file's profile, or of sRGB, between a middle grey and a light one."""
    greys = np.array([0.4, 0.85], dtype=np.float32)
    luminance = lab_to_xyz(lab_converter(image)(np.repeat(greys[:, None], 3, axis=1)))[:, 1]
    gamma = np.log(luminance[1] / luminance[0]) / np.log(greys[1] / greys[0])
    return float(np.clip(gamma, _GAMMAS[0], _GAMMAS[-1]))


def _fit(grey: NDArray[np.float32], shapes: NDArray[np.int32], gamma: float) -> _Fit:
    """Model the paper's linear values as a constant, plus the lamp's unevenness, plus the blurred image."""
    linear = grey**gamma
    halved = cv2.resize(linear, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    rows, columns = np.argwhere(shapes)[::3].T
    glows = [
        cv2.resize(blur(halved, sigma / _CELL_MM / 2), grey.shape[::-1])[rows, columns] for sigma in SIGMAS_MM
    ]
    across, down = columns / grey.shape[1] - 0.5, rows / grey.shape[0] - 0.5
    lamp = [term - term.mean() for term in (across, down, across**2, down**2, across * down)]
    design = np.column_stack([*glows, np.ones(len(rows)), *lamp])
    lower = np.where(np.arange(design.shape[1]) < len(glows), 0, -np.inf)
    observed = linear[rows, columns]
    # Small shapes are the most informative, so all shapes get equal weight. Only specks get less.
    labels = shapes[rows, columns]
    point_weights = 1 / np.sqrt(np.bincount(labels)[labels].clip(_SPECK_POINTS))
    for _ in range(2):
        solution = lsq_linear(
            design * point_weights[:, None], observed * point_weights, (lower, np.inf), method="bvls"
        ).x
        errors = design @ solution / observed - 1
        # Dust and stray ink stand out from the rest of their shape.
        within_shape = np.abs(errors - ndimage.median(errors, labels, np.arange(labels.max() + 1))[labels])
        point_weights *= within_shape <= 6 * np.median(within_shape)
    weights = np.maximum(solution[: len(glows)] / solution[len(glows)], 0)
    glare = Glare(round(gamma, 2), SIGMAS_MM, tuple(weights.round(5).tolist()))
    return _Fit(glare, float(np.sqrt(np.average(errors**2, weights=point_weights**2))) / gamma)
