"""What each flag on a row means."""

FLAG_MEANINGS = {
    "cut_by_frame": "The leaf reaches the edge of the picture or sheet, so part of it may be missing.",
    "touching": "This may be several leaves that touch or overlap. Lay them apart, or correct the mask.",
    "separated": "The leaf touched another and was cut from it along a straight line.",
    "cut_in_two": "It may be part of one leaf with the piece beside it: tape may hide a strip between them, "
    "or a thin stalk may not show.",
    "foreign_matter": "A label or ruler may have joined the leaf, or a black line was cut from it.",
    "unclear_outline": "The leaf stands out poorly, so its outline may be wrong. Use a plain background.",
    "maybe_not_a_leaf": "This was measured as a leaf, but may be a ruler, a label, a line or a stone.",
    "leaf_missed": "Something that may be a leaf or a needle was not measured. See what was set aside.",
    "not_a_leaf": "This is not taken for a leaf, but every object was asked for (--all-objects).",
    "cluttered": "There is no plain background, so only green tissue was found.",
    "ruled_background": "Lines on the paper or table were ignored, and a thin stalk like them may be lost.",
    "device_unverified": "The image or the calibration does not say which device and settings it came from, "
    "so the colour has no error bound.",
    "calibration_replaced": "The calibration does not fit the card in this photo, so the card was used.",
    "light_unverified": "Colour holds only if light, exposure and white balance were as when calibrating, "
    "so it has no error bound.",
    "uneven_light": "The light varies across the photo, so colour is less sure than de00_p90 says.",
    "dpi_tag_ignored": "The resolution tag does not fit the picture. If it is right, give it as --dpi.",
    "marker_not_found": "The square, dots or card of the given size was not found, so there is no scale.",
    "marker_ambiguous": "There are squares of different sizes, so there is no scale.",
    "marker_skewed": "The scale marker is seen at a slant or is not square, so sizes are less sure.",
    "field_sheet_incomplete": "Fewer than three corners of the field sheet show, so it gave no scale.",
    "field_sheet_bent": "The field sheet's corners do not lie on a flat page, so sizes are less sure.",
    "card_oblong": "The colour card's cells are oblong. The distance that you gave was taken as the longer.",
    "card_unusable": "The colour card is covered, cut or badly lit, so it did not calibrate colour.",
    "no_scale": "There is no scale, so the columns in millimetres are empty. Give --dpi for a scan; "
    "for a photo give --square, --dots or --card, or use the field sheet.",
    "no_leaves": "No leaf was found.",
    "clipped": "Part of the leaf is at the end of a channel's range, so its colour is uncertain.",
    "outside_calibration": "The leaf's colour lies beyond those that the calibration saw.",
    "grey_image": "The image is grey, so a and b say nothing of the leaf.",
    "assumed_linear": "The file has no colour profile, and its values look linear, so they were read as "
    "linear. To be sure of the colours, calibrate the scanner or save the scan with a profile.",
    "tone_curve_unknown": "The file has no colour profile and was read as sRGB, but may be linear. "
    "Then the colours are far too dark. Calibrate the scanner, or save the scan with a profile.",
    "raw_uncalibrated": "A RAW file has no colour without a calibration. Give one (--calibration).",
    "unlike_assayed_leaves": "The leaf is unlike those that were assayed, so it has no chlorophyll figure.",
    "assay_unverified": "The chlorophyll figure holds only if the device and light were as for the assays.",
    "unknown_species": "The leaf is unlike every species in the library.",
    "uncertain_lesions": "Much of the leaf is hard to call healthy or diseased. Check the lesions in the "
    "report. If they are wrong, correct the label image or use `leaflab teach`.",
    "no_green_tissue": "The tissue counted as healthy is brown or yellow. If the whole leaf is diseased, "
    "lesion_percent is far too low.",
    "taught_in_other_colour": "Only one of the teaching and this picture has calibrated colour, so the "
    "lesions may be wrong. Teach and measure with a calibration, or do both without.",
    "taught_outline": "Taught background or tissue changed this outline. Check it in the report.",
    "partly_labelled": "Only a stroke in the label image marks this leaf, so only the stroke was measured. "
    "Paint the whole leaf, or use `leaflab teach`.",
    "lobed_herbivory": "The leaf is lobed and may be bitten. Its herbivory may be over 2 points off.",
    "uncertain_herbivory": "The margin as it was is hard to tell. Herbivory may be over 2 points off.",
    "uncertain_base": "It is not clear which end is the base. The two points and angles may be swapped.",
    "uncertain_length": "The base or the apex is hard to place, so length and width may be wrong. "
    "Check the two points in the report, and correct them if they are.",
    "in_pieces": "The leaf is in pieces that do not lie as they grew, so its length, width and shape are "
    "left empty. Its area and colour hold.",
    "gap_bridged": "The leaf is in pieces. Its length, width and shape were measured across the gap, so they "
    "hold only if the pieces lie as they grew.",
}


def explain_flag(flag: str) -> str:
    return FLAG_MEANINGS.get(flag, flag.replace("_", " ").capitalize() + ".")
