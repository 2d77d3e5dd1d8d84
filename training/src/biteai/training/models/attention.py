"""The teacher and the student: attention pooling under a species head, and heads for the pattern and for skin."""

import copy
from typing import Literal, NamedTuple, Self

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from biteai.training.models.trunk import Trunk

TEACHER_BACKBONE = "mobilenetv3_small_100.lamb_in1k"
_HIDDEN = 128


class Architecture(BaseModel):
    """With a model's weights, all that it takes to build the network again. The manifest keeps it."""

    classes: int
    patterns: int = 0
    skin_head: bool = False
    auto_exposure: bool = False
    trunk: Literal["teacher", "student", "separable"] = "teacher"


class Output(NamedTuple):
    logits: Tensor
    attention: Tensor
    descriptor: Tensor
    features: Tensor
    pattern_logits: Tensor | None = None
    skin_logits: Tensor | None = None

    def served(self) -> dict[str, Tensor]:
        """In the order of a model file's outputs."""
        outputs = {name: getattr(self, name) for name in ("logits", "attention", "pattern_logits", "skin_logits")}
        return {name: output for name, output in outputs.items() if output is not None}


class AttentionNet(nn.Module):
    """Classifies the average of the feature map joined with its attention-weighted average."""

    def __init__(self, architecture: Architecture, pretrained: bool = False) -> None:
        super().__init__()
        self.architecture = architecture
        if architecture.trunk == "separable":
            self.trunk = Trunk.separable()
        else:
            self.trunk = Trunk.mobile(TEACHER_BACKBONE, pretrained, architecture.auto_exposure)
        if architecture.trunk == "student":
            self._drop_last_block()
        self.attend = nn.Conv2d(self.trunk.channels, 1, 1)
        # Even at first: the entropy term would otherwise sharpen whatever a random start happened to prefer.
        nn.init.zeros_(self.attend.weight)
        self.descriptor_size = 2 * self.trunk.channels
        self.hidden = nn.Sequential(nn.Dropout(0.2), nn.Linear(self.descriptor_size, _HIDDEN), nn.Hardswish())
        self.species_head = nn.Linear(_HIDDEN, architecture.classes)
        self.pattern_head = nn.Linear(_HIDDEN, architecture.patterns) if architecture.patterns else None
        self.skin_head = nn.Linear(_HIDDEN, 2) if architecture.skin_head else None
        self.pattern_evidence = PatternEvidence(architecture.patterns, architecture.classes)

    def forward(self, pixels: Tensor) -> Output:
        features = self.trunk(pixels)
        scores = self.attend(features)
        attention = scores.flatten(1).softmax(1).view_as(scores)
        descriptor = torch.cat([features.mean((2, 3)), (features * attention).sum((2, 3))], dim=1)
        return Output(attention=attention[:, 0], descriptor=descriptor, features=features, **self.classify(descriptor))

    def classify(self, descriptor: Tensor) -> dict[str, Tensor]:
        """The logits of each head that the network has."""
        hidden = self.hidden(descriptor)
        outputs = {"logits": self.species_head(hidden)}
        if self.pattern_head is not None:
            outputs["pattern_logits"] = self.pattern_head(hidden)
            outputs["logits"] = outputs["logits"] + self.pattern_evidence(outputs["pattern_logits"])
        if self.skin_head is not None:
            outputs["skin_logits"] = self.skin_head(hidden)
        return outputs

    def heads(self) -> nn.Module:
        """Every layer after the descriptor."""
        return nn.ModuleList(filter(None, (self.hidden, self.species_head, self.pattern_head, self.skin_head)))

    def as_student(self) -> Self:
        student = copy.deepcopy(self)
        student.architecture = self.architecture.model_copy(update={"trunk": "student"})
        student._drop_last_block()
        return student

    def _drop_last_block(self) -> None:
        """It holds over a quarter of the weights."""
        self.trunk.stages[-2] = nn.Sequential(*list(self.trunk.stages[-2].children())[:-1])


class PatternEvidence(nn.Module):
    """How likely each class is to leave the pattern that was seen, as logits to add to the species head's.

    The pattern holds from one publisher to the next, so the species head has that much less to learn from their looks.
    """

    likelihood: Tensor

    def __init__(self, patterns: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("likelihood", torch.ones(patterns, classes))

    def fit(self, patterns: Tensor, labels: Tensor) -> None:
        counts = patterns.T @ labels + 1
        self.likelihood.copy_(counts / counts.sum(0))

    def forward(self, pattern_logits: Tensor) -> Tensor:
        return (pattern_logits.detach().softmax(-1) @ self.likelihood).log()
