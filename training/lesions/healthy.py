"""What is not disease: a leaf's own colour, veins and hairs, and the light and camera that show it."""

import torch
from torch import Tensor

from training.lesions.fields import (
    blur,
    chance,
    colours,
    lab_to_linear,
    linear_to_lab,
    log_uniform,
    mean_over,
    noise,
    noise_at,
    ramp,
    turned_axes,
    uniform,
)

# Frequency, then the ranges of L, chroma and hue.
_LEAF_COLOURS = (
    (9, 28, 62, 22, 52, 112, 140),  # green
    (4, 52, 74, 35, 66, 104, 128),  # young, or lit from behind
    (3, 14, 34, 8, 26, 110, 160),  # dark
    (4.5, 45, 84, 12, 38, 120, 170),  # underside
    (1, 42, 72, 4, 18, 150, 240),  # glaucous
    (1.5, 18, 42, 12, 34, 85, 108),  # olive
    (1, 14, 38, 8, 32, -50, 35),  # purple or red
)


def recolour(lab: Tensor, tissue: Tensor, is_changed: Tensor) -> Tensor:
    """Give leaves other colours, as other species have, and let the colour drift across each blade."""
    count = len(lab)
    own = mean_over(lab, tissue)
    wanted = own.lerp(colours(count, _LEAF_COLOURS), chance(count, 0.65))
    contrast = ((wanted[:, :1] + 16) / (own[:, :1] + 16)) ** 0.6 * log_uniform(count, 0.6, 1.4)
    contrast = torch.cat([contrast, contrast.clamp(max=1).expand(-1, 2, -1, -1)], 1)
    contrast *= chance(count, 0.96)
    drift = (
        noise(count, log_uniform(count, 18, 70), 3) * uniform(count, 0, 1) ** 2 * (wanted[:, :1] + 16) / 18
    )
    # Young and shaded parts of a blade are yellower, with no edge.
    paleness = (
        ramp(noise(count, log_uniform(count, 30, 80)), -1, 2) * chance(count, 0.35) * uniform(count, 0, 1)
    )
    drift += paleness * torch.tensor([10.0, 8, 24]).view(1, 3, 1, 1)
    changed = wanted + (lab - own) * contrast + drift * (contrast > 0)
    return lab.lerp(changed, is_changed * blur(tissue, 1))


def add_veins_and_hairs(lab: Tensor, tissue: Tensor, is_changed: Tensor) -> Tensor:
    count = len(lab)
    own = mean_over(lab, tissue)
    along, across = turned_axes(count)
    bend = noise(count, 60.0, 2)
    from_midrib = (across + 4 * bend[:, :1] + uniform(count, -30, 30)).abs()
    width = log_uniform(count, 1, 9) * (1 + along / uniform(count, 90, 220)).clamp(min=0.15)
    spacing = uniform(count, 14, 55)
    from_side = (
        (along + from_midrib * uniform(count, 0.3, 1.2) + 5 * bend[:, 1:]) % spacing - spacing / 2
    ).abs()
    sides = ramp(width * 0.25 * (1 - from_midrib / 140) - from_side, -0.9, 0.9) * uniform(count, 0, 1)
    blurring = width * uniform(count, 0, 1) ** 2
    veins = torch.maximum(ramp(width - from_midrib, -0.5 - 2 * blurring, 0.7 + 0.5 * blurring), sides)
    paler = own + torch.cat([uniform(count, 3, 34), uniform(count, 2, 18), uniform(count, -10, 16)], 1)
    vein_colour = paler.lerp(colours(count, ((1, 25, 50, 15, 40, 0, 60),)), chance(count, 0.15))
    lab = lab + (vein_colour - own) * veins * chance(count, 0.45) * is_changed

    # Seen from close by, a leaf has a net of small veins and white hairs.
    cells = noise(count, log_uniform(count, 2, 8), 2).abs().amin(1, keepdim=True)
    net = (1 - ramp(cells, 0, 0.3)) * chance(count, 0.15) * uniform(count, -0.3, 0.2)
    strands = noise_at(along / log_uniform(count, 1, 9) + bend[:, :1], across + 25 * bend[:, 1:])
    hairs = ramp(strands, 2, 3) * chance(count, 0.12) * uniform(count, 0.2, 0.8)
    # Healthy tissue gets the grain of painted lesions too, so that grain alone never marks one.
    grain = noise(count, log_uniform(count, 0.7, 4)) * chance(count, 0.3) * uniform(count, 0, 0.08)
    lab = lab * (1 + (net + grain) * is_changed)
    return lab.lerp(torch.tensor([90.0, -4, 8]).view(1, 3, 1, 1), hairs * is_changed)


def photograph(lab: Tensor, tissue: Tensor, strength: Tensor) -> Tensor:
    """Add shadows, glare, a colour cast, blur and noise. `strength` runs from 0 to 1."""
    count = len(lab)
    relief = lab[:, :1] - blur(lab[:, :1], 4)
    relief /= mean_over(relief.abs(), tissue) + 0.5
    light = noise(count, log_uniform(count, 20, 70), 2)
    softness = log_uniform(count, 0.08, 1)
    shadow = (
        ramp(light[:, :1], 0.4 - softness, 0.4 + softness) * chance(count, 0.2) * uniform(count, 0.2, 0.6)
    )
    folds = noise(count, log_uniform(count, 5, 20), stretch=log_uniform(count, 1, 5))
    shading = torch.exp(
        0.2 * light[:, 1:] * uniform(count, 0, 1) + folds * uniform(count, 0, 0.65) ** 2 * strength
    )
    rgb = lab_to_linear(lab) * (1 - shadow * strength) * shading

    glare = (
        ramp(0.7 * folds + 0.7 * light[:, 1:] + relief.clamp(-2, 2) * uniform(count, 0.1, 0.5), 0.2, 3) ** 2
    )
    rgb += glare * chance(count, 0.3) * log_uniform(count, 0.04, 0.6) * uniform(count, 0.9, 1.1, 3) * strength
    # A waxy blade mirrors the sky over much of its width.
    sheen = ramp(light[:, :1] + 0.25 * relief.clamp(-2, 2) + 0.3 * folds, -1.2, 0.6) * log_uniform(
        count, 0.015, 0.16
    )
    rgb += sheen * chance(count, 0.2) * strength * torch.tensor([0.9, 1, 1.15]).view(1, 3, 1, 1)
    rgb += chance(count, 0.2) * uniform(count, 0, 0.03)
    rgb *= (log_uniform(count, 0.5, 1.7) * log_uniform(count, 0.85, 1.18, 3)) ** strength

    lab = linear_to_lab(rgb.clamp(0, 1))
    lightness, colour = lab[:, :1], lab[:, 1:] * log_uniform(count, 0.7, 1.3) ** strength
    lightness = lightness.lerp(blur(lightness, 1), uniform(count, -0.6, 1))
    # JPEG keeps colour at half the resolution.
    colour = colour.lerp(blur(colour, 1), uniform(count, 0, 1))
    lab = torch.cat([lightness.clamp(0, 100), colour], 1)
    lab = lab.lerp(blur(lab, 2), chance(count, 0.2) * strength * uniform(count, 0.4, 1))
    return lab + torch.randn_like(lab) * uniform(count, 0, 1.2) ** 2
