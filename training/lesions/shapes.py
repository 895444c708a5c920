"""Where painted lesions lie. A pattern gives each pixel's depth in a lesion, which is negative outside."""

import torch
from torch import Tensor

from training.lesions.fields import (
    SIDE,
    blur,
    chance,
    log_uniform,
    noise,
    noise_at,
    turned_axes,
    uniform,
)


def lesion_depth(tissue: Tensor, veins: Tensor, most_cover: Tensor) -> Tensor:
    """Each leaf gets one pattern. The number of leaves is a multiple of eight."""
    order = torch.randperm(len(tissue))
    patterns = (_spots, _spots, _rot, _blotches, _specks, _blight, _blight, _mines_or_angular)
    depths = [
        pattern(tissue[chosen], veins[chosen], most_cover[chosen])
        for pattern, chosen in zip(patterns, order.chunk(len(patterns)), strict=True)
    ]
    return torch.cat(depths)[order.argsort()]


def _spots(tissue: Tensor, veins: Tensor, most_cover: Tensor) -> Tensor:
    count = len(tissue)
    radii = log_uniform(count, 2.5, 24) * log_uniform(count, 0.45, 1.5, 14)
    return _discs(tissue, radii, stretch=1 + chance(count, 0.25) * log_uniform(count, 0.3, 5))


def _rot(tissue: Tensor, veins: Tensor, most_cover: Tensor) -> Tensor:
    """One or two round lesions, as grow from a drop of inoculum."""
    count = len(tissue)
    widest = (most_cover * tissue.sum((2, 3), keepdim=True) / 3).sqrt()
    radii = widest * uniform(count, 0.2, 1) * torch.tensor([1, 0.5]).view(1, 2, 1, 1)
    return _discs(tissue, radii + 2, stretch=log_uniform(count, 1, 1.4))


def _discs(tissue: Tensor, radii: Tensor, stretch: Tensor) -> Tensor:
    count, most = radii.shape[:2]
    size = radii[:, :1]
    wobble = noise(count, size * uniform(count, 0.3, 0.8), 2) * size * uniform(count, 0, 0.22)
    along, across = turned_axes(count)
    along, across = along / stretch + wobble[:, :1], across + wobble[:, 1:]
    # Many diseases start at the tip or the margin.
    odds = tissue * torch.lerp(tissue, (1.01 - blur(tissue, 16)) ** 3, chance(count, 0.3))
    odds *= blur(tissue, 4) > 0.6
    centres = torch.multinomial(odds.flatten(1) + 1e-12, most)
    x, y = (axis.flatten(1).gather(1, centres)[..., None, None] for axis in (along, across))
    is_absent = torch.arange(most).view(1, -1, 1, 1) > uniform(count, 0, most)
    return (radii - SIDE * is_absent - torch.hypot(along - x, across - y)).amax(1, keepdim=True)


def _blotches(tissue: Tensor, veins: Tensor, most_cover: Tensor) -> Tensor:
    count = len(tissue)
    size = log_uniform(count, 3, 14)
    stretch = 1 + chance(count, 0.2) * log_uniform(count, 1, 8)
    field = noise(count, size, stretch=stretch) + uniform(count, 0, 0.9) * noise(count, 35.0)
    field -= chance(count, 0.3) * veins * 0.15
    return (field - _level(field, tissue, most_cover * log_uniform(count, 0.03, 0.8))) * size * 1.4


def _specks(tissue: Tensor, veins: Tensor, most_cover: Tensor) -> Tensor:
    count = len(tissue)
    size = log_uniform(count, 1.3, 3.5)
    stretch = 1 + chance(count, 0.25) * log_uniform(count, 0.5, 4)
    field = noise(count, size, stretch=stretch) + uniform(count, 0, 0.7) * noise(count, 25.0)
    return (field - _level(field, tissue, log_uniform(count, 0.008, 0.3))) * size * 1.4


def _blight(tissue: Tensor, veins: Tensor, most_cover: Tensor) -> Tensor:
    """Large dead areas, which often spread from the margin or from one end."""
    count = len(tissue)
    size = log_uniform(count, 12, 40)
    field = noise(count, size) + uniform(count, 0.05, 0.35) * noise(count, size / 4)
    field += chance(count, 0.5) * turned_axes(count)[0] / 35
    field -= chance(count, 0.5) * blur(tissue, 16) * uniform(count, 2, 9)
    cover = most_cover * uniform(count, 0.15, 1) ** 1.5
    slope = torch.hypot(*torch.gradient(field, dim=(2, 3))).mean((2, 3), keepdim=True)
    return (field - _level(field, tissue, cover)) / slope


def _mines_or_angular(tissue: Tensor, veins: Tensor, most_cover: Tensor) -> Tensor:
    count = len(tissue)
    # A level line of noise winds as a larva does.
    path = noise(count, log_uniform(count, 5, 14))
    distance = path.abs() / (torch.hypot(*torch.gradient(path, dim=(2, 3))) + 1e-3)
    district = noise(count, 25.0)
    within = district - _level(district, tissue, uniform(count, 0.1, 0.6))
    mines = torch.minimum(uniform(count, 1, 3) * (1 + 0.4 * within.clamp(0, 2)) - distance, 30 * within)

    # Spots that small veins confine are whole cells of a bent grid.
    size = log_uniform(count, 5, 16)
    along, across = turned_axes(count)
    bend = noise(count, size, 2) * 0.3
    cells = noise_at(
        *(1.5 * (axis / size + bend[:, i, None]).floor() for i, axis in enumerate((along, across)))
    )
    is_inside = cells > _level(cells, tissue, log_uniform(count, 0.02, 0.35))
    angular = 3 * (blur(is_inside.float(), 1) - 0.5) + 8 * (blur(is_inside.float(), 4) - 0.35).clamp(max=0)
    return torch.lerp(mines, angular + 2 * is_inside, chance(count, 0.45))


def _level(field: Tensor, tissue: Tensor, cover: Tensor) -> Tensor:
    """The value that the field exceeds on this share of the tissue."""
    is_tissue = tissue[..., ::4, ::4].flatten(1) > 0.5
    ranked = torch.where(is_tissue, field[..., ::4, ::4].flatten(1), -99).sort(descending=True).values
    rank = (cover.flatten(1) * is_tissue.sum(1, keepdim=True)).long()
    return ranked.gather(1, rank)[..., None, None]
