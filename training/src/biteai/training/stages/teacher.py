"""MobileNetV3-Small with attention pooling."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import torch
from pydantic import JsonValue
from torch import Tensor

from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import MANIFEST, Bundle, ModelEntry
from biteai.training.batches import Renderer, ViewBank
from biteai.training.export import export_lite, export_onnx
from biteai.training.job import Job
from biteai.training.loop import fit
from biteai.training.losses import logit_distillation
from biteai.training.networks import AttentionNet, BothWays, Output, Wary, skin_lightness
from biteai.training.objective import Course, Learner
from biteai.training.publish import publish
from biteai.training.recipes import IMITATION, IMITATION_FROZEN_STAGES, IMITATION_SCHEDULE, Recipe, TeacherPlan

# Trust is least for this share of the training photos, and whole from the second share on.
WARY_OF_THE_DARKEST = (0.04, 0.1)


@dataclass(frozen=True)
class Teacher:
    """The bundle holds it folded and in fp16. Later stages start from the full weights, and follow its recipe."""

    learner: Learner
    version: str
    recipe: Recipe

    @classmethod
    def load(cls, job: Job) -> Self:
        entry = Bundle.open(job.out).find("teacher") if (job.out / MANIFEST).exists() else None
        if entry is None or entry.classes != job.dataset.classes or not _weights_path(job, entry).exists():
            raise SetupError("This needs a teacher: run `biteai-train teacher` with the same --data, --out and --work.")
        learner = Learner(AttentionNet.teacher(len(entry.classes), pretrained=False))
        learner.load_state_dict(torch.load(_weights_path(job, entry), map_location="cpu"))
        return cls(learner.to(job.device).eval(), entry.version, Recipe.named(str(entry.training["recipe"])))


def train_teacher(job: Job, recipe: Recipe, expert: Path | None, runs: int | None = None) -> list[str]:
    feed, plan = recipe.attention.feed, recipe.attention.teacher
    course = Course(job, feed, plan.objective, expert)
    learners = [_train_once(replace(job, seed=job.seed + run), course, plan) for run in range(runs or plan.runs)]
    learner = learners[0]
    if len(learners) > 1:
        learner = _merge(job, learners, Course(job, feed, replace(IMITATION, drift=plan.objective.drift), expert), plan)

    settings = {"epochs": job.epochs or plan.schedule.epochs, "runs": len(learners), "expert": bool(expert)}
    entry = publish_network(job, "teacher", learner.network, recipe, {**settings}, lite=True)
    torch.save(learner.state_dict(), _weights_path(job, entry))
    return ["teacher"]


def publish_network(
    job: Job, name: str, network: AttentionNet, recipe: Recipe, settings: dict[str, JsonValue], lite: bool = False
) -> ModelEntry:
    feed = recipe.attention.feed
    served = _guarded(job, network, feed.input_size) if feed.guarded else network
    files = [export_onnx(served, feed.input_size, job.work / f"{name}.onnx")]
    if lite:
        files.append(export_lite(served, feed.input_size, job.work / f"{name}.ptl"))
    return publish(job, name, files, feed.input_size, {"recipe": recipe.name, **settings})


@torch.no_grad()
def _guarded(job: Job, network: AttentionNet, size: int) -> Wary:
    views = ViewBank(job.dataset.originals().skin("train"), Renderer.of_pixels(size), job.work)
    lightness = [skin_lightness(pixels, network(pixels.to(job.device)).attention.cpu()) for pixels in views.plain()]
    unseen, familiar = torch.cat(lightness).quantile(torch.tensor(WARY_OF_THE_DARKEST)).tolist()
    return Wary(BothWays(network), unseen, max(familiar, unseen + 1))


def _weights_path(job: Job, entry: ModelEntry) -> Path:
    return job.work / f"teacher-{entry.version}.pt"


def _train_once(job: Job, course: Course, plan: TeacherPlan) -> Learner:
    torch.manual_seed(job.seed)
    learner = Learner(AttentionNet.teacher(len(job.dataset.classes), job.pretrained))
    learner.network.trunk.freeze(plan.frozen_stages if job.pretrained else 0)
    fit(learner, course.task("teacher", learner, frozen=plan.frozen_stages), plan.schedule, job)
    return learner


def _merge(job: Job, learners: list[Learner], course: Course, plan: TeacherPlan) -> Learner:
    """One network that answers as they do on average. On so few photos, each run has sure mistakes of its own."""
    merged = copy.deepcopy(learners[0])
    merged.network.trunk.freeze(IMITATION_FROZEN_STAGES if job.pretrained else 0)

    def imitate(pixels: Tensor, output: Output) -> Tensor:
        with torch.no_grad():
            average = torch.stack([learner.network(pixels).logits for learner in learners]).mean(0)
        return 8 * logit_distillation(output.logits, average, temperature=2)

    task = course.task("teacher-merged", merged, imitate, runs=len(learners), plan=repr(plan))
    fit(merged, task, IMITATION_SCHEDULE, job)
    return merged
