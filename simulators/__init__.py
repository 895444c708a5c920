"""Simulated devices: a physical model of light, samples and sensors, behind the devices' real protocols."""

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use, which keeps commands quick to start.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
