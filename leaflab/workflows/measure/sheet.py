"""Measuring one image: locate, then traits, colour and species for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

import leafid
import segmentation
from imaging import Image, ImageLike, InputError, Region, as_image
from imaging.arguments import wrong_type
from leaflab.batch import FilePath
from leaflab.frames import to_frame
from leaflab.workflows.arguments import as_assay, as_calibration, as_library, as_taught, check_numbers
from leaflab.workflows.locate import Located, LocateOptions, locate_leaves
from leaflab.workflows.measure.colour import Row, leaf_colour
from leaflab.workflows.measure.ends import LeafEnds, analyse_leaf, end_columns, match_ends
from leaflab.workflows.measure.lesions import LeafLesions, leaf_lesions, lesion_rows, lesions_for_colour
from leaflab.workflows.measure.retouch import labels_in_frame, with_labels, with_taught_background
from leaflab.workflows.measure.typed_row import TypedRow

if TYPE_CHECKING:
    import pandas

    from calibration import Backing, Calibration, DeviceAssay
    from leafid.recognition import Identification, Library

Traits = Literal["basic", "all"]

_OPENERS = {"calibration": as_calibration, "library": as_library, "taught": as_taught, "assay": as_assay}


@dataclass(frozen=True, kw_only=True, eq=False)
class MeasureSettings:
    """Everything that `measure_sheet` can be told. Make it once for many pictures.

    Attributes:
        calibration, library, taught, assay: As for `measure`. A file's name is opened at once.
        locate: `LocateOptions`: the scale, and how to find the leaves.
        backing, traits, lesion_method: As for `measure`.
        tissue_labels: A label image, whole or only strokes: 0 is left to leaflab, 1 is background, 2 healthy
            and 3 lesion.
        lesions: Measure lesions even with the basic traits, as `taught` and `tissue_labels` also do.
        ends: `LeafEnds` that correct the base and apex of some leaves.

    Example:
        >>> settings = leaflab.MeasureSettings(calibration="demo/scanner.cal", traits="all")
        >>> leaflab.measure_sheet("demo/species/round/round_1.png", settings).leaves[0].row["holes"]
        0
    """

    calibration: "Calibration | None" = None
    library: "Library | None" = None
    locate: LocateOptions = field(default_factory=LocateOptions)
    backing: "Backing" = "white"
    traits: Traits = "basic"
    lesion_method: str | None = None
    taught: "leafid.Taught | None" = None
    tissue_labels: NDArray[np.integer] | None = None
    lesions: bool = False
    ends: Sequence[LeafEnds] = ()
    assay: "DeviceAssay | None" = None

    def __post_init__(self) -> None:
        for name, opened in _OPENERS.items():
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, opened(given))
        if not isinstance(self.locate, LocateOptions):
            raise wrong_type(self.locate, "locate", "LocateOptions")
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


@dataclass(frozen=True, eq=False, repr=False)
class MeasuredLeaf(TypedRow):
    """One leaf of a `Sheet`. A figure that does not apply is None.

    Attributes:
        number: Its number in the picture, from 1.
        area_px, area_mm2, perimeter_mm, length_mm, width_mm: Its size.
        lab: Its mean colour as CIELAB under D50.
        species, confidence: From the library. The confidence runs from 0 to 1.
        flags: What is doubtful about it.
        row: All its columns of leaves.csv, by name. Each can also be read as an attribute.
        spectrum: Its reflectance, as a fraction, at `WAVELENGTHS`.
        region: Where it lies: `region.mask` lines up with `sheet.image.pixels[region.box]`.
        lesion_rows: Its rows of lesions.csv, if lesions were measured.

    Example:
        >>> (leaf,) = leaflab.measure_sheet("demo/species/round/round_1.png", library="demo/flora.lib").leaves
        >>> leaf.species, leaf.length_mm > leaf.width_mm, leaf.solidity == leaf.row["solidity"]
        ('round', True, True)
    """

    region: Region
    form: "leafid.Form"
    row: Row
    spectrum: NDArray[np.float64] | None
    identification: "Identification | None"
    lesions: LeafLesions | None = None
    lesion_rows: Sequence[dict[str, float | None]] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Sheet:
    """The leaves of one picture. A notebook shows them outlined and numbered.

    Attributes:
        leaves: A `MeasuredLeaf` for each.
        image: The `Image` that they lie in, after any correction of perspective.
        located: That image with its leaves' regions, what was set aside, and the picture's flags.

    Example:
        >>> sheet = leaflab.measure_sheet("demo/species/round/round_1.png")
        >>> sheet
        Sheet(1 leaf in Image(...))
        >>> sheet.to_frame()[["leaf", "area_mm2"]].shape
        (1, 2)
    """

    located: Located
    leaves: tuple[MeasuredLeaf, ...]

    def label_image(self) -> NDArray[np.uint8]:
        """1 is background, 2 healthy tissue and 3 lesion. A leaf whose lesions are not known is 0."""
        labels = np.full(self.located.image.pixels.shape[:2], leafid.Label.BACKGROUND, np.uint8)
        for leaf in self.leaves:
            values = 0 if leaf.lesions is None else leaf.lesions.mask + np.uint8(leafid.Label.HEALTHY)
            np.copyto(labels[leaf.region.box], values, where=leaf.region.mask)
        return labels

    @property
    def image(self) -> Image:
        return self.located.image

    def to_frame(self) -> "pandas.DataFrame":
        """The rows of leaves.csv as a pandas DataFrame."""
        return to_frame([leaf.row for leaf in self.leaves] or {"leaf": [], "area_px": [], "area_mm2": []})

    def __repr__(self) -> str:
        return f"Sheet({len(self.leaves)} {'leaf' if len(self.leaves) == 1 else 'leaves'} in {self.image!r})"

    def _repr_png_(self) -> bytes:
        from leaflab.workflows.measure.preview import outlined_png

        return outlined_png(self.located)


def measure_sheet(
    image: ImageLike,
    settings: MeasureSettings | None = None,
    *,
    dpi: float | None = None,
    calibration: "Calibration | FilePath | None" = None,
    library: "Library | FilePath | None" = None,
    traits: Traits | None = None,
) -> Sheet:
    """Measure the leaves in one picture, in memory. Nothing is written.

    Args:
        image: A file, an `Image`, or an array of RGB: uint8, uint16, or floats from 0 to 1. OpenCV's arrays
            are BGR, so reverse their last axis.
        settings: `MeasureSettings`, for anything beyond the keywords below.
        dpi: The resolution. An array has none of its own, and so gives no sizes in mm without it.
        calibration: A `Calibration` or its file, for true colour and spectra.
        library: A `Library` or its file, to name the species.
        traits: "basic", the default, or "all".

    Example:
        >>> pixels = leaflab.read_image("demo/species/round/round_1.png").pixels
        >>> (leaf,) = leaflab.measure_sheet(pixels, dpi=254).leaves
        >>> round(leaf.area_px / leaf.area_mm2)
        100
    """
    if not isinstance(settings, MeasureSettings | None):
        raise wrong_type(settings, "settings", "MeasureSettings")
    check_numbers(dpi=dpi)
    image, settings = as_image(image), settings or MeasureSettings()
    locate = None if dpi is None else replace(settings.locate, dpi=dpi)
    given: dict[str, Any] = {
        "calibration": calibration,
        "library": library,
        "traits": traits,
        "locate": locate,
    }
    if changes := {name: value for name, value in given.items() if value is not None}:
        settings = replace(settings, **changes)
    located = locate_leaves(image, settings.calibration, settings.locate)
    may_change_outlines = settings.locate.labels is None
    if may_change_outlines and settings.taught and settings.taught.background:
        located = with_taught_background(located, settings.taught.background)
    if settings.tissue_labels is not None:
        labels = labels_in_frame(settings.tissue_labels, located, image.pixels.shape)
        located, settings = (
            with_labels(located, labels) if may_change_outlines else located,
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
    lesions = None
    if settings.measures_lesions:
        lesions = leaf_lesions(
            region, form.blade_mask, located, settings.taught, settings.tissue_labels, settings.lesion_method
        )
    tissue = leafid.sample_tissue(
        pixels, form.blade_mask, located.to_lab, lambda: lesions_for_colour(lesions, region, located)
    )
    colour = leaf_colour(tissue, located, settings.backing, settings.assay)
    row: Row = {
        "leaf": number,
        **leafid.size_traits(form, mm_per_px),
        **end_columns(region, form),
        "scale_source": scale.source if scale else None,
        "outline_source": located.outline_source,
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
    if lesions:
        row |= leafid.lesion_traits(lesions.mask, form.blade_mask, mm_per_px)
        row["lesion_source"] = lesions.source
        flags += lesions.flags
    row["flags"] = ";".join(dict.fromkeys(flags))
    rows = lesion_rows(lesions, region, located) if lesions else []
    return MeasuredLeaf(region, form, row, colour.spectrum, name, lesions, rows)
