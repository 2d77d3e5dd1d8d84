"""Skin or not."""

from torch import Tensor, nn

from biteai.training.models.trunk import Trunk

GATE_BACKBONE = "mobilenetv2_100.ra_in1k"


class GateNet(nn.Module):
    """MobileNetV2 without its widest layers, under the dense head of the end-to-end paper."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.trunk = Trunk.mobile(GATE_BACKBONE, pretrained, auto_exposure=True)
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
