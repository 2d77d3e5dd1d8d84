"""A smaller network, distilled from the teacher at three levels and then trained for int8 weights."""

import copy
from dataclasses import replace
from pathlib import Path

import torch
from pydantic import JsonValue
from torch import Tensor

from biteai.training.compression.quantize import fix_int8, simulate_int8
from biteai.training.engine.loop import fit
from biteai.training.engine.objective import ProjectedNet, TrainingSet
from biteai.training.job import Job
from biteai.training.models.attention import AttentionNet, Output
from biteai.training.recipes import IMITATION_FROZEN_STAGES, StudentPlan
from biteai.training.stages.teacher import Teacher, publish_network


def train_students(job: Job, expert: Path | None) -> list[str]:
    teacher = Teacher.load(job)
    return [_train_student(job, teacher, plan, expert) for plan in teacher.recipe.attention.students]


def _train_student(job: Job, teacher: Teacher, plan: StudentPlan, expert: Path | None) -> str:
    torch.manual_seed(job.seed)
    if plan.from_scratch:
        model = ProjectedNet(AttentionNet(teacher.model.network.architecture.model_copy(update={"trunk": "separable"})))
    else:
        model = copy.deepcopy(teacher.model)
        model.network = model.network.as_student()
        model.network.trunk.freeze(IMITATION_FROZEN_STAGES if job.pretrained else 0)

    def imitate(pixels: Tensor, output: Output) -> Tensor:
        if plan.distillation is None:
            return output.logits.new_zeros(())
        with torch.no_grad():
            target = teacher.model.network(pixels)
        return plan.distillation(output, target)

    photos = TrainingSet(job, teacher.recipe.attention.data, expert)
    # Without the name and the int8 phase, so that two students that differ only in those share their first run.
    settings = {"teacher": teacher.version, "plan": repr(replace(plan, name="", int8=None))}
    fit(model, photos.task("student", model, plan.objective, imitate, **settings), plan.schedule, job)
    epochs = {"epochs": job.epochs or plan.schedule.epochs}

    if plan.int8:
        simulate_int8(model.network, per_layer=plan.from_scratch)
        epochs["int8_epochs"] = min(plan.int8.epochs, epochs["epochs"])
        task = photos.task("student-int8", model, plan.objective, imitate, after=epochs["epochs"], **settings)
        fit(model, task, plan.int8, replace(job, epochs=epochs["int8_epochs"]))
        fix_int8(model.network)
    about: dict[str, JsonValue] = {"teacher": teacher.version, "expert": bool(expert), **epochs}
    return publish_network(job, plan.name, model.network, teacher.recipe, about).name
