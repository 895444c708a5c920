"""A small U-Net that sees each pixel's colour beside the colours of its own leaf."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTHS = (16, 32, 48, 64, 96)
"""Multiples of 16, since onnxruntime pads any other width to one and takes as long."""
_COLOUR_MARGIN = 1.5
"""Log odds that colour alone must exceed to overrule the U-Net."""


def _layer(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).mean((2, 3), keepdim=True) / (weight.mean((2, 3), keepdim=True) + 1e-12)


class LesionNetwork(nn.Module):
    """From L, a, b and the leaf's mask to the log odds of a lesion. The sides are multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(_layer(10, _WIDTHS[0], 4, 2), _layer(_WIDTHS[0], _WIDTHS[0], 1))
        steps = list(pairwise(_WIDTHS))
        self.down = nn.ModuleList(nn.Sequential(_layer(a, b, stride=2), _layer(b, b)) for a, b in steps)
        self.whole_leaf = nn.Sequential(
            nn.Conv2d(_WIDTHS[-1], 64, 1), nn.ReLU(), nn.Conv2d(64, _WIDTHS[-1], 1)
        )
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in steps)
        self.up = nn.ModuleList(_layer(a, a) for a, _ in steps)
        self.head = nn.Sequential(
            _layer(_WIDTHS[0], _WIDTHS[0], 1), nn.Conv2d(_WIDTHS[0], 4, 1), nn.PixelShuffle(2)
        )
        self.by_colour = nn.Sequential(_layer(10, 32, 1), _layer(32, 32, 1), nn.Conv2d(32, 1, 1))
        self.offset = 0.0

    def forward(self, picture: Tensor) -> Tensor:
        by_pattern, by_colour = self.opinions(picture)
        return torch.maximum(by_pattern, by_colour - _COLOUR_MARGIN) + self.offset

    def opinions(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        """The U-Net's, and that of a head which sees only blurred colour. Each is fitted by itself.

        The U-Net can pass over a plainly brown patch whose texture it has never seen. The other head cannot.
        """
        mask = picture[:, 3:]
        colours = self._colours(picture[:, :3], mask).contiguous(memory_format=torch.channels_last)
        blurred = functional.avg_pool2d(functional.avg_pool2d(colours, 4), 3, 1, 1)
        by_colour = functional.interpolate(self.by_colour(blurred), scale_factor=4.0, mode="bilinear")
        return self._u_net(colours, mask), by_colour

    def _u_net(self, colours: Tensor, mask: Tensor) -> Tensor:
        levels = [self.stem(colours)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        features = features + self.whole_leaf(_mean(features, functional.avg_pool2d(mask, 32)))
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            features = up(levels.pop() + functional.interpolate(narrow(features), scale_factor=2.0))
        return self.head(features)

    @staticmethod
    def _colours(lab: Tensor, mask: Tensor) -> Tensor:
        """Colour in terms that shading changes little: as it is, and against the leaf's mean and green."""
        brightness = lab[:, :1].clamp(min=0) + 16
        colour = torch.cat([2 * torch.log(brightness / 55), 4 * lab[:, 1:] / (brightness + 10)], 1) * mask
        cover = functional.avg_pool2d(mask, 4)
        coarse = functional.avg_pool2d(colour, 4) / (cover + 1e-6)
        greenness = cover * torch.exp(-5 * coarse[:, 1:2].clamp(-3, 3))
        relative = [2 * (colour - _mean(coarse, weight)) * mask for weight in (cover, greenness)]
        return torch.cat([colour, *relative, mask], 1)
