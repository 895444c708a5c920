"""The finder's U-Net. It has few channels at its large levels, because those take most of the time."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (16, 32, 48, 64, 96, 128)
"""Channels at each halving of the picture."""
MARKS = 2
"""How many of the coarse outputs are about leaves."""
_MOMENTUM = 0.02  # Batches differ in shape, so their statistics are averaged over many.


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=_MOMENTUM), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(*(_layer(width, width) for _ in range(depth)))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features)


class Finder(nn.Module):
    """From (batch, 4, rows, columns) to two sets of logits. The sides are multiples of 64.

    The input is L*/50 - 1, a*/50, b*/50 and 1, and is 0 in the padding.

    `fine` is at full size: leaf, contact between leaves, and other object. `coarse` is a quarter as wide:
    shoot, covered tissue, then each kind of object.
    """

    def __init__(self, kinds: int) -> None:
        super().__init__()
        self.down = nn.ModuleList()
        for level, (before, width) in enumerate(zip((4, *WIDTHS), WIDTHS, strict=False)):
            blocks = [_Residual(width, 1 + (level > 2))] if level else []
            self.down.append(nn.Sequential(_layer(before, width, 3 if level else 4, 2), *blocks))
        # What the whole picture is like, above all its background, informs every level.
        self.summary = nn.Sequential(
            nn.BatchNorm2d(2 * WIDTHS[-1], momentum=_MOMENTUM), nn.Conv2d(2 * WIDTHS[-1], 128, 1), nn.SiLU()
        )
        self.advice = nn.ModuleList(nn.Conv2d(128, width, 1) for width in WIDTHS[1:])
        self.narrow = nn.ModuleList(nn.Conv2d(deeper, width, 1) for width, deeper in pairwise(WIDTHS))
        self.up = nn.ModuleList(_layer(width, width) for width in WIDTHS[:-1])
        self.fine = nn.Conv2d(WIDTHS[0], 3 * 4, 1)
        self.coarse = nn.Conv2d(WIDTHS[1], MARKS + kinds, 1)

    def forward(self, lab: Tensor) -> tuple[Tensor, Tensor]:
        levels = []
        features = lab.contiguous(memory_format=torch.channels_last) if self.training else lab
        for down in self.down:
            features = down(features)
            levels.append(features)
        pooled = features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)
        summary = self.summary(torch.cat(pooled, dim=1))
        for level in reversed(range(len(self.up))):
            if level == 0:
                coarse = self.coarse(features)
            else:
                features = features + self.advice[level](summary)
            deeper = functional.interpolate(self.narrow[level](features), scale_factor=2.0)
            features = self.up[level](levels[level] + deeper)
        return functional.pixel_shuffle(self.fine(features), 2), coarse
