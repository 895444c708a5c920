from .camera_stream import serve_camera as serve_camera
from .faults import Fault as Fault
from .faults import Faults as Faults
from .sane_device import SimulatedSane as SimulatedSane
from .sane_server import serve_scanner as serve_scanner
from .usb_backend import RemoteUsbBackend as RemoteUsbBackend
from .usb_device import serve_spectrometer as serve_spectrometer
