"""What teacher and student both learn from: the labels and, given an expert, its lessons."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from biteai.training.batches import Batch, Renderer, ViewBank
from biteai.training.data import FITTED_SPLITS, balancing_weights, own_labels, soft_labels
from biteai.training.held_out import HeldOut
from biteai.training.job import Job
from biteai.training.lessons import Lessons
from biteai.training.loop import Task
from biteai.training.losses import attention_drift, attention_entropy, label_loss, logit_distillation
from biteai.training.networks import AttentionNet, Output

EMBEDDING_SIZE = 192


@dataclass(frozen=True)
class Feed:
    """How photos reach the network."""

    training_size: int
    input_size: int
    # With one view, as in the paper, each file is seen once an epoch, as it is and under its own label.
    views: int
    # Whether the export also sees the mirror image, and is wary of skin that training lacked.
    guarded: bool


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


class Learner(nn.Module):
    """A network with a layer, dropped after training, that predicts the expert's embedding from its descriptor."""

    def __init__(self, network: AttentionNet) -> None:
        super().__init__()
        self.network = network
        self.project = nn.Linear(network.descriptor_size, EMBEDDING_SIZE)


class Course:
    """The photos and targets of one run."""

    def __init__(self, job: Job, feed: Feed, objective: Objective, expert: Path | None) -> None:
        as_filed = feed.views == 1 and expert is None
        dataset = job.dataset if as_filed else job.dataset.originals()
        photos = dataset.skin(*FITTED_SPLITS) if expert else dataset.skin("train")
        self.objective = objective
        self.lessons = Lessons.load(expert, photos, dataset.classes, job.device) if expert else None
        self.labels = torch.from_numpy((own_labels if as_filed else soft_labels)(photos, dataset.classes)).to(
            job.device
        )
        self.weights = None if as_filed else balancing_weights(photos)
        self.views = ViewBank(photos, Renderer.of_pixels(feed.training_size, feed.views), job.work)
        self.held_out = HeldOut(job, Renderer.of_pixels(feed.input_size))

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
            return batch.inputs, [(1.0, batch)]
        share = float(torch.distributions.Beta(self.objective.mixup, self.objective.mixup).sample())
        other = Batch(*(part.roll(1, 0) for part in batch))
        return torch.lerp(other.inputs.float(), batch.inputs.float(), share), [(share, batch), (1 - share, other)]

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
        return self.held_out.score(lambda pixels: network(pixels).logits)
