"""Exporting a calibration for other programs."""

from pathlib import Path

from calibration import Calibration, lab_profile
from imaging import InputError, as_path, output_path
from imaging.tables import write_ti3
from leaflab.batch import FilePath
from leaflab.workflows.arguments import as_calibration


def export_calibration(path: Calibration | FilePath, out: FilePath) -> Calibration:
    """Export a calibration as an ICC profile, or as .ti3 data for ArgyllCMS. Returns the calibration.

    Args:
        path: A `Calibration` or its file.
        out: A name that ends in .icc or .icm for an ICC input profile, or in .ti3 for the measurements.

    Example:
        >>> calibration = leaflab.export_calibration("demo/scanner.cal", "scanner.icc")
        >>> from pathlib import Path
        >>> Path("scanner.icc").read_bytes()[36:40]
        b'acsp'
    """
    out = as_path(out, "out")
    sources = [Path(path)] if isinstance(path, FilePath) else []
    suffix = out.suffix.lower()
    if suffix not in (".icc", ".icm", ".ti3"):
        raise InputError(f"{out} must end in .icc or .icm for a profile, or in .ti3 for the measurements.")
    calibration = as_calibration(path)
    with output_path(out, inputs=sources) as temporary:
        if suffix == ".ti3":
            chips = calibration.used
            write_ti3(temporary, chips.ids, chips.rgb, chips.lab, chips.spectra)
        else:
            temporary.write_bytes(
                lab_profile(calibration.to_lab(), calibration.device or [*sources, out][0].stem)
            )
    return calibration
