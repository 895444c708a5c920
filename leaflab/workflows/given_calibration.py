"""The optional calibration that a workflow is given."""

import calibration
from leaflab.batch import FilePath
from leaflab.workflows.arguments import as_calibration


def open_calibration(given: "calibration.Calibration | FilePath | None") -> "calibration.Calibration | None":
    return None if given is None else as_calibration(given)
