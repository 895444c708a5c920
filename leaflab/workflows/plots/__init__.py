"""Small plots for reports and the station, drawn as SVG.

Importing matplotlib and drawing with it would take longer than fitting a calibration.
"""

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use, which keeps commands quick to start.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
