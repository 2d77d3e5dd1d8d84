"""A shorter network, distilled from the teacher at three levels and then trained for int8 weights."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor

from biteai.shared.bundle import MANIFEST, Bundle
from biteai.shared.errors import SetupError
from biteai.training.export import export_onnx
from biteai.training.job import Job
from biteai.training.loop import Schedule, fit
from biteai.training.losses import ThreeLevelDistillation
from biteai.training.networks import AttentionNet, BothWays, Output
from biteai.training.objective import IMITATION, INPUT_SIZE, Course, Learner
from biteai.training.publish import publish
from biteai.training.quantize import fix_int8, simulate_int8
from biteai.training.stages.teacher import weights_path


def train_student(job: Job, epochs: int, expert: Path | None) -> None:
    learner, version = _load_teacher(job)
    teacher = learner.network.to(job.device).eval()
    learner.network = teacher.as_student()
    learner.network.trunk.freeze(5 if job.pretrained else 0)
    course = Course(job, IMITATION, expert)
    distillation = ThreeLevelDistillation(logits=8, attention=200, descriptor=8)

    def imitate(pixels: Tensor, output: Output) -> Tensor:
        with torch.no_grad():
            target = teacher(pixels)
        return distillation(output, target)

    settings = {
        "teacher": version,
        "distillation": asdict(distillation),
        "frozen": learner.network.trunk.frozen_stages,
        "distillation_epochs": epochs,
    }
    fit(learner, course.task("student", learner, imitate, **settings), Schedule(epochs, learning_rate=2e-3), job)

    simulate_int8(learner.network)
    schedule = Schedule(max(1, epochs // 10), learning_rate=3e-5, weight_decay=0, freeze_batch_norm=True)
    fit(learner, course.task("student-int8", learner, imitate, **settings), schedule, job)
    fix_int8(learner.network)

    file = export_onnx(BothWays(learner.network), INPUT_SIZE, job.work / "student.onnx")
    recipe = {"epochs": epochs, "int8_epochs": schedule.epochs, "expert": bool(expert)}
    publish(job, "student", [file], job.dataset.classes, INPUT_SIZE, {"teacher": version, **recipe})


def _load_teacher(job: Job) -> tuple[Learner, str]:
    entry = Bundle.open(job.out).find("teacher") if (job.out / MANIFEST).exists() else None
    if entry is None or entry.classes != job.dataset.classes or not weights_path(job, entry.version).exists():
        raise SetupError(
            "The student needs its teacher: run `biteai-train teacher` with the same --data, --out and --work."
        )
    learner = Learner(AttentionNet(len(entry.classes), pretrained=False))
    learner.load_state_dict(torch.load(weights_path(job, entry.version), map_location="cpu"))
    return learner, entry.version
