"""What teacher and student minimise, and the photos that they do it on."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from biteai.training.data.dataset import FITTED_SPLITS, NOT_SKIN, Dataset, Photo
from biteai.training.data.loader import Batch, DataLoader, Renderer
from biteai.training.data.sampling import source_weights
from biteai.training.engine.loop import Task
from biteai.training.engine.losses import attention_drift, attention_entropy, label_loss, logit_distillation
from biteai.training.engine.soft_targets import SoftTargets
from biteai.training.engine.targets import Targets, build_targets
from biteai.training.engine.validation import Validator
from biteai.training.job import Job
from biteai.training.models.attention import Architecture, AttentionNet, Output

EMBEDDING_SIZE = 192
NOT_SKIN_SHARE = 0.1


@dataclass(frozen=True)
class DataConfig:
    training_size: int
    input_size: int
    views: int

    @property
    def as_in_the_paper(self) -> bool:
        """Each file is seen once an epoch, as it is, and only its species is learned."""
        return self.views == 1


@dataclass(frozen=True)
class Objective:
    """The weight of each term of the loss."""

    labels: float = 0.5
    patterns: float = 2.0
    skin: float = 0.5
    smoothing: float = 0.1
    entropy: float = 0.01
    drift: float = 0.5
    mixup: float = 0.2
    expert_logits: float = 1.0
    expert_temperature: float = 2.0
    expert_embedding: float = 4.0


class ProjectedNet(nn.Module):
    """A network with a layer, dropped after training, that predicts the expert's embedding from its descriptor."""

    def __init__(self, network: AttentionNet) -> None:
        super().__init__()
        self.network = network
        self.project = nn.Linear(network.descriptor_size, EMBEDDING_SIZE)


def architecture_for(dataset: Dataset, config: DataConfig) -> Architecture:
    if config.as_in_the_paper:
        return Architecture(classes=len(dataset.classes))
    skin_head = any(photo.label == NOT_SKIN for photo in dataset.split("train"))
    return Architecture(
        classes=len(dataset.classes), patterns=len(dataset.patterns), skin_head=skin_head, auto_exposure=True
    )


class TrainingSet:
    """The photos and targets of one run."""

    def __init__(self, job: Job, config: DataConfig, expert: Path | None, without: Collection[str] = ()) -> None:
        """`without` names sources to leave out."""
        as_filed = config.as_in_the_paper and expert is None
        dataset = job.dataset if as_filed else job.dataset.originals()

        def teaches(photo: Photo) -> bool:
            if config.as_in_the_paper:
                return photo.label != NOT_SKIN and bool(photo.label or expert)
            return photo.source not in without and bool(photo.label or photo.pattern_votes or expert)

        self.photos = list(filter(teaches, dataset.split(*FITTED_SPLITS)))
        soft_targets = SoftTargets.load(expert, self.photos, dataset) if expert else None
        self.targets = build_targets(self.photos, dataset, soft_targets, as_filed, job.device)
        self.weights = None if as_filed else source_weights(self.photos, NOT_SKIN_SHARE)
        self.loader = DataLoader(self.photos, Renderer.of_pixels(config.training_size, config.views), job.work)
        self.validator = Validator(job, Renderer.of_pixels(config.input_size))
        self._log_prior = 0.0 if self.weights is None else self._log_class_shares(torch.from_numpy(self.weights))

    def task(
        self,
        name: str,
        model: ProjectedNet,
        objective: Objective,
        extra: Callable[[Tensor, Output], Tensor] | None = None,
        **settings: object,
    ) -> Task:
        def loss(batch: Batch) -> Tensor:
            pixels, shares = _mix_up(batch, objective.mixup)
            output = model.network(pixels)
            total = objective.entropy * attention_entropy(output.attention)
            total = total + objective.drift * attention_drift(output.attention, output.features)
            for share, source in shares:
                total = total + share * self._target_loss(model, objective, output, self.targets.of(source))
            return total + extra(pixels, output) if extra else total

        def validate(average: nn.Module) -> dict[str, float]:
            network = average.get_submodule("network")
            return self.validator.score(lambda pixels: network(pixels).served())

        digest = hashlib.sha256(b"".join(table.cpu().numpy().tobytes() for table in self.targets)).hexdigest()[:12]
        settings |= {"objective": asdict(objective), "targets": digest}
        return Task(name, self.loader, self.weights, loss, validate, settings)

    def _log_class_shares(self, weights: Tensor) -> Tensor:
        labels = self.targets.labels[:, 0]
        return (weights.to(labels.device) @ labels).clamp(min=1).log()

    def _target_loss(self, model: ProjectedNet, objective: Objective, output: Output, targets: Targets) -> Tensor:
        # Logit adjustment: the class shares of the draws are added here, so that the network does not learn them.
        total = label_loss(output.logits + self._log_prior, targets.labels, objective.smoothing)
        skin = targets.is_skin[:, 0] > 0
        if targets.expert_logits.numel() and skin.any():
            logits = logit_distillation(output.logits[skin], targets.expert_logits[skin], objective.expert_temperature)
            similarity = functional.cosine_similarity(model.project(output.descriptor), targets.expert_embeddings)
            total = (
                objective.labels * total
                + objective.expert_logits * logits
                + objective.expert_embedding * (1 - similarity[skin]).mean()
            )
        if output.pattern_logits is not None:
            total = total + objective.patterns * label_loss(output.pattern_logits, targets.patterns)
        if output.skin_logits is not None:
            total = total + objective.skin * functional.cross_entropy(output.skin_logits, skin.long())
        return total


def _mix_up(batch: Batch, alpha: float) -> tuple[Tensor, list[tuple[float, Batch]]]:
    if not alpha:
        return batch.inputs, [(1.0, batch)]
    share = float(torch.distributions.Beta(alpha, alpha).sample())
    other = Batch(*(part.roll(1, 0) for part in batch))
    return torch.lerp(other.inputs.float(), batch.inputs.float(), share), [(share, batch), (1 - share, other)]
