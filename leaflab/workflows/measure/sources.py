"""The values of the columns scale_source, colour_source and lesion_source, in words for reports."""

SCALE_SOURCES = {
    "resolution": "the resolution recorded in the image file",
    "dpi": "a resolution given by the user",
    "square": "a reference square",
    "dots": "four reference dots",
    "card": "a colour card of known size",
    "ruler": "a ruler in the picture",
    "field_sheet": "a printed field sheet",
    "two_points": "two points a known distance apart",
}
COLOUR_SOURCES = {
    "calibration": "a calibration of the device",
    "card": "a colour card in the picture",
    "icc": "the image file's ICC profile",
    "srgb": "uncalibrated values read as sRGB",
    "lab": "the image file's own CIELAB values",
}
LESION_SOURCES = {
    "model": "leaflab's built-in neural network",
    "taught": "a classifier trained on labelled images",
    "labels": "label images",
    "model+labels": "leaflab's built-in neural network, corrected with label images",
    "taught+labels": "a classifier trained on labelled images, corrected with label images",
}
