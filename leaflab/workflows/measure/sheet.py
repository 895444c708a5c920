"""Measuring one image: locate, then traits, colour and species for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

import leafid
import segmentation
from imaging import Image, InputError, Region
from leaflab.workflows.locate import Located, LocateOptions, locate_leaves
from leaflab.workflows.measure.colour import Row, leaf_colour
from leaflab.workflows.measure.ends import LeafEnds, analyse_leaf, end_columns, match_ends
from leaflab.workflows.measure.lesions import LeafLesions, leaf_lesions, lesion_rows
from leaflab.workflows.measure.retouch import labels_in_frame, with_labels, with_taught_background

if TYPE_CHECKING:
    from calibration import Backing, Calibration, DeviceAssay
    from leafid.recognition import Identification, Library

Traits = Literal["basic", "all"]


@dataclass(frozen=True, kw_only=True, eq=False)
class MeasureSettings:
    calibration: "Calibration | None" = None
    library: "Library | None" = None
    locate: LocateOptions = field(default_factory=LocateOptions)
    backing: "Backing" = "white"
    traits: Traits = "basic"
    lesion_method: str | None = None
    """A method of `segment`, whose regions are each judged healthy or diseased."""
    taught: "leafid.Taught | None" = None
    """What `teach` has learned about lesions and background."""
    tissue_labels: NDArray[np.integer] | None = None
    """A label image, whole or only strokes: 0 is left to leaflab, 1 is background, 2 healthy, 3 lesion."""
    lesions: bool = False
    """Measure lesions even with the basic traits, as `taught` and `tissue_labels` also do."""
    ends: Sequence[LeafEnds] = ()
    """Corrections of the base and apex of some leaves."""
    assay: "DeviceAssay | None" = None
    """What `fit_chlorophyll` has fitted."""

    def __post_init__(self) -> None:
        if self.backing not in ("white", "black") or self.traits not in ("basic", "all"):
            raise InputError("The backing must be white or black, and the traits basic or all.")
        if self.assay:
            self.assay.check_calibration(self.calibration, self.backing)
        if self.lesion_method is not None:
            segmentation.find_method(self.lesion_method)
            if not self.measures_lesions:
                raise InputError("Lesions are measured only with all traits.", options=["traits"])

    @property
    def measures_lesions(self) -> bool:
        is_guided = self.taught is not None or self.tissue_labels is not None
        return self.traits == "all" or self.lesions or is_guided


@dataclass(frozen=True, eq=False)
class MeasuredLeaf:
    region: Region
    form: "leafid.Form"
    row: Row
    """Its columns of leaves.csv, from `leaf` on. One that does not apply is None or absent."""
    spectrum: NDArray[np.float64] | None
    identification: "Identification | None"
    lesions: LeafLesions | None = None
    """None unless they were measured."""
    lesion_rows: Sequence[dict[str, float | None]] = ()
    """Its rows of lesions.csv, from `lesion` on."""

    @property
    def flags(self) -> list[str]:
        return list(filter(None, str(self.row["flags"]).split(";")))


@dataclass(frozen=True, eq=False)
class Sheet:
    located: Located
    leaves: tuple[MeasuredLeaf, ...]

    def label_image(self) -> NDArray[np.uint8]:
        """1 is background, 2 healthy tissue and 3 lesion. A leaf whose lesions are not known is 0."""
        labels = np.full(self.located.image.pixels.shape[:2], leafid.Label.BACKGROUND, np.uint8)
        for leaf in self.leaves:
            values = 0 if leaf.lesions is None else leaf.lesions.mask + np.uint8(leafid.Label.HEALTHY)
            np.copyto(labels[leaf.region.box], values, where=leaf.region.mask)
        return labels


def measure_sheet(image: Image, settings: MeasureSettings | None = None) -> Sheet:
    settings = settings or MeasureSettings()
    located = locate_leaves(image, settings.calibration, settings.locate)
    # The user's own mask settles the outlines.
    is_open = settings.locate.labels is None
    if is_open and settings.taught and settings.taught.background:
        located = with_taught_background(located, settings.taught.background)
    if settings.tissue_labels is not None:
        labels = labels_in_frame(settings.tissue_labels, located, image.pixels.shape)
        located, settings = (
            with_labels(located, labels) if is_open else located,
            replace(settings, tissue_labels=labels),
        )
    return measure_located(located, settings)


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

    @cache
    def find_lesions() -> LeafLesions | None:
        return leaf_lesions(
            region, form.blade_mask, located, settings.taught, settings.tissue_labels, settings.lesion_method
        )

    tissue = leafid.sample_tissue(
        pixels, form.blade_mask, located.to_lab, lambda: found.mask if (found := find_lesions()) else None
    )
    colour = leaf_colour(tissue, located, settings.backing, settings.assay)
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
    lesions = find_lesions() if settings.measures_lesions else None
    if lesions:
        row |= leafid.lesion_traits(lesions.mask, form.blade_mask, mm_per_px)
        row["lesion_source"] = lesions.source
        flags += lesions.flags
    row["flags"] = ";".join(dict.fromkeys(flags))
    rows = lesion_rows(lesions, region, located) if lesions else []
    return MeasuredLeaf(region, form, row, colour.spectrum, name, lesions, rows)
