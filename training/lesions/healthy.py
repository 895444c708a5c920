"""How healthy leaves differ: in colour, veins and surface."""

import torch
from torch import Tensor

from training.lesions.fields import (
    blur,
    chance,
    colours,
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
    (1.5, 68, 86, 30, 58, 110, 142),  # brightly exposed
    (1, 42, 72, 4, 18, 150, 240),  # glaucous
    (1.5, 18, 42, 12, 34, 85, 108),  # olive
    (1, 14, 38, 8, 32, -50, 35),  # purple or red
)


def is_dark_olive(own: Tensor) -> Tensor:
    """1 where a leaf's mean colour is dark and hardly green, else 0."""
    return ((own[:, :1] < 35) & (own[:, 1:2] > -0.25 * own[:, 2:].clamp(min=0) - 1)).float()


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


def add_veins(lab: Tensor, tissue: Tensor, is_changed: Tensor) -> Tensor:
    """Paint a midrib and side veins, which may be pale, yellow or red."""
    count = len(lab)
    own = mean_over(lab, tissue)
    along, across = turned_axes(count)
    bend = noise(count, 60.0, 2)
    from_midrib = (across + 4 * bend[:, :1] + uniform(count, -30, 30)).abs()
    width = log_uniform(count, 1, 11) * (1 + along / uniform(count, 90, 220)).clamp(min=0.15)
    spacing = uniform(count, 14, 55)
    from_side = (
        (along + from_midrib * uniform(count, 0.3, 1.2) + 5 * bend[:, 1:]) % spacing - spacing / 2
    ).abs()
    sides = ramp(width * 0.25 * (1 - from_midrib / 140) - from_side, -0.9, 0.9) * uniform(count, 0, 1)
    blurring = width * uniform(count, 0, 1) ** 2
    veins = torch.maximum(ramp(width - from_midrib, -0.5 - 2 * blurring, 0.7 + 0.5 * blurring), sides)
    paler = own + torch.cat([uniform(count, 3, 34), uniform(count, 2, 18), uniform(count, -10, 16)], 1)
    vein_colour = paler.lerp(colours(count, ((1, 25, 50, 15, 40, 0, 60),)), chance(count, 0.15))
    return lab + (vein_colour - own) * veins * chance(count, 0.45) * is_changed


def add_surface(lab: Tensor, is_changed: Tensor, is_close_up: Tensor) -> Tensor:
    """Add a net of small veins, grain, glints and hairs. They cover lesions too, so they never mark one."""
    count = len(lab)

    def sometimes(probability: float) -> Tensor:
        return torch.maximum(chance(count, probability), is_close_up * chance(count, 0.6)) * is_changed

    cells = noise(count, log_uniform(count, 2, 8) * (1 + is_close_up), 2).abs().amin(1, keepdim=True)
    groove = 1 - ramp(cells, 0, uniform(count, 0.15, 0.5))
    net = groove * uniform(count, -0.3, 0.2) + (groove - groove.roll(2, 3)) * uniform(count, -0.15, 0.15)
    grain = noise(count, log_uniform(count, 0.6, 4), 2)
    lab = lab * (1 + net * sometimes(0.15) + grain[:, :1] * sometimes(0.3) * uniform(count, 0, 0.08))

    along, across = turned_axes(count)
    bend = noise(count, 60.0, 2)
    thickness = 1 + is_close_up * uniform(count, 0, 0.8)
    strands = noise_at(
        (along / log_uniform(count, 2, 12) + bend[:, :1]) / thickness, (across + 25 * bend[:, 1:]) / thickness
    )
    hairs = ramp(strands, 2, 3) * sometimes(0.08) * uniform(count, 0.2, 0.9)
    glints = ramp(noise(count, 0.6), 1, 3) * sometimes(0.1) * uniform(count, 0.1, 0.5)
    return lab.lerp(torch.tensor([90.0, -4, 8]).view(1, 3, 1, 1), torch.maximum(hairs, glints))
