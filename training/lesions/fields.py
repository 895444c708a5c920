"""Random numbers, noise and colour for a batch of pictures, shaped (pictures, channels, SIDE, SIDE)."""

import math
from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from imaging import D50_WHITE, SRGB_TO_XYZ

SIDE = 256

_NOISE_SIDE, _NOISE_SIGMA = 768, 3.0


def uniform(count: int, low: float, high: float, channels: int = 1) -> Tensor:
    return torch.empty(count, channels, 1, 1).uniform_(low, high)


def log_uniform(count: int, low: float, high: float, channels: int = 1) -> Tensor:
    return uniform(count, math.log(low), math.log(high), channels).exp()


def chance(count: int, probability: float) -> Tensor:
    """1 with this probability, else 0."""
    return (uniform(count, 0, 1) < probability).float()


def colours(count: int, palette: Sequence[Sequence[float]]) -> Tensor:
    """Lab colours. A row of the palette is a frequency, then the least and greatest L, chroma and hue."""
    table = torch.tensor(palette, dtype=torch.float32)
    rows = table[torch.multinomial(table[:, 0], count, replacement=True), :, None, None]
    lightness, chroma, hue = torch.lerp(rows[:, 1::2], rows[:, 2::2], uniform(count, 0, 1, 3)).unbind(1)
    return torch.stack([lightness, chroma * hue.deg2rad().cos(), chroma * hue.deg2rad().sin()], 1)


def turned_axes(count: int) -> tuple[Tensor, Tensor]:
    """Each pixel's place along and across a random direction, in pixels from the centre."""
    steps = torch.arange(SIDE) - (SIDE - 1) / 2
    angle = uniform(count, 0, 2 * math.pi)
    cos, sin = angle.cos(), angle.sin()
    return cos * steps + sin * steps[:, None], cos * steps[:, None] - sin * steps


def noise(count: int, size: Tensor | float, channels: int = 1, stretch: Tensor | float = 1.0) -> Tensor:
    """Smooth noise of unit variance, as from a Gaussian blur whose σ is `size` pixels."""
    along, across = turned_axes(count)
    return noise_at(along / (size * stretch), across / size, channels)


def noise_at(x: Tensor, y: Tensor, channels: int = 1) -> Tensor:
    count = len(x)
    grid = torch.stack([x[:, 0], y[:, 0]], -1) * (2 * _NOISE_SIGMA / _NOISE_SIDE)
    grid += uniform(count, -1, 1, 2).view(count, 1, 1, 2)
    texture = _noise_texture()[:, :channels].expand(count, -1, -1, -1)
    return functional.grid_sample(texture, grid, padding_mode="reflection", align_corners=False)


@cache
def _noise_texture() -> Tensor:
    frequencies = torch.fft.fftfreq(_NOISE_SIDE) * 2 * math.pi * _NOISE_SIGMA
    gain = torch.exp(-(frequencies**2 + frequencies[:, None] ** 2) / 2)
    smooth = torch.fft.ifft2(torch.fft.fft2(torch.randn(1, 3, _NOISE_SIDE, _NOISE_SIDE)) * gain).real
    return smooth / smooth.std()


def blur(values: Tensor, reach: int) -> Tensor:
    """A quick blur over about `reach` pixels, which is a power of two."""
    # On a CPU, adding slices is several times faster than torch's pooling.
    small = values
    while small.shape[-1] > SIDE // reach:
        small = small[..., ::2, :] + small[..., 1::2, :]
        small = (small[..., ::2] + small[..., 1::2]) / 4
    small = functional.pad(small, (1, 1, 1, 1), mode="replicate")
    small = small[..., :-2, :] + small[..., 1:-1, :] + small[..., 2:, :]
    small = (small[..., :-2] + small[..., 1:-1] + small[..., 2:]) / 9
    return small if reach == 1 else functional.interpolate(small, size=SIDE, mode="bilinear")


def mean_over(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum((2, 3), keepdim=True) / (weight.sum((2, 3), keepdim=True) + 1e-3)


def length(vectors: Tensor) -> Tensor:
    """Each pixel's Euclidean length over the channels."""
    return vectors.square().sum(1, keepdim=True).sqrt()


def ramp(values: Tensor, low: Tensor | float, high: Tensor | float) -> Tensor:
    return ((values - low) / (high - low)).clamp(0, 1)


def linear_to_lab(rgb: Tensor) -> Tensor:
    xyz = _transform(torch.tensor(SRGB_TO_XYZ / D50_WHITE[:, None], dtype=torch.float32), rgb)
    x, y, z = torch.where(xyz > 0.008856, xyz.clamp(min=1e-6) ** (1 / 3), 7.787 * xyz + 16 / 116).unbind(1)
    return torch.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], 1)


def lab_to_linear(lab: Tensor) -> Tensor:
    y = (lab[:, 0] + 16) / 116
    roots = torch.stack([y + lab[:, 1] / 500, y, y - lab[:, 2] / 200], 1)
    xyz = torch.where(roots > 0.2069, roots**3, (roots - 16 / 116) / 7.787)
    inverse = torch.tensor(SRGB_TO_XYZ / D50_WHITE[:, None], device="cpu").inverse()
    return _transform(inverse.to(xyz), xyz).clamp(min=0)


def srgb_to_linear(srgb: Tensor) -> Tensor:
    return torch.where(srgb > 0.04045, ((srgb + 0.055) / 1.055) ** 2.4, srgb / 12.92)


def _transform(matrix: Tensor, values: Tensor) -> Tensor:
    red, green, blue = (values[:, channel, None] * matrix[:, channel, None, None] for channel in range(3))
    return red + green + blue
