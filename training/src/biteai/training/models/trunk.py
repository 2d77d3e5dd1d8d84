"""From uint8 pixels as [N, H, W, 3] to a feature map."""

import itertools
from collections.abc import Sequence
from typing import Self

import timm
import torch
from torch import Tensor, nn

from biteai.shared.schemas.models import IMAGENET_MEAN, IMAGENET_STD


class Normalize(nn.Module):
    """From uint8 pixels to the layout and range that convolutions take."""

    mean: Tensor
    scale: Tensor

    def __init__(self, mean: Sequence[float] = IMAGENET_MEAN, std: Sequence[float] = IMAGENET_STD) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(1, 3, 1, 1) * 255)
        self.register_buffer("scale", 1 / (torch.tensor(std).view(1, 3, 1, 1) * 255))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) * self.scale


class AutoExposure(Normalize):
    """Brings every photo to one brightness first, so that dim light and dark skin change the features less."""

    MEAN_LEVEL = 140.0

    def forward(self, pixels: Tensor) -> Tensor:
        images = pixels.permute(0, 3, 1, 2).float()
        gain = self.MEAN_LEVEL / images.mean((1, 2, 3), keepdim=True).clamp(min=8)
        return images * (gain * self.scale) - self.mean * self.scale


class Trunk(nn.Module):
    """From pixels to a feature map, in stages that can be frozen."""

    def __init__(self, *stages: nn.Module, auto_exposure: bool = False) -> None:
        super().__init__()
        self.normalize = AutoExposure() if auto_exposure else Normalize()
        self.stages = nn.Sequential(*stages)
        self.channels = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d)][-1].out_channels
        self.frozen_stages = 0

    @classmethod
    def mobile(cls, backbone: str, pretrained: bool, auto_exposure: bool) -> Self:
        """The stem and first six stages of a timm MobileNet."""
        parts = dict(timm.create_model(backbone, pretrained=pretrained).named_children())
        stem = nn.Sequential(parts["conv_stem"], parts["bn1"])
        return cls(stem, *list(parts["blocks"].children())[:6], auto_exposure=auto_exposure)

    @classmethod
    def separable(cls) -> Self:
        """The paper's student (section 3.4). It gives no widths; these give its size, and the teacher's descriptor."""

        def unit(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Module:
            conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
            return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

        widths, strides = (16, 48, 96, 128, 256, 256, 384, 576, 576), (2, 2, 1, 2, 1, 2, 1, 1)
        blocks = (
            nn.Sequential(unit(inputs, inputs, 3, stride, groups=inputs), unit(inputs, outputs, 1))
            for (inputs, outputs), stride in zip(itertools.pairwise(widths), strides, strict=True)
        )
        return cls(unit(3, widths[0], 3, stride=2), *blocks)

    def freeze(self, stages: int) -> None:
        """The first stages see the most pixels and learn the least, so freezing them saves the most time."""
        self.frozen_stages = stages
        for index, stage in enumerate(self.stages):
            stage.requires_grad_(index >= stages)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for stage in list(self.stages)[: self.frozen_stages]:
            stage.eval()
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.stages(self.normalize(pixels))
        return features
