"""What painted lesions look like: dead tissue, rust, yellowing and mildew."""

import torch
from torch import Tensor

from training.lesions.fields import (
    blur,
    chance,
    colours,
    length,
    log_uniform,
    mean_over,
    noise,
    ramp,
    uniform,
)
from training.lesions.healthy import is_dark_olive
from training.lesions.shapes import lesion_depth

# Frequency, then the ranges of L, chroma and hue.
_BROWN = (5, 22, 48, 10, 34, 45, 80)
_BLACK = (2.5, 6, 24, 1, 12, 20, 90)
_TAN = (4, 48, 78, 12, 38, 60, 90)
_GREY = (2.5, 35, 75, 2, 16, 25, 100)
_BLEACHED = (1.2, 72, 93, 3, 22, 75, 105)
_RUST = (2, 38, 72, 35, 70, 48, 80)
_RED = (1.2, 16, 42, 14, 42, 0, 48)
_OLIVE = (3.5, 25, 58, 12, 42, 72, 98)
_DEAD = (_BROWN, _BLACK, _TAN, _GREY, _BLEACHED, _RUST, _RED, _OLIVE)
_RIMS = (_BROWN, _BLACK, _RED, _RUST)
_YELLOW = ((3, 58, 86, 45, 78, 80, 100), (1, 58, 88, 28, 50, 72, 100))
_MILDEW = ((1, 72, 94, 0, 8, 70, 220),)


def paint_lesions(lab: Tensor, tissue: Tensor) -> tuple[Tensor, Tensor]:
    """The leaves with one disease each, and the probability that each pixel is a painted lesion."""
    count = len(lab)
    own = mean_over(lab, tissue)
    around = blur(lab[:, :1] * tissue, 4) / (blur(tissue, 4) + 1e-3)
    detail = (lab[:, :1] - around) * tissue
    # Only green shows which part of a mostly diseased leaf is the healthy one.
    most_cover = 0.25 + 0.72 * ramp(-own[:, 1:2] / (own[:, :1] + 16), 0.08, 0.18)
    grain = noise(count, log_uniform(count, 0.7, 2.5), 3)
    depth = lesion_depth(tissue, detail, most_cover) + grain[:, :1] * uniform(count, 0, 1.1) ** 2
    typical_depth = mean_over(depth, (depth > 0) * tissue) + 0.5

    kind = uniform(count, 0, 1)
    is_mildew, is_chlorosis = (kind < 0.11).float(), (kind > 0.84).float()
    # On a dark olive leaf, dead tissue with a soft edge could not be told from shade.
    is_soft = torch.maximum(is_mildew + is_chlorosis, chance(count, 0.5) * (1 - is_dark_olive(own)))
    edge = 0.6 + is_soft * typical_depth.clamp(max=14) * uniform(count, 0.15, 0.9) + uniform(count, 0, 1) ** 3
    inside = ramp(depth, -edge, edge)

    yellow = colours(count, _YELLOW)
    yellow *= ((own[:, :1] + uniform(count, 18, 50)) / yellow[:, :1]).clamp(max=1)
    reach = (typical_depth + 2).clamp(max=14) * log_uniform(count, 0.25, 2)
    mottle = noise(count, (typical_depth * log_uniform(count, 0.2, 1.5)).clamp(1.2, 20), 3)
    halo = torch.exp(-((depth.clamp(max=0) / reach) ** 2) / 2 + 0.2 * mottle[:, 2:]).clamp(max=1)
    halo *= chance(count, 0.5) * (1 - is_mildew) * uniform(count, 0.2, 1)
    yellowed = torch.maximum(halo * (1 - is_chlorosis), is_chlorosis * inside * uniform(count, 0.4, 1))
    painted = lab + yellowed * (yellow - own)

    # Rust pustules are dark dots that crowd into the yellow patches.
    pustules = ramp(noise(count, log_uniform(count, 0.6, 1.4)) + 2.2 * inside, 2.8, 3.8)
    painted = painted.lerp(
        colours(count, (_BROWN, _RUST, _RED)), pustules * is_chlorosis * chance(count, 0.4)
    )

    dead = _dead_tissue(own, depth / typical_depth, mottle, grain, detail)
    # Some lesions are the leaf's own tissue in another colour, or have all the texture of another real leaf.
    natural = (lab - own) * tissue
    natural = natural.lerp(natural.roll(2, 0) * uniform(count, 0.8, 2), chance(count, 0.5))
    dead = dead.lerp(mean_over(dead, inside * tissue) + natural, chance(count, 0.4) * uniform(count, 0.6, 1))
    shading = ((around + 16) / (own[:, :1] + 16)).clamp(0.6, 1.5) ** uniform(count, 0, 0.8)
    powder = ramp(grain[:, 1:2] + 0.5 * mottle[:, :1], -uniform(count, 1.5, 4), 1.5) * uniform(count, 0.4, 1)
    opacity = torch.lerp((1 - is_chlorosis) * uniform(count, 0.6, 1.3).clamp(max=1), powder, is_mildew)
    painted = painted.lerp(torch.lerp(dead * shading, colours(count, _MILDEW), is_mildew), inside * opacity)

    # A change that nobody could see is no lesion, and people disagree about a pale halo.
    contrast = _contrast(painted, lab, inside * tissue)
    # Over most of a leaf, a slight change is more likely to be sheen or the leaf's own colour.
    lesion = ramp(depth, -0.5, 0.5) * ramp(contrast - 7 * mean_over(inside, tissue), 4, 10)
    is_visibly_yellow = ramp(length((yellow - own)[:, 1:]), 10, 22)
    # A narrow halo counts once it is clearly yellow. A wide one counts only where it is fully yellow.
    is_halo = ramp(halo * (1 - is_chlorosis) - 0.015 * reach.clamp(max=25), 0.25, 0.68)
    return painted, torch.maximum(lesion, is_halo * is_visibly_yellow)


def copy_lesions(
    lab: Tensor, tissue: Tensor, donor: Tensor, donor_tissue: Tensor, lesions: Tensor
) -> tuple[Tensor, Tensor]:
    """Copy real lesions from other leaves, often in a new colour. Returns the same as `paint_lesions`."""
    count = len(lab)
    own, donor_own = mean_over(lab, tissue), mean_over(donor, donor_tissue * (1 - lesions))
    is_distinct = ramp(length(donor - donor_own), 4, 22)
    typical = mean_over(donor, lesions)
    recoloured = colours(count, _DEAD) + (donor - typical) * log_uniform(count, 0.5, 1.2)
    diseased = donor.lerp(recoloured, chance(count, 0.6) * uniform(count, 0.5, 1) * blur(lesions, 1))
    copied = (donor - donor_own + own).lerp(diseased, is_distinct)
    copied = lab.lerp(copied, ramp(blur(lesions, 2), 0, 0.45) * ramp(blur(donor_tissue, 1), 0.5, 1))
    return copied, lesions * ramp(_contrast(copied, lab, lesions * tissue), 4, 10)


def _contrast(changed: Tensor, lab: Tensor, where: Tensor) -> Tensor:
    """The mean change of colour. Lightness counts least, since shade changes it too."""
    change = (changed - lab) * torch.tensor([0.6, 1, 0.7]).view(1, 3, 1, 1)
    return mean_over(length(change), where)


def _dead_tissue(
    own: Tensor, relative_depth: Tensor, mottle: Tensor, grain: Tensor, detail: Tensor
) -> Tensor:
    count = len(mottle)
    core = colours(count, _DEAD)
    # Many lesions have only lost their green, and are about as light as the leaf.
    faded = core * ((own[:, :1] * uniform(count, 0.65, 1.15)) / core[:, :1]) ** torch.tensor(
        [1, 0.3, 0.3]
    ).view(1, 3, 1, 1)
    core = core.lerp(faded, chance(count, 0.4))
    # Water-soaked tissue is darker like shade, but it is also browner.
    soaked = own * torch.cat(
        [uniform(count, 0.45, 0.9), uniform(count, -0.2, 0.35), uniform(count, 0.5, 0.9)], 1
    )
    core = core.lerp(soaked, chance(count, 0.25) * (own[:, 1:2] < -10))
    other = core.lerp(colours(count, _DEAD), uniform(count, 0.05, 1) ** 1.5)
    colour = core.lerp(other, ramp(mottle[:, :1] + chance(count, 0.4) * (relative_depth - 1), -0.6, 1.4))
    rim = 1 - ramp(relative_depth + 0.15 * mottle[:, 1:2], 0.1, log_uniform(count, 0.25, 1.3))
    colour = colour.lerp(colours(count, _RIMS), rim * chance(count, 0.45))

    rings = chance(count, 0.2) * uniform(count, 2, 7) * torch.sin(relative_depth * uniform(count, 4, 14))
    # Another leaf's veins and wrinkles make a natural texture.
    texture = detail * uniform(count, -0.7, 1.5) + detail.roll(1, 0) * uniform(count, -1.5, 1.5)
    texture += rings + mottle[:, 1:2] * uniform(count, 0, 5) + grain[:, 1:2] * uniform(count, 0, 2.2) ** 2
    texture += noise(count, log_uniform(count, 1.2, 4)) * chance(count, 0.3) * uniform(count, 4, 18)
    colour = colour * (1 + texture / (colour[:, :1] + 16)).clamp(0.3, 2)
    # Spores and wet glints are pale, and fruiting bodies are black.
    dots = ramp(grain[:, 2:] + 0.7 * mottle[:, 2:], 0.6, 2.6) * chance(count, 0.45) * uniform(count, 0.3, 0.9)
    colour = colour.lerp(colours(count, (*_MILDEW, (0.4, *_BLACK[1:]))), dots)
    return colour.lerp(core, chance(count, 0.04))
