"""Measuring one image: locate, then traits, colour and species for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

import leafid
import segmentation
from imaging import Encoding, Image, InputError, Region
from leaflab.workflows.locate import Located, LocateOptions, locate_leaves
from leaflab.workflows.measure.colour import Row, leaf_colour
from leaflab.workflows.measure.ends import LeafEnds, analyse_leaf, end_columns, match_ends

if TYPE_CHECKING:
    from calibration import Backing, Calibration
    from leafid.recognition import Identification, Library

Traits = Literal["basic", "all"]

_SMALLEST_LESION = 1e-4
"""Of the leaf's bounding box."""


@dataclass(frozen=True, kw_only=True, eq=False)
class MeasureSettings:
    calibration: "Calibration | None" = None
    library: "Library | None" = None
    locate: LocateOptions = field(default_factory=LocateOptions)
    backing: "Backing" = "white"
    traits: Traits = "basic"
    lesion_method: str | None = None
    """A method of `segment`, whose regions are each judged healthy or diseased."""
    ends: Sequence[LeafEnds] = ()
    """Corrections of the base and apex of some leaves."""

    def __post_init__(self) -> None:
        if self.backing not in ("white", "black") or self.traits not in ("basic", "all"):
            raise InputError("The backing must be white or black, and the traits basic or all.")
        if self.lesion_method is not None:
            segmentation.find_method(self.lesion_method)
            if self.traits != "all":
                raise InputError("Lesions are measured only with --traits all. Add that option.")


@dataclass(frozen=True, eq=False)
class MeasuredLeaf:
    region: Region
    form: "leafid.Form"
    row: Row
    """Its columns of leaves.csv, from `leaf` on. One that does not apply is None or absent."""
    spectrum: NDArray[np.float64] | None
    identification: "Identification | None"

    @property
    def flags(self) -> list[str]:
        return list(filter(None, str(self.row["flags"]).split(";")))


@dataclass(frozen=True, eq=False)
class Sheet:
    located: Located
    leaves: tuple[MeasuredLeaf, ...]


def measure_sheet(image: Image, settings: MeasureSettings | None = None) -> Sheet:
    settings = settings or MeasureSettings()
    return measure_located(locate_leaves(image, settings.calibration, settings.locate), settings)


def measure_located(located: Located, settings: MeasureSettings) -> Sheet:
    """Measure leaves that have been found already, such as those that a person has corrected."""
    names: list[Identification | None] = [None] * len(located.leaves)
    if settings.library is not None and located.leaves:
        names = list(settings.library.identify(located.image, located.leaves, located.to_lab))
    corrections = match_ends(settings.ends, located.leaves)
    leaves = (
        _measure_leaf(number, region, name, ends, located, settings)
        for number, (region, name, ends) in enumerate(zip(located.leaves, names, corrections, strict=True), 1)
    )
    return Sheet(located, tuple(leaves))


def _measure_leaf(
    number: int,
    region: Region,
    name: "Identification | None",
    ends: LeafEnds | None,
    located: Located,
    settings: MeasureSettings,
) -> MeasuredLeaf:
    scale, origin = located.image.scale, located.image.origin
    mm_per_px = scale.mm_per_px if scale else None
    pixels = located.image.pixels[region.box]
    form = analyse_leaf(region, pixels, ends)
    colour = leaf_colour(
        leafid.sample_tissue(pixels, form.blade_mask, located.to_lab), located, settings.backing
    )
    row: Row = {
        "leaf": number,
        **leafid.size_traits(form, mm_per_px),
        **end_columns(region, form),
        "scale_source": scale.source if scale else None,
        **colour.columns,
        "captured_at": origin.captured_at,
        "latitude": origin.latitude,
        "longitude": origin.longitude,
    }
    flags = [*region.flags, *located.flags, *form.flags, *colour.flags, *([] if scale else ["no_scale"])]
    if name is not None:
        row["species"] = "unknown" if name.unknown else name.candidates[0].species
        row["confidence"] = None if name.unknown else name.candidates[0].probability
        flags += ["unknown_species"] if name.unknown else []
    if settings.traits == "all":
        shape = leafid.shape_traits(form, mm_per_px)
        row |= shape
        flags += leafid.shape_flags(shape)
        if "L" in row and not located.image.is_grey:
            partition = _partition(settings.lesion_method) if settings.lesion_method else None
            row |= leafid.lesion_traits(*leafid.find_lesions(pixels, form, located.to_lab, partition))
    row["flags"] = ";".join(dict.fromkeys(flags))
    return MeasuredLeaf(region, form, row, colour.spectrum, name)


def _partition(method: str) -> "leafid.Partition":
    fine: dict[str, Any] = (
        {"coarseness": 0.0} if "coarseness" in segmentation.find_method(method).parameters else {}
    )
    return lambda lab: (
        segmentation.segment(Image(lab, Encoding.LAB), method, min_area=_SMALLEST_LESION, **fine).labels
    )
