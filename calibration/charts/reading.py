"""Reading a placed chart, and deciding whether the reading can be trusted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from calibration.charts.agreement import Agreement, assess
from calibration.charts.alignment import align_to_edges
from calibration.charts.lattice import cell_areas, project
from calibration.charts.layout import Layout
from calibration.charts.sampling import Patches, sample_patches
from calibration.measurements import Chips
from imaging.tables import Samples, list_ids

_BORDER = 0.8
"""From the centres of the outer patches to the card's edge, in pitches."""
_MAX_SQUARE_RATIO = 1.06
_MIN_TILTED_DEPTH = 1.008
"""The far edge's distance divided by the near edge's, for a small card tilted enough to look oblong."""
_MIN_PITCH_PX = 5.0
_MIN_IN_FRAME = 0.75
_MAX_UNEVENNESS = 0.035
_BLUR_UNEVENNESS_PX = 0.15
"""Blur makes small patches uneven. This, divided by the pitch in pixels, is added to the limit."""
_NOTED_LIGHT_RANGE = 0.05
_CLIPPED_BLACK, _CLIPPED_WHITE = 0.02, 0.995
_MAX_CLIPPED_SHARE = 0.4


@dataclass(frozen=True)
class _Tolerance:
    """Limits on the ΔE00 between the reference and the rigid model of `agreement`."""

    median: float
    patch: float
    patch_in_medians: float
    blemishes: int
    """How many patches may be marked or discoloured. They are reported and left out."""


# Small cards are usually photographed, with a camera's processing. Large charts are usually scanned.
_FEW_PATCHES = _Tolerance(median=6.0, patch=9.0, patch_in_medians=5.0, blemishes=1)
_MANY_PATCHES = _Tolerance(median=2.5, patch=5.0, patch_in_medians=6.0, blemishes=3)


@dataclass(frozen=True, eq=False)
class FoundChart:
    """A chart in an image. If `problem` is set, it is the reason why the colours must not be used."""

    layout: Layout
    homography: NDArray[np.float64]
    """From (column, row) to pixels."""
    patches: Samples
    """Every patch's RGB with its reference values."""
    suspect: NDArray[np.bool_]
    """The patches that are cut, covered or of the wrong colour."""
    problem: str | None

    @property
    def samples(self) -> Samples:
        """The patches to calibrate with, if there is no `problem`."""
        kept = self.patches.take(~self.suspect)
        if not self.suspect.any():
            return kept
        blemished = list_ids(self.patches.take(self.suspect).ids)
        return replace(
            kept, notes=(*kept.notes, f"Left out as marked, shadowed or discoloured: {blemished}.")
        )

    @property
    def centres(self) -> NDArray[np.float64]:
        return project(self.homography, self.layout.positions)

    @property
    def outline(self) -> NDArray[np.float64]:
        """The card's four corners in pixels, including any that are hidden or outside the frame."""
        left, top = self.layout.positions.min(axis=0) - _BORDER
        right, bottom = self.layout.positions.max(axis=0) + _BORDER
        return project(
            self.homography, np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        )

    @property
    def chips(self) -> Chips:
        """`samples`, ready for `fit_calibration`, with the values of the card's `edition`."""
        if self.edition is None:
            return Chips.from_samples(self.samples)
        patches = replace(self.layout.editions[self.edition], rgb=self.patches.rgb)
        return Chips.from_samples(patches.take(~self.suspect))

    @cached_property
    def edition(self) -> str | None:
        """The likeliest built-in reference, where the card has several and the user named none."""
        if not self.layout.editions:
            return None
        from calibration.charts.editions import likeliest_edition

        return likeliest_edition(self.layout.editions, np.asarray(self.patches.rgb), ~self.suspect)

    @property
    def pitches_px(self) -> tuple[float, float]:
        """The distances between columns and between rows, in pixels, at the middle of the main block."""
        across, down = np.abs(self._steps((self.layout.shape - 1) / 2))
        return float(across), float(down)

    @property
    def pitch_px(self) -> float:
        """The longer of the two pitches. It is the one that users state, and tilt does not shorten it."""
        return max(self.pitches_px)

    @property
    def has_oblong_cells(self) -> bool:
        """Whether the two pitches differ although the card is not tilted."""
        return self.pitch_px > _MAX_SQUARE_RATIO * min(self.pitches_px) and not self.is_tilted

    @property
    def depth_ratio(self) -> float:
        """The camera's distance to the farthest corner of the main block, over that to the nearest."""
        corners = np.array(list(np.ndindex(2, 2))) * (self.layout.shape - 1)
        nearness = np.abs(cell_areas(self.homography, corners)) ** (1 / 3)
        return float(nearness.max() / nearness.min())

    @property
    def middle_cell(self) -> NDArray[np.float64]:
        """The clockwise corners, in pixels, of a square one pitch wide at the middle of the main block."""
        corners = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
        is_mirrored = cell_areas(self.homography, corners[:1])[0] < 0
        return project(self.homography, (self.layout.shape - 1) / 2 + corners[:: -1 if is_mirrored else 1])

    @property
    def is_tilted(self) -> bool:
        across, down = self._steps((self.layout.shape - 1) / 2)
        depth = self.depth_ratio
        shear = abs(np.cos(np.angle(across / down)))
        is_stretched = self.pitch_px > _MAX_SQUARE_RATIO * min(self.pitches_px)
        return bool(
            shear > _MAX_SQUARE_RATIO - 1
            or depth > (_MIN_TILTED_DEPTH if is_stretched else _MAX_SQUARE_RATIO)
        )

    def _steps(self, at: NDArray) -> NDArray:
        """One step along a row and one down a column, as x + iy."""
        half = np.eye(2) / 2
        return (project(self.homography, at + half) - project(self.homography, at - half)) @ (1, 1j)


def read_placed(pixels: NDArray, layout: Layout, homography: NDArray) -> FoundChart:
    """Sample and check the chart at this position. `homography` maps (column, row) to pixels."""
    if layout.has_many_patches:
        homography = align_to_edges(pixels, layout, homography)
    patches = sample_patches(pixels, homography, layout.positions)
    agreement = assess(patches.rgb, layout)
    notes = layout.reference.notes
    if agreement.light_range > _NOTED_LIGHT_RANGE:
        notes += (
            (
                f"The light varies by {agreement.light_range:.0%} across the chart. The patches were "
                "corrected to the light at its centre. Leaves in other light will read lighter or darker."
            ),
        )
    samples = replace(layout.reference, rgb=agreement.rgb, notes=notes)
    chart = FoundChart(layout, homography, samples, np.zeros(len(samples), dtype=bool), None)
    suspect, problem = _find_problem(chart, patches, agreement, _hidden_frames(pixels, chart, patches))
    return replace(chart, suspect=suspect, problem=problem and f"The {layout.name} {problem}")


def _find_problem(
    chart: FoundChart, patches: Patches, agreement: Agreement, is_hidden: NDArray
) -> tuple[NDArray[np.bool_], str | None]:
    """Return the suspect patches, and the first reason to refuse the chart, if any."""
    layout, everywhere = chart.layout, np.ones(len(chart.patches), dtype=bool)

    def named(suspect: NDArray) -> str:
        return list_ids(chart.patches.take(suspect).ids)

    if layout.has_known_orientation and cell_areas(chart.homography, layout.positions[0]) < 0:
        return everywhere, "is mirrored. Flip the image back, or turn the slide over and scan it again."
    if (is_cut := patches.in_frame < _MIN_IN_FRAME).any():
        return is_cut, f"is cut by the edge of the image at {named(is_cut)}. Include the whole chart."
    if (pitch_px := min(chart.pitches_px)) < _MIN_PITCH_PX:
        return everywhere, f"is too small to read, at {pitch_px:.1f} pixels per patch. Move closer."
    if (
        is_clipped := patches.rgb.max(axis=1) > _CLIPPED_WHITE
    ).mean() > _MAX_CLIPPED_SHARE and not is_hidden.any():
        return is_clipped, f"is overexposed: {is_clipped.sum()} patches are clipped. Lower the exposure."

    tolerance = _MANY_PATCHES if layout.has_many_patches else _FEW_PATCHES
    median = float(np.median(agreement.de00))
    is_uneven = patches.unevenness > _MAX_UNEVENNESS + _BLUR_UNEVENNESS_PX / pitch_px
    # A clipped channel explains a moderate error. The calibration deals with such patches.
    leeway = np.where(is_clipped | (patches.rgb.min(axis=1) < _CLIPPED_BLACK), 2.5, 1)
    is_wrong = agreement.de00 > leeway * max(tolerance.patch, tolerance.patch_in_medians * median)
    suspect = is_uneven | is_hidden | is_wrong
    if is_uneven.mean() > 0.4:
        return (
            is_uneven,
            "was not located exactly: the sampled squares cross the edges of patches. Check its corners.",
        )
    if is_hidden.any() or is_uneven.sum() > tolerance.blemishes:
        advice = (
            "Uncover it."
            if layout.has_dark_frame
            else "Uncover it, or check that the reference is this chart's."
        )
        return suspect, f"is partly covered or shadowed, at {named(suspect)}. {advice}"
    if agreement.is_shadowed.any():
        return (
            agreement.is_shadowed,
            f"is partly in shadow, at {named(agreement.is_shadowed)}. Light it evenly.",
        )
    if median > tolerance.median:
        return everywhere, (
            f"does not match the reference: its patches are typically ΔE00 {median:.1f} off. "
            "Give the reference of this exact chart and batch, and light the chart evenly."
        )
    if suspect.sum() > tolerance.blemishes:
        return suspect, (
            f"does not match the reference at {named(suspect)}. Either those patches are partly covered, "
            "or the reference is another chart's."
        )
    return suspect, None


def _hidden_frames(pixels: NDArray, chart: FoundChart, patches: Patches) -> NDArray[np.bool_]:
    """Return the covered patches, recognised by their colour continuing over the black frame."""
    positions = chart.layout.positions
    if not chart.layout.has_dark_frame:
        return np.zeros(len(positions), dtype=bool)
    sides = positions[:, None] + np.array([(0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)])
    is_between = ((sides >= 0) & (sides < chart.layout.shape - 0.9)).all(axis=-1)
    frames = np.sqrt(sample_patches(pixels, chart.homography, sides.reshape(-1, 2), window=0.05).rgb)
    frames = frames.reshape(len(positions), -1, 3)
    from_black = np.abs(frames - np.median(frames[is_between], axis=0)).max(axis=-1)
    from_patch = np.abs(frames - np.sqrt(patches.rgb)[:, None]).max(axis=-1)
    return (is_between & (from_black > 0.08) & (from_patch < from_black / 4)).sum(axis=1) >= 2
