"""A small U-Net that runs round an outline, and lets each point look at its twin on the other half."""

import torch
from torch import Tensor, nn

_WIDTH = 64
_POINTS_A_TOKEN = 4
_LEVELS = 3
_OUTPUTS = 3


class BiteNetwork(nn.Module):
    """From (leaves, points, cues + 1) to (leaves, points, 3). The last input is the index of the twin.

    The outputs are the log odds that a point lies on a cut edge; the logarithm of how much is lost there, in
    thousandths of the area left; and, averaged over a leaf, the log odds that its total is 2 points off.
    """

    def __init__(self, cues: int) -> None:
        super().__init__()
        sizes = {"first": (_POINTS_A_TOKEN * cues, _WIDTH), "last": (_WIDTH, _POINTS_A_TOKEN * _OUTPUTS)}
        for level in range(_LEVELS):
            if level:
                sizes |= {f"halve{level}": (2 * _WIDTH, _WIDTH), f"double{level}": (_WIDTH, 2 * _WIDTH)}
            for block in ("down{}_near", "down{}_far", "down{}_across", "up{}_near", "up{}_far"):
                name = block.format(level)
                sizes |= {f"{name}_in": (3 * _WIDTH, _WIDTH), f"{name}_out": (_WIDTH, _WIDTH)}
        self.layers = nn.ModuleDict()
        for name, (inputs, outputs) in sizes.items():
            self.layers[name] = layer = nn.Linear(inputs, outputs)
            nn.init.normal_(layer.weight, std=(0.1 if name.endswith(("out", "last")) else 1) / inputs**0.5)
            nn.init.zeros_(layer.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        cues, twins = inputs[..., :-1], inputs[..., -1].long()
        _, points, count = cues.shape
        tokens = self.layers["first"](cues.reshape(-1, points // _POINTS_A_TOKEN, _POINTS_A_TOKEN * count))
        finer = []
        for level in range(_LEVELS):
            if level:
                finer.append(tokens)
                tokens = self.layers[f"halve{level}"](torch.cat([tokens[:, ::2], tokens[:, 1::2]], -1))
            tokens = self._along(f"down{level}_far", self._along(f"down{level}_near", tokens, 1), 2)
            tokens = self._across(f"down{level}_across", tokens, twins, _POINTS_A_TOKEN << level)
        for level in reversed(range(_LEVELS)):
            tokens = self._along(f"up{level}_near", self._along(f"up{level}_far", tokens, 3), 1)
            if level:
                tokens = self.layers[f"double{level}"](tokens).reshape(finer[-1].shape) + finer.pop()
        return self.layers["last"](tokens).reshape(-1, points, _OUTPUTS)

    def _residual(self, name: str, tokens: Tensor, *others: Tensor) -> Tensor:
        hidden = self.layers[f"{name}_in"](torch.cat([tokens, *others], -1)).relu()
        return tokens + self.layers[f"{name}_out"](hidden)

    def _along(self, name: str, tokens: Tensor, reach: int) -> Tensor:
        return self._residual(name, tokens, tokens.roll(reach, 1), tokens.roll(-reach, 1))

    def _across(self, name: str, tokens: Tensor, twins: Tensor, span: int) -> Tensor:
        """`span` is the number of points in a token."""
        opposite = tokens.gather(1, (twins[:, span // 2 :: span, None] // span).expand_as(tokens))
        return self._residual(name, tokens, opposite, tokens.mean(1, keepdim=True).expand_as(tokens))
