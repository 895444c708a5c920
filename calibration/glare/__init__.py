"""Glare: light from the surround that a scanner reflects back onto the spot that it reads."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
