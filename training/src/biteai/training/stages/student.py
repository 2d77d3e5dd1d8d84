"""A smaller network, distilled from the teacher at three levels and then trained for int8 weights."""

import copy
from dataclasses import replace
from pathlib import Path

import torch
from pydantic import JsonValue
from torch import Tensor

from biteai.training.job import Job
from biteai.training.loop import fit
from biteai.training.networks import AttentionNet, Output, Trunk
from biteai.training.objective import Course, Learner
from biteai.training.quantize import fix_int8, simulate_int8
from biteai.training.recipes import IMITATION_FROZEN_STAGES, StudentPlan
from biteai.training.stages.teacher import Teacher, publish_network


def train_students(job: Job, expert: Path | None) -> list[str]:
    teacher = Teacher.load(job)
    return [_train_student(job, teacher, plan, expert) for plan in teacher.recipe.attention.students]


def _train_student(job: Job, teacher: Teacher, plan: StudentPlan, expert: Path | None) -> str:
    torch.manual_seed(job.seed)
    if plan.from_scratch:
        learner = Learner(AttentionNet(Trunk.separable(), len(job.dataset.classes)))
    else:
        learner = copy.deepcopy(teacher.learner)
        learner.network = learner.network.as_student()
        learner.network.trunk.freeze(IMITATION_FROZEN_STAGES if job.pretrained else 0)

    def imitate(pixels: Tensor, output: Output) -> Tensor:
        if plan.distillation is None:
            return output.logits.new_zeros(())
        with torch.no_grad():
            target = teacher.learner.network(pixels)
        return plan.distillation(output, target)

    course = Course(job, teacher.recipe.attention.feed, plan.objective, expert)
    # Without the name and the int8 phase, so that two students that differ only in those share their first run.
    settings = {"teacher": teacher.version, "plan": repr(replace(plan, name="", int8=None))}
    fit(learner, course.task("student", learner, imitate, **settings), plan.schedule, job)
    epochs = {"epochs": job.epochs or plan.schedule.epochs}

    if plan.int8:
        simulate_int8(learner.network, per_layer=plan.from_scratch)
        epochs["int8_epochs"] = min(plan.int8.epochs, epochs["epochs"])
        task = course.task("student-int8", learner, imitate, after=epochs["epochs"], **settings)
        fit(learner, task, plan.int8, replace(job, epochs=epochs["int8_epochs"]))
        fix_int8(learner.network)
    about: dict[str, JsonValue] = {"teacher": teacher.version, "expert": bool(expert), **epochs}
    return publish_network(job, plan.name, learner.network, teacher.recipe, about).name
