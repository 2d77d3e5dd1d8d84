"""MobileNetV3-Small with attention pooling."""

from pathlib import Path

import torch

from biteai.training.export import export_lite, export_onnx
from biteai.training.job import Job
from biteai.training.loop import Schedule, fit
from biteai.training.networks import AttentionNet, BothWays
from biteai.training.objective import INPUT_SIZE, MAX_VIEWS, Course, Learner, Objective
from biteai.training.publish import publish


def weights_path(job: Job, version: str) -> Path:
    """The bundle holds the teacher folded and in fp16; the student starts from these."""
    return job.work / f"teacher-{version}.pt"


def train_teacher(job: Job, epochs: int, expert: Path | None) -> None:
    course = Course(job, Objective(), expert, min(epochs + 1, MAX_VIEWS))
    torch.manual_seed(job.seed)
    learner = Learner(AttentionNet(len(job.dataset.classes), job.pretrained))
    learner.network.trunk.freeze(3 if job.pretrained else 0)
    fit(learner, course.task("teacher", learner), Schedule(epochs, learning_rate=1.5e-3), job)

    files = [
        export_onnx(BothWays(learner.network), INPUT_SIZE, job.work / "teacher.onnx"),
        export_lite(BothWays(learner.network), INPUT_SIZE, job.work / "teacher.ptl"),
    ]
    entry = publish(job, "teacher", files, job.dataset.classes, INPUT_SIZE, {"epochs": epochs, "expert": bool(expert)})
    torch.save(learner.state_dict(), weights_path(job, entry.version))
