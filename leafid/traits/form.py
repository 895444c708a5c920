"""The parts of a leaf that its traits are measured on: outline, petiole, blade and midline."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from leafid.blade import stalk_edges
from leafid.curves import Curve, erase, evenly_spaced, to_curve
from leafid.outline import trace_outline, trace_outlines
from leafid.traits.axis import Axis, move_ends, place_ends
from leafid.traits.ends import NETWORK_FILE, RoughEnds, rough_ends, steady_end_maps
from leafid.traits.leaf_picture import Frame, leaf_picture
from leafid.traits.midline import Midline, find_midline
from leafid.traits.petiole import Petiole
from leafid.traits.pieces import bridge_pieces

_POINTS = (64, 2048)
_MAX_SWAP_CHANCE, _MAX_LENGTH_DOUBT = 0.1, 0.25
_ALIKE_DEGREES = 5
_MIN_SWAP_CHANCE, _ON_STALK = 0.01, 0.02


@dataclass(frozen=True, kw_only=True, eq=False)
class Form:
    """Points are x + iy, in pixels of the mask."""

    mask: NDArray[np.bool_]
    blade_mask: NDArray[np.bool_]
    """The mask without the petiole."""
    whole_mask: NDArray[np.bool_]
    """The mask with the gaps between its pieces filled."""
    outline: Curve
    """The outer edge of that, or else of the largest piece."""
    midline: Midline | None = None
    """None if this is not the shape of one leaf, as when its pieces cannot be put together."""
    petiole: Petiole | None = None
    pixels: NDArray | None = None
    is_corrected: bool = False
    flags: tuple[str, ...] = ()

    @classmethod
    def shapeless(cls, mask: NDArray[np.bool_], flags: tuple[str, ...] = ()) -> Self:
        """Tissue that has an area and a colour, but no base, apex or length."""
        outline = to_curve(trace_outline(mask))
        return cls(mask=mask, blade_mask=mask, whole_mask=mask, outline=outline, flags=flags)


def analyse_form(
    mask: NDArray[np.bool_],
    pixels: NDArray | None = None,
    *,
    base: complex | None = None,
    apex: complex | None = None,
    network: Path = NETWORK_FILE,
) -> Form:
    """Find a leaf's outline, petiole, base, apex and midline.

    `pixels` is the (H, W, 3) part of the image that the (H, W) mask covers. Its veins help to find the ends.
    `base` and `apex` overrule what is found. `network` lets `training/ends` score other weights.
    """
    pieces = [to_curve(points) for points in trace_outlines(mask)]
    whole = mask if len(pieces) == 1 else bridge_pieces(mask, pieces)
    if whole is None:
        return Form.shapeless(mask, ("in_pieces",))
    is_bridged = whole is not mask and bool((whole != mask).any())
    outline = to_curve(trace_outline(whole)) if is_bridged else pieces[0]
    even = evenly_spaced(outline, int(np.clip(len(outline), *_POINTS)))

    frame = Frame.around(even)
    maps = steady_end_maps(leaf_picture(frame, whole, mask, pixels), network)
    axis, rough = _find_axis(even, frame, maps, base, apex)
    midline = find_midline(axis.petiole.blade if axis.petiole else even, axis.base, axis.apex)
    return Form(
        mask=mask,
        blade_mask=erase(mask, axis.petiole.edge) if axis.petiole else mask,
        whole_mask=whole,
        outline=outline,
        midline=midline,
        petiole=axis.petiole,
        pixels=pixels,
        is_corrected=base is not None or apex is not None,
        flags=(
            *(["gap_bridged"] if is_bridged else []),
            *([] if axis.is_exact else _doubts(rough, axis, midline)),
        ),
    )


def _find_axis(
    outline: Curve, frame: Frame, maps: NDArray, base: complex | None, apex: complex | None
) -> tuple[Axis, RoughEnds]:
    rough = rough_ends(maps, frame, outline, base, apex)
    axis = place_ends(outline, frame, rough)
    if base is None and apex is None and (turned := _from_plain_stalk(outline, frame, maps, axis, rough)):
        return turned
    if base is not None:
        uncorrected = place_ends(outline, frame, rough_ends(maps, frame, outline, None, None))
        return move_ends(outline, uncorrected, base, axis.apex if apex is None else apex), rough
    return (axis if apex is None else Axis(axis.base, apex, axis.petiole)), rough


def _from_plain_stalk(
    outline: Curve, frame: Frame, maps: NDArray, axis: Axis, rough: RoughEnds
) -> tuple[Axis, RoughEnds] | None:
    """The ends swapped, if the network is unsure and has put the apex on the leaf's clearest stalk."""
    if axis.is_exact or rough.swap_chance < (_MAX_SWAP_CHANCE if axis.petiole else _MIN_SWAP_CHANCE):
        return None
    stalks = stalk_edges(outline)
    if not stalks or np.abs(stalks[0] - axis.apex).min() > _ON_STALK * frame.radius:
        return None
    junction = complex(stalks[0][[0, -1]].mean())
    turned = replace(
        rough_ends(maps, frame, outline, junction, None),
        stalk_end=rough.apex,
        length_doubt=rough.length_doubt,
    )
    axis = place_ends(outline, frame, turned)
    return (axis, turned) if axis.petiole and not axis.petiole.is_drawn_out_tip else None


def _doubts(rough: RoughEnds, axis: Axis, midline: Midline) -> list[str]:
    flags = ["uncertain_length"] if axis.is_doubtful or rough.length_doubt > _MAX_LENGTH_DOUBT else []
    # Swapping two ends that are alike changes no measurement.
    if rough.swap_chance > _MAX_SWAP_CHANCE:
        apex_angle, base_angle = (midline.end_angle(apex=end) for end in (True, False))
        flags += ["uncertain_base"] if abs(apex_angle - base_angle) > _ALIKE_DEGREES else []
    return flags
