"""Function matching: on each picture, the network is taught what the expert makes of that very picture."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from biteai.training.data.dataset import Photo
from biteai.training.data.loader import Batch, Renderer
from biteai.training.data.sampling import source_weights
from biteai.training.data.stream import StreamConfig, ViewStream
from biteai.training.distillation.mixing import mix, shrink
from biteai.training.distillation.tuned_expert import ExpertOutput, TunedExpert
from biteai.training.engine.loop import Schedule, Task, fit
from biteai.training.engine.losses import attention_drift, attention_entropy, logit_distillation
from biteai.training.engine.objective import NOT_SKIN_SHARE, Objective, ProjectedNet
from biteai.training.engine.targets import barred_patterns, build_targets
from biteai.training.engine.validation import Validator
from biteai.training.job import Job
from biteai.training.models.attention import Output

BATCH_SIZE = 256
_TEMPERATURE = 2


@dataclass(frozen=True)
class MatchingPlan:
    views: int
    learning_rate: float
    weight_decay: float = 0.05
    freeze_batch_norm: bool = False
    # The weight of each term of the loss.
    species: float = 1.0
    patterns: float = 2.0
    embedding: float = 8.0
    patches: float = 8.0


class MatchingNet(nn.Module):
    """With one more layer to drop after training, which predicts the expert's patch features from the feature map."""

    def __init__(self, model: ProjectedNet, expert: TunedExpert) -> None:
        super().__init__()
        self.model = model
        self.project_patches = nn.Conv2d(model.network.trunk.channels, expert.embedder.vision.config.hidden_size, 1)


class Matcher:
    """Teaches networks from one expert, on one set of photos."""

    def __init__(self, job: Job, expert: TunedExpert, photos: Sequence[Photo], size: int) -> None:
        self._job, self._expert, self._photos, self._size = job, expert, photos, size
        self.targets = build_targets(photos, job.dataset, None, as_filed=False, device=job.device)
        self._barred = barred_patterns(self.targets.patterns[:, 0], job.dataset.patterns)
        self._validator = Validator(job, Renderer.of_pixels(size))

    def fit(self, name: str, net: MatchingNet, plan: MatchingPlan, **settings: object) -> None:
        def validate(average: nn.Module) -> dict[str, float]:
            network = average.get_submodule("model.network")
            return self._validator.score(lambda pixels: network(pixels).served())

        config = StreamConfig(plan.views, BATCH_SIZE, repeats=3)
        task = Task(
            name,
            ViewStream(self._photos, config, self._job.work, self._job.device),
            source_weights(self._photos, NOT_SKIN_SHARE),
            lambda batch: self.loss(net, plan, *self.pose(batch)),
            validate,
            settings | asdict(plan),
        )
        schedule = Schedule(config.epochs, plan.learning_rate, plan.weight_decay, plan.freeze_batch_norm)
        fit(net, task, schedule, self._job)

    @torch.no_grad()
    def pose(self, batch: Batch) -> tuple[Tensor, Tensor, ExpertOutput]:
        """New pictures at the network's size, which of them are skin, and the expert's answers."""
        is_skin = self.targets.of(batch).is_skin[:, 0] > 0
        pixels, mixed = mix(batch.inputs, is_skin)
        answer = self._expert(pixels)
        lowest = answer.pattern_logits.amin(1, keepdim=True)
        patterns = torch.where(self._barred[batch.rows] & ~mixed[:, None], lowest, answer.pattern_logits)
        return shrink(pixels, self._size), is_skin, answer._replace(pattern_logits=patterns)

    def loss(
        self, net: MatchingNet, plan: MatchingPlan, pixels: Tensor, is_skin: Tensor, answer: ExpertOutput
    ) -> Tensor:
        # On a processor, bfloat16 slows a network this small.
        with torch.autocast(pixels.device.type, torch.bfloat16, pixels.is_cuda):
            output = Output._make(part if part is None else part.float() for part in net.model.network(pixels))
        assert output.pattern_logits is not None
        patches = functional.adaptive_avg_pool2d(answer.patches, output.features.shape[-1])
        # What all pictures have at one place says nothing about this one.
        patches = patches - patches.mean(0)
        usual = Objective()
        total = (
            plan.species * _on_skin(output.logits, answer.logits, is_skin)
            + plan.patterns * _on_skin(output.pattern_logits, answer.pattern_logits, is_skin)
            + plan.embedding * _cosine_distance(net.model.project(output.descriptor), answer.embedding)
            + plan.patches * _cosine_distance(net.project_patches(output.features), patches)
            + usual.entropy * attention_entropy(output.attention)
            + usual.drift * attention_drift(output.attention, output.features)
        )
        if output.skin_logits is not None:
            # Smoothed, or so long a run would be sure of every photo and never leave one to the gate.
            total = total + functional.cross_entropy(output.skin_logits, is_skin.long(), label_smoothing=0.02)
        return total


def _on_skin(logits: Tensor, target: Tensor, is_skin: Tensor) -> Tensor:
    """Elsewhere a row is its own target. Picking rows would make the processor wait for the GPU."""
    return logit_distillation(logits, torch.where(is_skin[:, None], target, logits.detach()), _TEMPERATURE)


def _cosine_distance(first: Tensor, second: Tensor) -> Tensor:
    return (1 - functional.cosine_similarity(first, second)).mean()
