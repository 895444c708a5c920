"""Handing a calibration to other programs."""

from pathlib import Path

from calibration import Calibration, lab_profile, load_calibration
from imaging import InputError, output_path
from imaging.tables import write_ti3


def export_calibration(path: Path, out: Path) -> Calibration:
    """Write an ICC input profile, or the chips for ArgyllCMS, as the extension of `out` says."""
    suffix = out.suffix.lower()
    if suffix not in (".icc", ".icm", ".ti3"):
        raise InputError(f"{out} must end in .icc or .icm for a profile, or in .ti3 for the measurements.")
    calibration = load_calibration(path)
    with output_path(out, inputs=[path]) as temporary:
        if suffix == ".ti3":
            chips = calibration.used
            write_ti3(temporary, chips.ids, chips.rgb, chips.lab, chips.spectra)
        else:
            temporary.write_bytes(lab_profile(calibration.to_lab(), calibration.device or path.stem))
    return calibration
