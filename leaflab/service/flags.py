"""The explanations of the station's own flags, and of those whose remedy differs at the station."""

from leaflab.workflows.measure import explain_flag

_MEANINGS = {
    "no_scale": "There is no scale, so there are no sizes in millimetres. On the Review page, use the Scale "
    "tool, or choose where the scale comes from.",
    "dpi_tag_ignored": "The resolution recorded in the file is not plausible, so it was not used. If it is "
    "right, enter it as the scale on the Review page.",
    "calibration_failed_verification": "The calibration had failed its last verification when this sheet "
    "was captured, so its colours may be wrong.",
    "calibration_unsuited": "The calibration in use for this device was made with other settings, so it was "
    "not applied.",
    "calibration_removed": "These colours come from a calibration that has since been removed. Measure the "
    "sheet again, or restore the calibration.",
    "taught_removed": "These lesions come from a model that has since been removed. Measure the sheet again, "
    "or restore the model.",
}


def flag_meaning(flag: str) -> str:
    return _MEANINGS.get(flag) or explain_flag(flag)
