"""What light and cameras do to a leaf. None of it is disease."""

import torch
from torch import Tensor

from training.lesions.fields import (
    blur,
    chance,
    lab_to_linear,
    linear_to_lab,
    log_uniform,
    mean_over,
    noise,
    ramp,
    turned_axes,
    uniform,
)
from training.lesions.healthy import is_dark_olive


def photograph(lab: Tensor, tissue: Tensor, strength: Tensor) -> Tensor:
    """Add shade, glare, a colour cast, blur and noise. `strength` runs from 0 to 1."""
    count = len(lab)
    light = noise(count, log_uniform(count, 20, 70), 2)
    folds = noise(count, log_uniform(count, 5, 22), stretch=log_uniform(count, 1, 5))
    # A scanner that shows green leaves as dark olive has a reddish black, which deep shade takes on.
    # On a clearly green leaf, shade stays green: a dark brown patch there is a lesion.
    is_olive = is_dark_olive(mean_over(lab, tissue))
    black = uniform(count, -0.007, 0.005, 3) + torch.tensor([0.005, -0.002, 0]).view(1, 3, 1, 1)
    black *= chance(count, 0.7) * is_olive
    rgb = (lab_to_linear(lab) - black) * _lighting(light, folds, is_olive) ** strength + black

    relief = lab[:, :1] - blur(lab[:, :1], 4)
    relief = (relief / (mean_over(relief.abs(), tissue) + 0.5)).clamp(-2, 2)
    glare = ramp(0.7 * folds + 0.7 * light[:, 1:] + relief * uniform(count, 0.1, 0.5), 0.2, 3) ** 2
    rgb += glare * chance(count, 0.3) * log_uniform(count, 0.04, 0.6) * uniform(count, 0.9, 1.1, 3) * strength
    # A waxy blade mirrors the sky over much of its width.
    sheen = ramp(light[:, :1] + 0.25 * relief + 0.3 * folds, -1.2, 0.6) * log_uniform(count, 0.015, 0.16)
    rgb += sheen * chance(count, 0.2) * strength * torch.tensor([0.9, 1, 1.15]).view(1, 3, 1, 1)
    return _recorded(rgb, strength)


def _lighting(light: Tensor, folds: Tensor, is_olive: Tensor) -> Tensor:
    """How much red, green and blue light falls on each pixel."""
    count = len(light)
    gentle = 0.2 * light[:, 1:] * uniform(count, 0, 1) + folds * uniform(count, 0, 0.65) ** 2
    # The slope of a crumpled blade changes suddenly at each crease.
    height = folds.lerp((folds**2 + 0.02).sqrt(), chance(count, 0.6))
    slope = height - height.roll(2, 3)
    slope = slope / slope.std((2, 3), keepdim=True)
    crumpled = slope.clamp(-2.5, 1.2) * chance(count, 0.25) * uniform(count, 0.1, 0.55)

    softness = log_uniform(count, 0.09, 1) ** (1 - 0.5 * is_olive)
    patches = ramp(light[:, :1].lerp(folds, chance(count, 0.35)), 0.5 - softness, 0.5 + softness)
    # Shade is often bluer than the light, and a patch of sun is yellower.
    tint = 1 + uniform(count, -0.03, 0.3) * torch.tensor([0.6, 0, -1.2]).view(1, 3, 1, 1)
    shade, sun = -uniform(count, 0.2, 1.2) * (1 + 0.3 * is_olive), uniform(count, 0.3, 1)
    depth = shade.lerp(sun, chance(count, 0.25))
    # Shade is hardest to tell from a lesion on a dark olive leaf, so those get it more often.
    is_shaded = uniform(count, 0, 1) < 0.22 + 0.5 * is_olive
    # Between two lamps, or a lamp and a window, the colour of the light changes evenly across the leaf.
    warmth = torch.cat([uniform(count, 0.08, 0.3), torch.zeros(count, 1, 1, 1), uniform(count, -0.45, 0)], 1)
    mixed = (turned_axes(count)[0] / 100 + 0.25 * light[:, 1:]) * warmth * chance(count, 0.22)
    return torch.exp(gentle + crumpled + mixed + patches * tint * depth * is_shaded)


def _recorded(rgb: Tensor, strength: Tensor) -> Tensor:
    """From linear light to the Lab colours that a camera's file gives."""
    count = len(rgb)
    rgb = rgb + chance(count, 0.2) * uniform(count, 0, 0.03)
    rgb *= (log_uniform(count, 0.5, 1.9) * log_uniform(count, 0.85, 1.18, 3)) ** strength

    lab = linear_to_lab(rgb.clamp(0, 1))
    lightness, colour = lab[:, :1], lab[:, 1:] * log_uniform(count, 0.7, 1.35) ** strength
    lightness = lightness.lerp(blur(lightness, 1), uniform(count, -0.9, 1))
    # JPEG keeps colour at half the resolution.
    colour = colour.lerp(blur(colour, 1), uniform(count, 0, 1))
    colour = colour.lerp(blur(colour, 2), chance(count, 0.2) * strength)
    lab = torch.cat([lightness.clamp(0, 100), colour], 1)
    lab = lab.lerp(blur(lab, 2), chance(count, 0.15) * strength * uniform(count, 0.4, 1))
    return lab + torch.randn_like(lab) * uniform(count, 0, 1.2) ** 2
