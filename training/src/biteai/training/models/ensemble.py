"""The four CNNs of the end-to-end paper (section 2.6) and their stack."""

from collections.abc import Sequence

import timm
import torch
from torch import Tensor, nn

from biteai.shared.schemas.models import IMAGENET_STD
from biteai.training.models.trunk import Normalize

INPUT_SIZE = 224


class Member(nn.Module):
    """In two parts, so that what the frozen one makes of a photo can be cached."""

    def __init__(self, backbone: str, frozen: nn.Sequential, trained: nn.Sequential) -> None:
        super().__init__()
        self.backbone, self.frozen, self.trained = backbone, frozen.requires_grad_(False).eval(), trained

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.trained(self.frozen(pixels))
        return logits


class Stack(nn.Module):
    def __init__(self, members: Sequence[Member], classes: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.fuse = nn.Sequential(*_dense(len(members) * classes, 64), nn.Linear(64, classes))

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.fuse(torch.cat([member(pixels).softmax(1) for member in self.members], dim=1))
        return logits


def build_member(name: str, densenet: str, classes: int, mean: Sequence[float], pretrained: bool) -> Member:
    """`mean` is the training photos' own, which the paper subtracts."""
    backbone = {
        "mobilenetv2": "mobilenetv2_100.ra_in1k",
        "vgg16": "vgg16.tv_in1k",
        "inception": "inception_v3.tv_in1k",
    }.get(name, densenet)
    model = timm.create_model(backbone, pretrained=pretrained)
    parts, pool = dict(model.named_children()), [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    match name:
        case "mobilenetv2":
            frozen = [parts[part] for part in ("conv_stem", "bn1", "blocks", "conv_head", "bn2")]
            trained = [nn.Conv2d(1280, 256, 3, padding=1), nn.ReLU(), *pool, *_dense(256, 64, 0.1), *_dense(64, 32)]
        case "vgg16":
            # The paper's first ten layers are the first three blocks.
            layers = list(parts["features"].children())
            frozen, trained = layers[:17], [*layers[17:], nn.Flatten(), *_dense(512 * 49, 512, 0.2), *_dense(512, 256)]
        case "inception":
            # Keras calls this layer mixed4. Cutting there was the best of the paper's three variants.
            frozen = list(parts.values())[: list(parts).index("Mixed_6b") + 1]
            trained = [nn.Flatten(), *_dense(768 * 144, 1024, 0.2)]
        case _:
            width, frozen = model.get_classifier().in_features, [parts["features"], *pool]  # type: ignore[operator]
            trained = [
                nn.BatchNorm1d(width),
                nn.Dropout(0.2),
                *_dense(width, 2048, 0.2),
                *_dense(2048, 512, 0.2),
                *_dense(512, 128),
            ]
    last = [layer for layer in trained if isinstance(layer, nn.Linear)][-1]
    normalize = Normalize(mean, timm.get_pretrained_cfg_value(backbone, "std") or IMAGENET_STD)
    return Member(
        backbone, nn.Sequential(normalize, *frozen), nn.Sequential(*trained, nn.Linear(last.out_features, classes))
    )


def _dense(inputs: int, outputs: int, dropout: float = 0) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)]
