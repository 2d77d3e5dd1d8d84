"""The gate, the teacher and the student. Each takes uint8 pixels as [N, H, W, 3]."""

import copy
from typing import NamedTuple, Self

import timm
import torch
from torch import Tensor, nn

from biteai.shared.bundle import Preprocessing

TEACHER_BACKBONE = "mobilenetv3_small_100.lamb_in1k"
GATE_BACKBONE = "mobilenetv2_100.ra_in1k"


class Output(NamedTuple):
    logits: Tensor
    attention: Tensor
    descriptor: Tensor
    features: Tensor


class Trunk(nn.Module):
    """Normalisation, then the stem and first `stages` stages of a timm MobileNet."""

    mean: Tensor
    scale: Tensor

    def __init__(self, backbone: str, stages: int, pretrained: bool) -> None:
        super().__init__()
        parts = dict(timm.create_model(backbone, pretrained=pretrained).named_children())
        self.stages = nn.Sequential(
            nn.Sequential(parts["conv_stem"], parts["bn1"]), *list(parts["blocks"].children())[:stages]
        )
        self.channels = [layer for layer in self.modules() if isinstance(layer, nn.Conv2d)][-1].out_channels
        fields = Preprocessing.model_fields
        self.register_buffer("mean", torch.tensor(fields["mean"].default).view(1, 3, 1, 1) * 255)
        self.register_buffer("scale", 1 / (torch.tensor(fields["std"].default).view(1, 3, 1, 1) * 255))
        self.frozen_stages = 0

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
        features: Tensor = self.stages((pixels.permute(0, 3, 1, 2).float() - self.mean) * self.scale)
        return features


class GateNet(nn.Module):
    """MobileNetV2 without its widest layers, under the dense head of the end-to-end paper."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.trunk = Trunk(GATE_BACKBONE, 6, pretrained)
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

    def __init__(self, classes: int, pretrained: bool) -> None:
        super().__init__()
        self.trunk = Trunk(TEACHER_BACKBONE, 6, pretrained)
        self.attend = nn.Conv2d(self.trunk.channels, 1, 1)
        # Even at first: the entropy term would otherwise sharpen whatever a random start happened to prefer.
        nn.init.zeros_(self.attend.weight)
        self.descriptor_size = 2 * self.trunk.channels
        self.head = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(self.descriptor_size, 128), nn.Hardswish(), nn.Linear(128, classes)
        )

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
