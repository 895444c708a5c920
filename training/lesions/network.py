"""A small U-Net that compares each pixel's colour with the colours of its own leaf."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTHS = (16, 32, 48, 64, 96)
"""Multiples of 16, since onnxruntime pads any other width to one and takes as long."""


def _layer(inputs: int, outputs: int, side: int = 3, stride: int = 1, groups: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, 64, 1), nn.ReLU(), nn.Conv2d(64, outputs, 1))


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).mean((2, 3), keepdim=True) / (weight.mean((2, 3), keepdim=True) + 1e-12)


class LesionNetwork(nn.Module):
    """From L, a, b and the leaf's mask to the log odds of a lesion. The sides are multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        first, steps = _WIDTHS[0], list(pairwise(_WIDTHS))
        self.stem = nn.Sequential(nn.Conv2d(4, first, 4, 2, 1, bias=False), nn.BatchNorm2d(first))
        self.leaf_colours = _perceptron(6, first)
        self.mix = _layer(first, first, 1)
        self.down = nn.ModuleList(nn.Sequential(_layer(a, b, stride=2), _layer(b, b)) for a, b in steps)
        self.whole_leaf = _perceptron(_WIDTHS[-1], _WIDTHS[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in steps)
        # At the finest level a full convolution would take a seventh of the time.
        self.up = nn.ModuleList(_layer(a, a, groups=a if a == first else 1) for a, _ in steps)
        self.head = _layer(first, first, 1)
        self.output = nn.Conv2d(first, 4, 1)

    def forward(self, picture: Tensor) -> Tensor:
        lightness, chroma, mask = picture.split([1, 2, 1], 1)
        # Shading changes these terms little. A root is used because a logarithm is slower.
        brightness = lightness.relu() + 26
        colour = torch.cat([0.7 * brightness.sqrt() - 5.5, chroma * (6 / brightness)], 1)
        coarse, cover = colour[..., 2::4, 2::4], mask[..., 2::4, 2::4]
        mean = _mean(coarse, cover)
        greenest = _mean(coarse, cover * torch.exp(-3.5 * coarse[:, 1:2].clamp(-4, 4)))
        relative = torch.cat([(colour - greenest) * mask, mask], 1)
        features = self.stem(relative.contiguous(memory_format=torch.channels_last))
        features = features + self.leaf_colours(torch.cat([greenest, 2 * (mean - greenest)], 1))

        levels = [self.mix(features.relu())]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        features = features + self.whole_leaf(_mean(features, functional.avg_pool2d(cover, 8)))
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            features = up(levels.pop() + functional.interpolate(narrow(features), scale_factor=2.0))
        return functional.pixel_shuffle(self.output(self.head(features)), 2)
