"""The teacher with low-rank layers, fine-tuned and stored in fp16."""

from pathlib import Path

from pydantic import JsonValue

from biteai.training.factorize import factorize
from biteai.training.job import Job
from biteai.training.loop import fit
from biteai.training.objective import Course
from biteai.training.stages.teacher import Teacher, publish_network


def train_svd(job: Job, expert: Path | None, energy: float | None = None) -> list[str]:
    teacher = Teacher.load(job)
    plan, learner = teacher.recipe.attention, teacher.learner
    energy = plan.svd_energy if energy is None else energy
    factorize(learner.network, energy)
    course = Course(job, plan.feed, plan.teacher.objective, expert)
    fit(learner, course.task("svd", learner, teacher=teacher.version, energy=energy), plan.svd, job)
    about: dict[str, JsonValue] = {
        "teacher": teacher.version,
        "energy": energy,
        "epochs": job.epochs or plan.svd.epochs,
    }
    return [publish_network(job, "svd", learner.network, teacher.recipe, about, lite=True).name]
