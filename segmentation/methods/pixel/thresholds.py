"""One threshold on one feature, to separate an object from its background."""

from typing import Annotated

from segmentation.blocks.histograms import PeakFinder
from segmentation.blocks.picture import Picture
from segmentation.blocks.spaces import mix, polar
from segmentation.methods.method import Sigma
from segmentation.methods.result import Draft

ChannelWeight = Annotated[float, -10.0, 10.0]


def chromaticity_threshold(
    picture: Picture,
    *,
    red: ChannelWeight = 0.05,
    green: ChannelWeight = 0.8,
    blue: ChannelWeight = -0.2,
    smoothing: Sigma = 1.0,
) -> Draft:
    """Threshold a weighted sum of r, g and b, to mask green objects.

    The default weights are the authors', who fitted them to lichens. The threshold is the valley between the
    histogram's two largest peaks. With only one peak, the mask is empty.
    """
    feature = mix(picture.space("chromaticity"), (red, green, blue))
    return Draft(classes=feature >= PeakFinder(smoothing, saddle=0.9).threshold(feature))


def saturation_intensity_threshold(picture: Picture, *, smoothing: Sigma = 3.0) -> Draft:
    """Threshold saturation minus intensity, to separate dark colours from a bright grey such as a road.

    Both run from 0 to 100. The threshold is the valley between the histogram's two largest peaks.
    """
    intensity, saturation, _ = polar(picture.space("hsi"))
    feature = (saturation - saturation.mean()) - (intensity - intensity.mean())
    return Draft(classes=feature >= PeakFinder(smoothing, saddle=0.9).threshold(feature))
