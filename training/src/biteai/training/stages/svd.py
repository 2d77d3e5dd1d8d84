"""The teacher with low-rank layers, fine-tuned and stored in fp16."""

from pathlib import Path

from pydantic import JsonValue

from biteai.training.compression.factorize import factorize
from biteai.training.engine.loop import fit
from biteai.training.engine.objective import TrainingSet
from biteai.training.job import Job
from biteai.training.stages.teacher import Teacher, publish_network


def train_svd(job: Job, expert: Path | None, energy: float | None = None) -> list[str]:
    teacher = Teacher.load(job)
    plan, model = teacher.recipe.attention, teacher.model
    energy = plan.svd_energy if energy is None else energy
    factorize(model.network, energy)
    photos = TrainingSet(job, plan.data, expert)
    fit(model, photos.task("svd", model, plan.teacher.objective, teacher=teacher.version, energy=energy), plan.svd, job)
    about: dict[str, JsonValue] = {
        "teacher": teacher.version,
        "energy": energy,
        "epochs": job.epochs or plan.svd.epochs,
    }
    return [publish_network(job, "svd", model.network, teacher.recipe, about, lite=True).name]
