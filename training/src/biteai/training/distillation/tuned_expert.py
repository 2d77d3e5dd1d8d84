"""The expert with its backbone fine-tuned on the patterns."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from biteai.training.data.dataset import Photo
from biteai.training.data.labels import soft_patterns
from biteai.training.data.loader import Batch, Renderer
from biteai.training.data.sampling import source_weights
from biteai.training.data.stream import StreamConfig, ViewStream
from biteai.training.distillation.mixing import mirror_and_turn
from biteai.training.engine.expert_heads import Embedded, ExpertHeads
from biteai.training.engine.features import extract_features
from biteai.training.engine.loop import Schedule, Task, fit
from biteai.training.engine.losses import label_loss, logit_distillation
from biteai.training.engine.objective import EMBEDDING_SIZE
from biteai.training.engine.validation import Validator
from biteai.training.job import Job
from biteai.training.models.expert_head import HalfWhitening
from biteai.training.models.foundation import Backbone, Embedder


@dataclass(frozen=True)
class ExpertPlan:
    views_per_photo: int = 10
    batch_size: int = 96
    learning_rate: float = 3e-5
    # How firmly the embedding is held to the frozen backbone's, which knows more than seven patterns.
    anchor: float = 2.0


class ExpertOutput(NamedTuple):
    logits: Tensor
    pattern_logits: Tensor
    embedding: Tensor
    # [photo, feature, row, column]
    patches: Tensor


class TunedExpert(nn.Module):
    def __init__(self, backbone: Backbone, data: Embedded, job: Job) -> None:
        """It starts as the frozen expert, with its heads fitted."""
        super().__init__()
        self.embedder, self._bfloat16 = Embedder(backbone), job.has_bfloat16
        self.heads = ExpertHeads([backbone], job.dataset, data.features, tune=False)
        self.heads.fit(data)
        self.whiten = HalfWhitening(self.heads.species_head.join(data.features), EMBEDDING_SIZE)

    def forward(self, pixels: Tensor) -> ExpertOutput:
        with torch.autocast(pixels.device.type, torch.bfloat16, self._bfloat16 and self.training):
            features, patches = self.embedder.encode(pixels)
        embedding = self.whiten(self.heads.species_head.join([features]))
        return ExpertOutput(**self.heads([features]), embedding=embedding, patches=patches)

    def freeze(self) -> Self:
        if self._bfloat16:
            self.embedder.vision.bfloat16()
        return self.requires_grad_(False).eval()


def fine_tune_expert(job: Job, backbone: Backbone, photos: Sequence[Photo], plan: ExpertPlan) -> TunedExpert:
    """Its species stay the frozen expert's: fine-tuned on those, it would learn who published each photo."""
    data = Embedded(list(photos), extract_features([backbone], photos, job))
    expert = TunedExpert(backbone, data, job).to(job.device)
    frozen = copy.deepcopy(expert).freeze()
    patterns = torch.from_numpy(soft_patterns(photos, job.dataset.patterns)).to(job.device)
    validator = Validator(job, Renderer.of_pixels(backbone.size))

    def loss(batch: Batch) -> Tensor:
        pixels = mirror_and_turn(batch.inputs)
        output, before = expert(pixels), frozen(pixels)
        return (
            label_loss(output.pattern_logits, patterns[batch.rows], smoothing=0.05)
            + logit_distillation(output.logits, before.logits, temperature=2)
            + plan.anchor * (1 - functional.cosine_similarity(output.embedding, before.embedding)).mean()
        )

    def validate(average: nn.Module) -> dict[str, float]:
        return validator.score(lambda pixels: average(pixels)._asdict())

    # A photo's pattern is not known to hold for its crops.
    config = StreamConfig(plan.views_per_photo * len(photos), plan.batch_size, crops=False)
    settings = {"backbone": backbone.name, **asdict(plan)}
    stream = ViewStream(photos, config, job.work, job.device)
    task = Task("expert", stream, source_weights(photos), loss, validate, settings)
    fit(expert, task, Schedule(config.epochs, plan.learning_rate), job)
    return expert.freeze()
