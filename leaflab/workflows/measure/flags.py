"""What each flag on a row means, and which columns may be wrong because of it."""

from typing import NamedTuple

# The groups of columns. docs/flags.md lists the columns of each.
SIZE, SHAPE, DAMAGE, COLOUR, SPECIES, COUNT = "size", "shape", "damage", "colour", "species", "the leaf count"
MILLIMETRES, LESIONS = "millimetres", "lesions"
OUTLINE = (SIZE, SHAPE, DAMAGE)

_MARKERS = ("ruler", "square_mm", "dots_mm", "card_mm")


class Flag(NamedTuple):
    meaning: str
    doubts: tuple[str, ...] = ()
    """Columns, or groups of them. Columns that the flag leaves empty are not listed."""
    options: tuple[str, ...] = ()
    """The settings that can fix it, by their Python keywords."""


FLAGS = {
    # Finding leaves
    "no_leaves": Flag("No leaf was found.", (COUNT,)),
    "leaf_missed": Flag("Something that may be a leaf was not measured. Check the picture.", (COUNT,)),
    "cut_by_frame": Flag("The leaf reaches the edge of the picture, so part of it may be missing.", OUTLINE),
    "touching": Flag(
        "This may be several leaves that touch or overlap. Lay them apart, or correct the mask.",
        (*OUTLINE, COUNT),
    ),
    "separated": Flag(
        "The leaf was separated from one that it touched. Any hidden part is missing.", OUTLINE
    ),
    "cut_in_two": Flag("This and the piece beside it may be one leaf.", (*OUTLINE, COUNT)),
    "shoot": Flag(
        "This looks like a branch or a whole plant. The area covers all its visible parts. "
        "Length, width and shape are empty. If it is one leaf, give its base and apex.",
        (SPECIES, COUNT),
        ("ends",),
    ),
    "foreign_matter": Flag(
        "Tape or another object lies across the leaf. The tissue under it was estimated.", (*OUTLINE, COLOUR)
    ),
    "unclear_outline": Flag(
        "Part of the outline is uncertain. Check it, or use a plainer background.", OUTLINE
    ),
    "maybe_not_a_leaf": Flag("This was measured as a leaf, but may be something else.", (*OUTLINE, COUNT)),
    "not_a_leaf": Flag("This is not a leaf. It was measured because you asked for all objects."),
    "whole_frame": Flag(
        "The picture shows only part of a leaf, so length, width and shape are empty.", (SIZE,)
    ),
    # Scale
    "no_scale": Flag(
        "There is no scale, so the columns in millimetres are empty. For a scan, give its resolution. "
        "For a photo, use a ruler, square, four dots, colour card or field sheet.",
        options=("dpi", *_MARKERS),
    ),
    "ruler_seen": Flag(
        "There seems to be a ruler in the picture. Give its unit to use it.", options=("ruler",)
    ),
    "dpi_tag_ignored": Flag(
        "The resolution in the file looks wrong, so it was ignored. Give the resolution yourself.",
        options=("dpi",),
    ),
    "dpi_contradicted": Flag(
        "The resolution that you gave differs from the file's own, or from a ruler in the picture.",
        (MILLIMETRES,),
        ("dpi",),
    ),
    "dpi_on_photo": Flag(
        "You gave a resolution for a photo. It is valid only for one distance and zoom.", (MILLIMETRES,)
    ),
    "marker_not_found": Flag(
        "The ruler, square, dots or card could not be found or read, so there is no scale."
    ),
    "marker_ambiguous": Flag("The squares or rulers in the picture disagree, so there is no scale."),
    "marker_skewed": Flag(
        "The scale marker was photographed at an angle, or is not square.", (MILLIMETRES, SHAPE)
    ),
    "card_oblong": Flag(
        "The card's rows and columns are spaced differently. Your distance was used for the wider spacing.",
        (MILLIMETRES,),
    ),
    "field_sheet_incomplete": Flag(
        "Fewer than three of the field sheet's corners are visible, so it gave no scale."
    ),
    "field_sheet_bent": Flag("The field sheet is not flat.", (MILLIMETRES, SHAPE)),
    # Colour
    "device_unverified": Flag(
        "The image or the calibration does not record its device and settings, so they may differ. "
        "de00_p90 is empty.",
        (COLOUR,),
    ),
    "calibration_replaced": Flag(
        "The calibration disagrees with the photo's colour card, so the card was used instead."
    ),
    "light_unverified": Flag(
        "Light, exposure and white balance may have changed since calibrating, so de00_p90 is empty.",
        (COLOUR,),
    ),
    "uneven_light": Flag("The light varies across the photo.", (COLOUR,)),
    "card_unusable": Flag("The colour card is covered, cut off or badly lit, so it was not used.", (COLOUR,)),
    "clipped": Flag("Part of the leaf is overexposed or underexposed.", (COLOUR,)),
    "outside_calibration": Flag("The leaf's colour is outside the range of the calibration.", (COLOUR,)),
    "grey_image": Flag("The image is greyscale, so a and b have no meaning.", (COLOUR,)),
    "assumed_linear": Flag(
        "The file has no colour profile. It looks linear (gamma 1), and was read that way. "
        "Calibrate the scanner, or save the scan with a profile.",
        (COLOUR,),
    ),
    "tone_curve_unknown": Flag(
        "The file has no colour profile and was read as sRGB. If it is linear (gamma 1), "
        "the colours are far too dark. Calibrate the scanner, or save the scan with a profile.",
        (COLOUR,),
    ),
    "raw_uncalibrated": Flag("A RAW file needs a calibration, so colour is empty.", options=("calibration",)),
    "unlike_assayed_leaves": Flag("The leaf's colour is unlike the assayed leaves, so chlorophyll is empty."),
    "assay_unverified": Flag("The assayed leaves may have had another device or light.", ("chlorophyll",)),
    # Shape and damage
    "uncertain_base": Flag(
        "The base and the apex may be swapped.",
        ("the base and apex", "their angles", "fourier.csv"),
        ("ends",),
    ),
    "uncertain_length": Flag(
        "The base, the apex or the petiole is hard to find. Check the base and apex, and correct them.",
        (SHAPE,),
        ("ends",),
    ),
    "in_pieces": Flag(
        "The leaf's pieces are not in their natural positions, so length, width and shape are empty."
    ),
    "gap_bridged": Flag(
        "The leaf is in pieces, and was measured across the gap. Check that they are in their natural "
        "positions.",
        (SHAPE, DAMAGE),
    ),
    "lobed_herbivory": Flag(
        "Bites are hard to tell from lobes here. Herbivory may be wrong by over 2 percentage points.",
        ("bites", "herbivory"),
    ),
    "uncertain_herbivory": Flag(
        "The original margin is unclear. Herbivory may be wrong by over 2 percentage points.",
        ("bites", "herbivory"),
    ),
    "uncertain_lesions": Flag(
        "Much of the leaf could be healthy or diseased. Check the lesions. If they are wrong, "
        "correct them or teach leaflab.",
        (LESIONS,),
        ("labels", "taught"),
    ),
    "no_green_tissue": Flag(
        "The leaf has almost no healthy green tissue. It may be dried, or diseased all over.",
        (LESIONS,),
    ),
    "taught_in_other_colour": Flag(
        "A calibration was used for teaching but not for measuring, or the reverse. Use one for both, "
        "or for neither.",
        (LESIONS,),
    ),
    "taught_outline": Flag("Your taught model changed this outline. Check it.", OUTLINE),
    "partly_labelled": Flag(
        "Only a brush stroke in the label image was measured. Paint the whole leaf.",
        (*OUTLINE, COLOUR, SPECIES),
    ),
    # Species
    "unknown_species": Flag("The leaf is unlike every species in the library."),
    # Only on rows that 0.2.0 stored
    "cluttered": Flag(
        "From leaflab 0.2.0: the background was not plain, so only green tissue was found.", OUTLINE
    ),
    "ruled_background": Flag(
        "From leaflab 0.2.0: lines on the paper were ignored, so a thin petiole may be missing.", OUTLINE
    ),
}


def explain_flag(flag: str) -> str:
    """What the flag means. The text is shown in every interface, so it names no command-line option."""
    known = FLAGS.get(flag) or Flag(flag.replace("_", " ").capitalize() + ".")
    return known.meaning + (f" May be wrong: {', '.join(known.doubts)}." if known.doubts else "")


def flag_options(flag: str) -> tuple[str, ...]:
    return FLAGS[flag].options if flag in FLAGS else ()
