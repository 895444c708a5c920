"""A specimen's features, in named groups. A silhouette, for example, has only the outline's groups."""

from enum import StrEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import resample_outline
from leafid.outline import trace_outline
from leafid.recognition.edge import edge_features, edge_lines, ripple_features
from leafid.recognition.embedding import embed_leaf, embed_scene
from leafid.recognition.fingerprint import fingerprint
from leafid.recognition.pose import find_pose
from leafid.recognition.shape import OUTLINE_POINTS, form_features, margin_features
from leafid.recognition.specimen import Kind, Specimen, interior_pixels, solid
from leafid.recognition.texture import texture_features
from leafid.recognition.tone import colour_features, lightness_features, mottling_features
from leafid.thesis_ratios import thesis_ratios

DESCRIPTION_VERSION = 12
"""Raise it with any change to features or models. Libraries then recompute theirs from their pictures."""

Description = dict[str, NDArray[np.float32]]

_UPRIGHT_LENGTH = 320
_UPRIGHT_BORDER = 8
_JOINING_POINTS = 400
# The blur, in pixels, fades out as the share of partly covered edge pixels grows from one value to the other.
_STEP_BLUR = 0.7
_PARTIAL_SHARES = (0.05, 0.25)
# As a share of the longest piece's outline.
_SMALLEST_PIECE = 0.04


class Features(StrEnum):
    CLASSICAL = "classical"
    PRETRAINED = "pretrained"


def describe(specimen: Specimen, features: Features, *, is_query: bool = False) -> Description:
    """A query is only to be named, so it gets neither a fingerprint nor the thesis's ratios."""
    groups = {}
    if specimen.coverage is not None:
        outline = _outline(specimen.coverage)
        groups = _describe_blade(specimen, specimen.coverage, outline, features)
        if not is_query:
            groups |= fingerprint(outline, None if specimen.kind is Kind.SILHOUETTE else specimen.lab)
            groups |= describe_ratios(specimen)
    if features is Features.PRETRAINED and specimen.scene is not None:
        groups["scene"] = embed_scene(specimen.scene)
    return {name: values.astype(np.float32) for name, values in groups.items()}


def describe_ratios(specimen: Specimen) -> Description:
    """Only what the thesis's method needs."""
    if specimen.coverage is None:
        return {}
    blade = solid(specimen.coverage)
    ratios = list(thesis_ratios(blade).values())
    return {"ratios": np.array(ratios, np.float32), "pixels": _size_in_pixels(blade)}


def _size_in_pixels(blade: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The square root of the blade's area."""
    return np.sqrt([np.count_nonzero(blade)], dtype=np.float32)


def _describe_blade(
    specimen: Specimen, coverage: NDArray[np.uint8], outline: NDArray[np.complex128], features: Features
) -> Description:
    blade, unit = solid(coverage), (outline - outline.mean()) / outline.std()
    lightness = cv2.extractChannel(specimen.lab, 0)
    pose = find_pose(outline, blade, None if specimen.kind is Kind.SILHOUETTE else lightness)
    groups = {
        "pixels": _size_in_pixels(blade),
        "form": form_features(unit, pose),
        "margin": margin_features(unit, pose),
    }
    upright, upright_coverage = _upright(lightness, coverage, outline, pose.direction)
    if specimen.kind is Kind.SILHOUETTE:
        if features is Features.PRETRAINED:
            groups["silhouette"] = embed_leaf(np.zeros_like(upright), upright_coverage)
        return groups

    pixels = interior_pixels(specimen.lab, blade)
    lines = edge_lines(lightness, outline)
    groups |= texture_features(upright, solid(upright_coverage))
    groups["lightness"] = lightness_features(pixels)
    groups["edge"], groups["ripples"] = edge_features(lines), ripple_features(lines, pose)
    if specimen.kind is Kind.COLOUR:
        groups["colour"] = colour_features(pixels)
        groups["mottling"] = mottling_features(specimen.lab, coverage)
    if features is Features.PRETRAINED:
        groups["appearance"] = embed_leaf(upright, upright_coverage)
    return groups


def _outline(coverage: NDArray[np.uint8]) -> NDArray[np.complex128]:
    """Evenly spaced points x + iy, anticlockwise in those coordinates."""
    enlarged = cv2.resize(_without_steps(coverage), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    points = resample_outline(trace_outline(_in_one_piece(solid(enlarged))), OUTLINE_POINTS)
    outline = (points - 0.5) / 2 @ np.array([1, 1j])
    return outline if np.vdot(outline, np.roll(outline, -1)).imag > 0 else outline[::-1]


def _without_steps(coverage: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Blur an edge that has no partly covered pixels, so that its steps do not count as teeth."""
    mask = solid(coverage).view(np.uint8)
    edge = coverage[cv2.dilate(mask, None) > cv2.erode(mask, None)]
    partial = np.count_nonzero((edge > 25) & (edge < 230)) / max(len(edge), 1)
    width = float(np.interp(partial, _PARTIAL_SHARES, (_STEP_BLUR, 0)))
    return cv2.GaussianBlur(coverage, (5, 5), width) if width else coverage


def _in_one_piece(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Join leaflets whose stalks were too thin or too pale to be kept, each to the nearest larger one."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    longest = max(map(len, contours))
    pieces = [
        contour[:: longest // _JOINING_POINTS + 1, 0]
        for contour in contours
        if len(contour) >= _SMALLEST_PIECE * longest
    ]
    joined, *loose = sorted(pieces, key=len, reverse=True)
    for piece in loose:
        gaps = np.square(joined[:, None] - piece).sum(axis=2)
        start, end = np.unravel_index(gaps.argmin(), gaps.shape)
        cv2.line(mask.view(np.uint8), joined[start].tolist(), piece[end].tolist(), 1, thickness=2)
        joined = np.vstack([joined, piece])
    return mask


def _upright(
    lightness: NDArray, coverage: NDArray, outline: NDArray, direction: complex
) -> tuple[NDArray, NDArray]:
    """Lightness and coverage at a standard length, with the tip at the top."""
    turn = -1j / direction
    turned = outline * turn
    extent = np.array([np.ptp(turned.real), np.ptp(turned.imag)])
    zoom = _UPRIGHT_LENGTH / max(extent.max(), 1)
    turn *= zoom
    shift = _UPRIGHT_BORDER - zoom * np.array([turned.real.min(), turned.imag.min()])
    matrix = np.array([[turn.real, -turn.imag, shift[0]], [turn.imag, turn.real, shift[1]]])
    size = (extent * zoom).astype(int) + 2 * _UPRIGHT_BORDER
    lightness = cv2.warpAffine(lightness, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return lightness, cv2.warpAffine(coverage, matrix, size)
