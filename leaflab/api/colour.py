"""Calibrations, and what they are fitted to."""

from calibration import Calibration as Calibration
from calibration import Chips as Chips
from calibration import DeviceAssay as DeviceAssay
from calibration import fit_calibration as fit_calibration
from calibration import load_calibration as load_calibration
from imaging.tables import read_pairs as read_pairs
