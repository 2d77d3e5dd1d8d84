"""What teacher and student both learn from: the labels and, given an expert, its lessons."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from biteai.training.batches import Batch, ViewBank
from biteai.training.data import FITTED_SPLITS, balancing_weights, soft_labels
from biteai.training.job import Job
from biteai.training.lessons import Lessons
from biteai.training.loop import Task
from biteai.training.losses import attention_drift, attention_entropy, label_loss, logit_distillation
from biteai.training.networks import AttentionNet, Output

TRAINING_SIZE = 192
# Training views are crops, so a whole photo needs more pixels to show a bite at the same scale.
INPUT_SIZE = 224
EMBEDDING_SIZE = 192
VIEWS = 12


@dataclass(frozen=True)
class Objective:
    labels: float = 0.5
    smoothing: float = 0.1
    entropy: float = 0.01
    drift: float = 0.5
    mixup: float = 0.2
    expert_logits: float = 1.0
    expert_temperature: float = 2.0
    expert_embedding: float = 4.0


# For a network that imitates others. They answer for any mixture of views, and the labels and lessons only for
# photos already learned: leaning on those again would teach the photos by heart.
IMITATION = Objective(labels=0.1, entropy=0, drift=0, mixup=0.4, expert_logits=0.2, expert_embedding=0.5)


class Learner(nn.Module):
    """A network with a layer, dropped after training, that predicts the expert's embedding from its descriptor."""

    def __init__(self, network: AttentionNet) -> None:
        super().__init__()
        self.network = network
        self.project = nn.Linear(network.descriptor_size, EMBEDDING_SIZE)


class Course:
    """The photos and targets of one run."""

    def __init__(self, job: Job, objective: Objective, expert: Path | None) -> None:
        classes = job.dataset.classes
        photos = job.dataset.skin(*FITTED_SPLITS) if expert else job.dataset.skin("train")
        self.job, self.objective = job, objective
        self.lessons = Lessons.load(expert, photos, classes, job.device) if expert else None
        self.labels = torch.from_numpy(soft_labels(photos, classes)).to(job.device)
        self.weights = balancing_weights(photos)
        self.views = ViewBank(photos, TRAINING_SIZE, VIEWS, job.work)
        self.held_out = {
            split: (ViewBank(held, INPUT_SIZE, 1, job.work), torch.tensor([classes.index(p.label) for p in held]))
            for split in ("validation", "outside")
            if (held := [photo for photo in job.dataset.split(split) if photo.label in classes])
        }

    def task(
        self, name: str, learner: Learner, extra: Callable[[Tensor, Output], Tensor] | None = None, **settings: object
    ) -> Task:
        def loss(batch: Batch) -> Tensor:
            pixels, shares = self._mix(batch)
            output = learner.network(pixels)
            total = self.objective.entropy * attention_entropy(output.attention)
            total = total + self.objective.drift * attention_drift(output.attention, output.features)
            for share, source in shares:
                total = total + share * self._target_loss(learner, output, source)
            return total + extra(pixels, output) if extra else total

        lessons = self.lessons and hashlib.sha256(self.lessons.logits.cpu().numpy().tobytes()).hexdigest()[:12]
        settings |= {"objective": asdict(self.objective), "lessons": lessons}
        return Task(name, self.views, self.weights, loss, self._validate, settings)

    def _mix(self, batch: Batch) -> tuple[Tensor, list[tuple[float, Batch]]]:
        if not self.objective.mixup:
            return batch.pixels, [(1.0, batch)]
        share = float(torch.distributions.Beta(self.objective.mixup, self.objective.mixup).sample())
        other = Batch(*(part.roll(1, 0) for part in batch))
        return torch.lerp(other.pixels.float(), batch.pixels.float(), share), [(share, batch), (1 - share, other)]

    def _target_loss(self, learner: Learner, output: Output, batch: Batch) -> Tensor:
        objective = self.objective
        supervised = label_loss(output.logits, self.labels[batch.rows], objective.smoothing)
        if self.lessons is None:
            return supervised
        lessons = self.lessons.about(batch)
        logits = logit_distillation(output.logits, lessons.logits, objective.expert_temperature)
        likeness = functional.cosine_similarity(learner.project(output.descriptor), lessons.embeddings)
        return (
            objective.labels * supervised
            + objective.expert_logits * logits
            + objective.expert_embedding * (1 - likeness).mean()
        )

    def _validate(self, learner: nn.Module) -> dict[str, float]:
        network = learner.get_submodule("network")
        scores = {}
        for split, (views, truth) in self.held_out.items():
            logits = torch.cat([network(pixels.to(self.job.device)).logits.cpu() for pixels in views.plain()])
            scores[f"{split}_top1"] = float(np.mean((logits.argmax(1) == truth).numpy()))
            scores[f"{split}_loss"] = float(functional.cross_entropy(logits, truth))
        return scores
