from .opening import NO_NONLINEARITY as NO_NONLINEARITY
from .opening import SIMULATED as SIMULATED
from .opening import is_simulated as is_simulated
from .opening import list_devices as list_devices
from .opening import open_camera as open_camera
from .opening import open_scanner as open_scanner
from .opening import open_spectrometer as open_spectrometer
