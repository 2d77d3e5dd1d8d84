"""New pictures out of a batch of views. They have no label, and need none: the expert answers for them."""

import math

import torch
from torch import Tensor
from torch.nn import functional

_TURNED_SHARE, _BLENDED_SHARE, _PASTED_SHARE = 0.4, 0.2, 0.3


def mirror_and_turn(pixels: Tensor) -> Tensor:
    """The whole batch alike, by right angles, which changes no label."""
    mirror, turns = divmod(int(torch.randint(8, ())), 4)
    return (pixels.flip(2) if mirror else pixels).rot90(turns, (1, 2))


def mix(pixels: Tensor, is_skin: Tensor) -> tuple[Tensor, Tensor]:
    """The new pictures, and which of them show two photos. Only skin is mixed, so what was skin still is."""
    images = _turn_and_zoom(mirror_and_turn(pixels).permute(0, 3, 1, 2).float())
    partners = torch.randperm(len(images), device=images.device)
    # In the host's colour, so that a pasted mark lies on the same skin.
    gains = images.mean((2, 3), keepdim=True) / images[partners].mean((2, 3), keepdim=True).clamp(min=8)
    kinds = torch.where((is_skin & is_skin[partners]).view(-1, 1, 1, 1), _uniform(images, 0, 1), 1)
    shares = torch.where(kinds < _BLENDED_SHARE, _uniform(images, 0, 0.5), _soft_discs(images))
    mixed = kinds < _BLENDED_SHARE + _PASTED_SHARE
    images = torch.lerp(images, (images[partners] * gains).clamp(max=255), shares * mixed)
    return images.permute(0, 2, 3, 1), mixed.flatten()


def shrink(pixels: Tensor, size: int) -> Tensor:
    """Bicubic, since a view has been softened once already and a served photo is resized only once."""
    images = functional.interpolate(pixels.permute(0, 3, 1, 2), size, mode="bicubic", antialias=True)
    return images.clamp(0, 255).permute(0, 2, 3, 1).contiguous()


def _uniform(images: Tensor, low: float, high: float) -> Tensor:
    return images.new_empty(len(images), 1, 1, 1).uniform_(low, high)


def _turn_and_zoom(images: Tensor) -> Tensor:
    angles, sides = _uniform(images, -math.pi, math.pi), _uniform(images, 0.7, 1)
    cos, sin, zero = sides * angles.cos(), sides * angles.sin(), torch.zeros_like(angles)
    matrices = torch.cat([cos, -sin, zero, sin, cos, zero], 1).view(-1, 2, 3)
    grid = functional.affine_grid(matrices, list(images.shape), align_corners=False)
    turned = functional.grid_sample(images, grid, padding_mode="reflection", align_corners=False)
    return torch.where(_uniform(images, 0, 1) < _TURNED_SHARE, turned, images)


def _soft_discs(images: Tensor) -> Tensor:
    steps = torch.linspace(0, 1, images.shape[-1], device=images.device)
    distances = torch.hypot(steps - _uniform(images, 0.25, 0.75), steps[:, None] - _uniform(images, 0.25, 0.75))
    return ((_uniform(images, 0.2, 0.55) - distances) / 0.12).clamp(0, 1)
