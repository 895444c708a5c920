"""The manual of 0.2.0 imports `identify_image` from here. New programs use `leaflab.identify_image`."""

from leaflab.workflows.species.identify import identify_image

__all__ = ["identify_image"]
