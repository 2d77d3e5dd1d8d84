"""The terms of the BiteAI paper's objectives (sections 3.3 to 3.6)."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional

from biteai.training.models.attention import Output


def label_loss(logits: Tensor, labels: Tensor, smoothing: float = 0) -> Tensor:
    """Cross-entropy against soft labels. A row of zeros is an unlabelled photo and adds nothing."""
    losses = functional.cross_entropy(logits, labels, label_smoothing=smoothing, reduction="none")
    return (losses * labels.sum(1)).mean()


def attention_entropy(attention: Tensor) -> Tensor:
    return -(attention * (attention + 1e-8).log()).sum((1, 2)).mean()


def attention_drift(attention: Tensor, features: Tensor) -> Tensor:
    """Not in the paper: how far attention is from where the features are strongest.

    Left to itself, attention settles on the quiet background, and its map then misleads whoever sees it.
    """
    energy = functional.normalize(features.detach().square().sum(1).flatten(1), p=1)
    return functional.kl_div((attention.flatten(1) + 1e-8).log(), energy, reduction="batchmean")


def logit_distillation(student: Tensor, teacher: Tensor, temperature: float) -> Tensor:
    softened = (student / temperature).log_softmax(1), (teacher / temperature).log_softmax(1)
    return temperature**2 * functional.kl_div(*softened, reduction="batchmean", log_target=True)


@dataclass(frozen=True)
class ThreeLevelDistillation:
    """The paper's beta, gamma and delta terms: logits, attention maps and pooled descriptors."""

    logits: float = 1.0
    attention: float = 50.0
    descriptor: float = 1.0
    temperature: float = 2.0

    def __call__(self, student: Output, teacher: Output) -> Tensor:
        heads = [name for name in student.served() if name.endswith("logits")]
        softened = (logit_distillation(getattr(student, h), getattr(teacher, h), self.temperature) for h in heads)
        return (
            self.logits * sum(softened, student.logits.new_zeros(()))
            + self.attention * functional.mse_loss(student.attention, teacher.attention)
            + self.descriptor * functional.mse_loss(student.descriptor, teacher.descriptor)
        )
