"""MobileNetV3-Small with attention pooling."""

import copy
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from biteai.training.export import export_lite, export_onnx
from biteai.training.job import Job
from biteai.training.loop import Schedule, fit
from biteai.training.losses import logit_distillation
from biteai.training.networks import AttentionNet, BothWays, Output
from biteai.training.objective import IMITATION, INPUT_SIZE, Course, Learner, Objective
from biteai.training.publish import publish


def weights_path(job: Job, version: str) -> Path:
    """The bundle holds the teacher folded and in fp16; the student starts from these."""
    return job.work / f"teacher-{version}.pt"


def train_teacher(job: Job, epochs: int, expert: Path | None, runs: int) -> None:
    course = Course(job, Objective(), expert)
    learners = [_train_once(replace(job, seed=job.seed + number), course, epochs) for number in range(runs)]
    learner = learners[0] if runs == 1 else _merge(job, learners, expert, epochs)

    files = [
        export_onnx(BothWays(learner.network), INPUT_SIZE, job.work / "teacher.onnx"),
        export_lite(BothWays(learner.network), INPUT_SIZE, job.work / "teacher.ptl"),
    ]
    recipe = {"epochs": epochs, "runs": runs, "expert": bool(expert)}
    entry = publish(job, "teacher", files, job.dataset.classes, INPUT_SIZE, {**recipe})
    torch.save(learner.state_dict(), weights_path(job, entry.version))


def _train_once(job: Job, course: Course, epochs: int) -> Learner:
    torch.manual_seed(job.seed)
    learner = Learner(AttentionNet(len(job.dataset.classes), job.pretrained))
    learner.network.trunk.freeze(3 if job.pretrained else 0)
    fit(learner, course.task("teacher", learner), Schedule(epochs, learning_rate=2e-3), job)
    return learner


def _merge(job: Job, learners: list[Learner], expert: Path | None, epochs: int) -> Learner:
    """One network that answers as they do on average. On so few photos, each run has sure mistakes of its own."""
    merged = copy.deepcopy(learners[0])

    def imitate(pixels: Tensor, output: Output) -> Tensor:
        with torch.no_grad():
            average = torch.stack([learner.network(pixels).logits for learner in learners]).mean(0)
        return 8 * logit_distillation(output.logits, average, temperature=2)

    task = Course(job, replace(IMITATION, drift=0.5), expert).task(
        "teacher-merged", merged, imitate, runs=len(learners)
    )
    fit(merged, task, Schedule(epochs, learning_rate=1e-3), job)
    return merged
