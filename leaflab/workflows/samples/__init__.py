"""From leaves to samples: their IDs, their totals and means, and the user's own table of them."""

import lazy_loader

# The public names are listed in __init__.pyi and imported on first use, which keeps commands quick to start.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
