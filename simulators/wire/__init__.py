"""The devices' own protocols on top of the simulated bench, so that the real drivers and libraries run."""

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use, which keeps commands quick to start.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
