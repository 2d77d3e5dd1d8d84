"""The gate, the teacher and the student. Each takes uint8 pixels as [N, H, W, 3]."""

import copy
import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import timm
import torch
from torch import Tensor, nn

from biteai.shared.schemas.models import IMAGENET_MEAN, IMAGENET_STD

TEACHER_BACKBONE = "mobilenetv3_small_100.lamb_in1k"
GATE_BACKBONE = "mobilenetv2_100.ra_in1k"


class Output(NamedTuple):
    logits: Tensor
    attention: Tensor
    descriptor: Tensor
    features: Tensor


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


class Trunk(nn.Module):
    """From pixels to a feature map, in stages that can be frozen."""

    def __init__(self, *stages: nn.Module) -> None:
        super().__init__()
        self.normalize = Normalize()
        self.stages = nn.Sequential(*stages)
        self.channels = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d)][-1].out_channels
        self.frozen_stages = 0

    @classmethod
    def mobile(cls, backbone: str, pretrained: bool) -> Self:
        """The stem and first six stages of a timm MobileNet."""
        parts = dict(timm.create_model(backbone, pretrained=pretrained).named_children())
        return cls(nn.Sequential(parts["conv_stem"], parts["bn1"]), *list(parts["blocks"].children())[:6])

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


class GateNet(nn.Module):
    """MobileNetV2 without its widest layers, under the dense head of the end-to-end paper."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.trunk = Trunk.mobile(GATE_BACKBONE, pretrained)
        self.head = nn.Sequential(
            nn.BatchNorm1d(self.trunk.channels),
            nn.Dropout(0.2),
            nn.Linear(self.trunk.channels, 512),
            nn.ReLU(),
            nn.Dropout(0.2),
            nn.Linear(512, 128),
            nn.ReLU(),
            nn.Linear(128, 1),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        # A zero beside the one logit makes softmax equal the paper's sigmoid, so the gate reads like any model.
        return nn.functional.pad(self.head(self.trunk(pixels).mean((2, 3))), (1, 0))


class AttentionNet(nn.Module):
    """Classifies the average of the feature map joined with its attention-weighted average."""

    def __init__(self, trunk: Trunk, classes: int) -> None:
        super().__init__()
        self.trunk = trunk
        self.attend = nn.Conv2d(self.trunk.channels, 1, 1)
        # Even at first: the entropy term would otherwise sharpen whatever a random start happened to prefer.
        nn.init.zeros_(self.attend.weight)
        self.descriptor_size = 2 * self.trunk.channels
        self.head = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(self.descriptor_size, 128), nn.Hardswish(), nn.Linear(128, classes)
        )

    @classmethod
    def teacher(cls, classes: int, pretrained: bool) -> Self:
        return cls(Trunk.mobile(TEACHER_BACKBONE, pretrained), classes)

    def forward(self, pixels: Tensor) -> Output:
        features = self.trunk(pixels)
        scores = self.attend(features)
        attention = scores.flatten(1).softmax(1).view_as(scores)
        descriptor = torch.cat([features.mean((2, 3)), (features * attention).sum((2, 3))], dim=1)
        return Output(self.head(descriptor), attention[:, 0], descriptor, features)

    def as_student(self) -> Self:
        """A copy without the last depthwise-separable block, which holds over a quarter of the weights."""
        student = copy.deepcopy(self)
        student.trunk.stages[-2] = nn.Sequential(*list(student.trunk.stages[-2].children())[:-1])
        return student


class BothWays(nn.Module):
    """Averages a photo with its mirror image, so that the answer cannot depend on which way round it was taken."""

    def __init__(self, network: AttentionNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        output = self.network(torch.stack([pixels, pixels.flip(2)], dim=1).flatten(0, 1))
        logits, attention = output.logits.unflatten(0, (-1, 2)), output.attention.unflatten(0, (-1, 2))
        return logits.mean(1), (attention[:, 0] + attention[:, 1].flip(2)) / 2


class Wary(nn.Module):
    """Flattens the answer for skin darker than nearly all that the network trained on. The order stays as it is.

    The network has no evidence there, and nothing else would tell it so. Dim photos are treated alike.
    """

    LEAST_TRUST = 0.4

    def __init__(self, network: nn.Module, unseen: float, familiar: float) -> None:
        super().__init__()
        self.network, self.unseen, self.familiar = network, unseen, familiar

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        logits, attention = self.network(pixels)
        share = ((skin_lightness(pixels, attention) - self.unseen) / (self.familiar - self.unseen)).clamp(0, 1)
        return logits * (self.LEAST_TRUST + (1 - self.LEAST_TRUST) * share)[:, None], attention


def skin_lightness(pixels: Tensor, attention: Tensor) -> Tensor:
    """Where the network looks, so not the background's; and in red, which melanin darkens and a rash does not."""
    red = pixels[:, None, ::4, ::4, 0].float()
    return (nn.functional.avg_pool2d(red, 8)[:, 0] * attention).sum((1, 2))
