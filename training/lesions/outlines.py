"""The errors of a found outline. Backdrop or shadow that it includes is not a lesion."""

import torch
from torch import Tensor

from training.lesions.fields import blur, chance, colours, log_uniform, noise, ramp, uniform

# Frequency, then the ranges of L, chroma and hue.
_BACKDROPS = (
    (3, 25, 70, 0, 10, 0, 360),  # shadow on paper
    (2, 20, 60, 8, 30, 45, 90),  # soil, wood or agar
    (1, 3, 25, 0, 8, 0, 360),  # black cloth
)


def with_outline_errors(lab: Tensor, tissue: Tensor) -> tuple[Tensor, Tensor]:
    """The picture, sometimes on another backdrop, and an outline that is a little off."""
    count = len(lab)
    mask = blur(tissue, 2).lerp(tissue, chance(count, 0.6)) > uniform(count, 0.2, 0.7)
    nearness = blur(tissue, 4).lerp(blur(tissue, 8), uniform(count, 0, 1) ** 2)
    patches = ramp(noise(count, log_uniform(count, 6, 30)) - uniform(count, -0.6, 0.8), 0, 1)
    has_slivers = chance(count, 0.25)
    slivers = has_slivers * (nearness > 0.7 - patches * uniform(count, 0.35, 0.62))

    backdrop = colours(count, _BACKDROPS)
    backdrop = backdrop * (1 + noise(count, log_uniform(count, 0.8, 8)) * uniform(count, 0, 0.2))
    is_backdrop = 1 - ramp(blur(tissue, 1), uniform(count, 0.3, 0.7), 0.95)
    lab = lab.lerp(
        backdrop, is_backdrop * torch.maximum(has_slivers * chance(count, 0.75), chance(count, 0.3))
    )
    return lab, torch.maximum(mask.float(), slivers)
