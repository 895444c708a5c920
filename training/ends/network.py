"""A small U-Net whose maps turn and mirror with the picture (Cohen and Welling, 2016).

Each filter is used in all eight ways that a square can lie, and the eight copies share their weights. An
ordinary network would answer a little differently for a mirrored leaf.
"""

from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

_POSES = 8
_WIDTHS = (32, 64, 96)
"""Channels at 32, 16 and 8 cells across."""


def _posed(square: NDArray, pose: int) -> NDArray:
    return np.rot90(square[..., ::-1] if pose >= 4 else square, pose, axes=(-2, -1))


def _products() -> NDArray[np.intp]:
    """Entry (g, h) is the pose that results from h and then g."""
    probe = np.arange(4).reshape(2, 2)
    poses = [_posed(probe, pose).tolist() for pose in range(_POSES)]
    return np.array(
        [[poses.index(_posed(np.array(first), g).tolist()) for first in poses] for g in range(_POSES)]
    )


class SymmetricConv(nn.Module):
    """Channels come in groups of eight, one for each pose, except in the picture and in the final maps."""

    index: Tensor

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: int,
        *,
        stride: int = 1,
        gain: float = 1.4,
        role: str = "hidden",
    ) -> None:
        """The `role` "first" reads the picture. "last" gives the maps, at `stride` times the resolution."""
        super().__init__()
        self.stride, self.padding, self.is_last = stride, (size - stride) // 2, role == "last"
        # A transposed convolution's weights are laid out as those of the layer that it undoes.
        grouped, other = (inputs, outputs) if self.is_last else (outputs, inputs)
        shared = np.arange(grouped // _POSES * other * size**2).reshape(-1, other, size, size)
        copies = []
        for pose, products in enumerate(_products()):
            order = np.arange(other)
            if role == "hidden":
                order = order.reshape(-1, _POSES)[:, np.argsort(products)].ravel()
            copies.append(_posed(shared[:, order], pose))
        self.register_buffer(
            "index", torch.from_numpy(np.stack(copies, 1).reshape(grouped, other, size, size))
        )
        self.weight = nn.Parameter(
            gain * torch.randn(len(shared), other * size**2) / (inputs * size**2) ** 0.5
        )
        self.bias = nn.Parameter(torch.zeros(grouped // _POSES), requires_grad=not self.is_last)

    def filters(self) -> tuple[Tensor, Tensor | None]:
        weights = self.weight.flatten().index_select(0, self.index.flatten()).view(self.index.shape)
        return weights, None if self.is_last else self.bias[:, None].expand(-1, _POSES).flatten()

    def forward(self, maps: Tensor) -> Tensor:
        convolve = functional.conv_transpose2d if self.is_last else functional.conv2d
        return convolve(maps, *self.filters(), self.stride, self.padding)

    def plain(self) -> nn.Module:
        """The same layer with its eight copies written out."""
        layer = (nn.ConvTranspose2d if self.is_last else nn.Conv2d)(
            1, 1, 1, self.stride, self.padding, bias=False
        )
        weights, bias = self.filters()
        layer.weight, layer.bias = nn.Parameter(weights), None if bias is None else nn.Parameter(bias)
        return layer


def _enlarged(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0, mode="bilinear")


class _Residual(nn.Module):
    def __init__(self, width: int, second_size: int = 3) -> None:
        super().__init__()
        self.first, self.second = (
            SymmetricConv(width, width, 3),
            SymmetricConv(width, width, second_size, gain=0.3),
        )

    def forward(self, maps: Tensor) -> Tensor:
        return (maps + self.second(self.first(maps).relu_())).relu_()


class EndsNetwork(nn.Module):
    """From (leaves, 2, 128, 128) pictures to the logits of three maps, (leaves, 3, 64, 64)."""

    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse = _WIDTHS
        self.fine = nn.Sequential(
            SymmetricConv(2, fine, 6, stride=2, role="first"), nn.ReLU(True),
            SymmetricConv(fine, fine, 2, stride=2), nn.ReLU(True),
            SymmetricConv(fine, fine, 3), nn.ReLU(True),
        )  # fmt: skip
        self.middle = nn.Sequential(
            SymmetricConv(fine, middle, 2, stride=2), nn.ReLU(True), _Residual(middle, 1)
        )
        self.coarse = nn.Sequential(
            SymmetricConv(middle, coarse, 2, stride=2), nn.ReLU(True), _Residual(coarse)
        )
        self.whole_leaf = nn.Sequential(
            SymmetricConv(coarse, coarse, 1),
            nn.ReLU(True),
            nn.AdaptiveAvgPool2d(1),
            SymmetricConv(coarse, coarse, 1),
        )
        self.from_coarse = nn.Sequential(_Residual(coarse), SymmetricConv(coarse, middle, 1, gain=0.7))
        self.from_middle = _Residual(middle, 1)
        self.to_fine = SymmetricConv(middle, fine, 1, gain=0.7)
        self.from_fine = _Residual(fine, 1)
        self.last = SymmetricConv(fine, 3, 4, stride=2, gain=0.3, role="last")
        self.position = SymmetricConv(middle, 2, 1, gain=0.3, role="last")

    def forward(self, pictures: Tensor) -> Tensor:
        return self.maps(pictures)[0]

    def maps(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and (leaves, 2, 16, 16): how far each cell lies along the leaf's axis and beside it.

        The second output is used only in fitting. It makes every part of a leaf teach the network.
        """
        fine = self.fine(pictures)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = middle + _enlarged(self.from_coarse(coarse + self.whole_leaf(coarse)))
        middle = self.from_middle(middle)
        fine = fine + _enlarged(self.to_fine(middle))
        return self.last(self.from_fine(fine)), self.position(middle)

    def plain(self) -> nn.Module:
        """The same network in ordinary layers, for export."""
        network = deepcopy(self).cpu()
        for parent in list(network.modules()):
            for name, layer in parent.named_children():
                if isinstance(layer, SymmetricConv):
                    setattr(parent, name, layer.plain())
        return network
