"""What each flag on a row means, and which columns it puts in doubt."""

from typing import NamedTuple

# The groups of columns. docs/flags.md lists the columns of each.
SIZE, SHAPE, DAMAGE, COLOUR, SPECIES, COUNT = "size", "shape", "damage", "colour", "species", "the leaf count"
MILLIMETRES, LESIONS = "millimetres", "lesions"
OUTLINE = (SIZE, SHAPE, DAMAGE)

_MARKERS = ("ruler", "square_mm", "dots_mm", "card_mm")


class Flag(NamedTuple):
    meaning: str
    doubts: tuple[str, ...] = ()
    """Columns, or groups of them. A column that the flag leaves empty is not in doubt."""
    options: tuple[str, ...] = ()
    """The settings that can mend it, by their Python keywords."""


FLAGS = {
    # Finding leaves
    "no_leaves": Flag("No leaf was found.", (COUNT,)),
    "leaf_missed": Flag("Something that may be a leaf was not measured. See what was set aside.", (COUNT,)),
    "cut_by_frame": Flag("The leaf reaches the edge of the picture, so part of it may be missing.", OUTLINE),
    "touching": Flag(
        "This may be several leaves that touch or overlap. Lay them apart, or correct the mask.",
        (*OUTLINE, COUNT),
    ),
    "separated": Flag(
        "The leaf touched another. Where they overlap, the lower one lacks that area.", OUTLINE
    ),
    "cut_in_two": Flag("It may be part of one leaf with the piece beside it.", (*OUTLINE, COUNT)),
    "shoot": Flag(
        "This looks like a branch or a whole plant. The area is that of all its visible parts. "
        "Length, width and shape are empty. If it is one leaf, give its base and apex.",
        (SPECIES, COUNT),
        ("ends",),
    ),
    "foreign_matter": Flag(
        "Tape or another object lies across the leaf. The tissue under it is an estimate.", (*OUTLINE, COLOUR)
    ),
    "unclear_outline": Flag(
        "Part of the outline is uncertain. Check it, or use a plainer background.", OUTLINE
    ),
    "maybe_not_a_leaf": Flag("This was measured as a leaf, but may be something else.", (*OUTLINE, COUNT)),
    "not_a_leaf": Flag("This is not taken for a leaf. It was measured because every object was asked for."),
    "whole_frame": Flag(
        "The picture shows only part of a leaf, so length, width and shape are empty.", (SIZE,)
    ),
    # Scale
    "no_scale": Flag(
        "There is no scale, so the columns in millimetres are empty. Give a scan's resolution. "
        "In a photo, use a ruler, a square, four dots, a colour card or the field sheet.",
        options=("dpi", *_MARKERS),
    ),
    "ruler_seen": Flag(
        "There seems to be a ruler in the picture. Give its unit to use it.", options=("ruler",)
    ),
    "dpi_tag_ignored": Flag(
        "The file's resolution tag does not fit the picture. If it is right, give the resolution yourself.",
        options=("dpi",),
    ),
    "dpi_contradicted": Flag(
        "The resolution that you gave differs from the file's own, or from a ruler in the picture.",
        (MILLIMETRES,),
        ("dpi",),
    ),
    "dpi_on_photo": Flag(
        "You gave a resolution for a camera's photo. It holds at only one distance and zoom.", (MILLIMETRES,)
    ),
    "marker_not_found": Flag(
        "The ruler, square, dots or card could not be found or read, so there is no scale."
    ),
    "marker_ambiguous": Flag("The squares or rulers in the picture disagree, so there is no scale."),
    "marker_skewed": Flag("The scale marker is seen at a slant, or is not square.", (MILLIMETRES, SHAPE)),
    "card_oblong": Flag(
        "The colour card's cells are oblong. The distance that you gave was taken as the longer.",
        (MILLIMETRES,),
    ),
    "field_sheet_incomplete": Flag("Fewer than three corners of the field sheet show, so it gave no scale."),
    "field_sheet_bent": Flag("The field sheet's corners do not lie on a flat page.", (MILLIMETRES, SHAPE)),
    # Colour
    "device_unverified": Flag(
        "The image or the calibration does not say which device and settings it came from, "
        "so de00_p90 is empty.",
        (COLOUR,),
    ),
    "calibration_replaced": Flag(
        "The calibration does not fit the card in this photo, so the card was used."
    ),
    "light_unverified": Flag(
        "Light, exposure and white balance may have changed since calibrating, so de00_p90 is empty.",
        (COLOUR,),
    ),
    "uneven_light": Flag("The light varies across the photo.", (COLOUR,)),
    "card_unusable": Flag(
        "The colour card is covered, cut or badly lit, so it did not calibrate colour.", (COLOUR,)
    ),
    "clipped": Flag("Part of the leaf is overexposed or underexposed.", (COLOUR,)),
    "outside_calibration": Flag("The leaf's colour lies beyond those that the calibration saw.", (COLOUR,)),
    "grey_image": Flag("The image is grey, so a and b say nothing of the leaf.", (COLOUR,)),
    "assumed_linear": Flag(
        "The file has no colour profile, and its values look linear, so they were read as linear. "
        "To be sure of the colours, calibrate the scanner or save the scan with a profile.",
        (COLOUR,),
    ),
    "tone_curve_unknown": Flag(
        "The file has no colour profile and was read as sRGB, but may be linear. "
        "Then the colours are far too dark. Calibrate the scanner, or save the scan with a profile.",
        (COLOUR,),
    ),
    "raw_uncalibrated": Flag("A RAW file has no colour without a calibration.", options=("calibration",)),
    "unlike_assayed_leaves": Flag(
        "The leaf is unlike those that were assayed, so it has no chlorophyll figure."
    ),
    "assay_unverified": Flag("The device and light may differ from those of the assays.", ("chlorophyll",)),
    # Shape and damage
    "uncertain_base": Flag(
        "It is not clear which end is the base, so the two ends may be swapped.",
        ("the base and apex", "their angles", "fourier.csv"),
        ("ends",),
    ),
    "uncertain_length": Flag(
        "The base or the apex is hard to place. Check the two points, and correct them if they are wrong.",
        (SHAPE,),
        ("ends",),
    ),
    "in_pieces": Flag("The leaf's pieces do not lie as they grew, so its length, width and shape are empty."),
    "gap_bridged": Flag(
        "The leaf is in pieces, and was measured across the gap. That holds only if they lie as they grew.",
        (SHAPE, DAMAGE),
    ),
    "lobed_herbivory": Flag(
        "The leaf is lobed and may be bitten. Its herbivory may be over 2 points off.", ("bites", "herbivory")
    ),
    "uncertain_herbivory": Flag(
        "It is hard to tell where the margin was. Herbivory may be over 2 points off.", ("bites", "herbivory")
    ),
    "uncertain_lesions": Flag(
        "Much of the leaf is hard to call healthy or diseased. Check the lesions, and if they are wrong, "
        "correct them or teach leaflab.",
        (LESIONS,),
        ("labels", "taught"),
    ),
    "no_green_tissue": Flag(
        "Almost no tissue is healthy, or what counts as healthy is brown or yellow. "
        "The leaf may be dried, or diseased all over.",
        (LESIONS,),
    ),
    "taught_in_other_colour": Flag(
        "Only one of the teaching and this picture has calibrated colour. Use a calibration for both, "
        "or for neither.",
        (LESIONS,),
    ),
    "taught_outline": Flag("Taught background or tissue changed this outline. Check it.", OUTLINE),
    "partly_labelled": Flag(
        "Only a stroke in the label image marks this leaf, so only the stroke was measured. Paint all of it.",
        (*OUTLINE, COLOUR, SPECIES),
    ),
    # Species
    "unknown_species": Flag("The leaf is unlike every species in the library."),
    # Only on rows that 0.2.0 stored
    "cluttered": Flag(
        "Given by 0.2.0: there was no plain background, so only green tissue was found.", OUTLINE
    ),
    "ruled_background": Flag(
        "Given by 0.2.0: lines on the paper were ignored, and a thin stalk like them may be lost.", OUTLINE
    ),
}


def explain_flag(flag: str) -> str:
    """A sentence or two for any interface, which names no command-line option."""
    known = FLAGS.get(flag) or Flag(flag.replace("_", " ").capitalize() + ".")
    return known.meaning + (f" In doubt: {', '.join(known.doubts)}." if known.doubts else "")


def flag_options(flag: str) -> tuple[str, ...]:
    return FLAGS[flag].options if flag in FLAGS else ()
