"""Runs stages in order, calibrates what each makes, and skips those that a bundle already holds."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from biteai.shared.inference.bundle import MANIFEST, Bundle
from biteai.training.calibration.calibrate import calibrate_models
from biteai.training.data.dataset import NOT_SKIN, fingerprint
from biteai.training.job import Job
from biteai.training.progress import say
from biteai.training.recipes import Recipe
from biteai.training.stages.ensemble import train_ensemble
from biteai.training.stages.expert import train_expert
from biteai.training.stages.gate import train_gate
from biteai.training.stages.student import train_students
from biteai.training.stages.svd import train_svd
from biteai.training.stages.teacher import train_teacher

_FINISHED = "finished-stages.json"


def run_recipe(job: Job, recipe: Recipe, stages: Sequence[str] = (), backbones: Sequence[str] = ()) -> None:
    stages = stages or recipe.stages
    expert = job.out if "soft-targets" in stages else None
    trainers: dict[str, Callable[[], list[str]]] = {
        "gate": lambda: train_gate(job),
        "soft-targets": lambda: train_expert(job, backbones, soft_targets_only=True),
        "expert": lambda: train_expert(job, backbones, tune=True),
        "teacher": lambda: train_teacher(job, recipe, expert),
        "student": lambda: train_students(job, expert),
        "svd": lambda: train_svd(job, expert),
        "ensemble": lambda: train_ensemble(job, recipe),
    }
    inputs = [repr(recipe), fingerprint(job.dataset.photos), job.seed, job.pretrained, job.epochs, list(backbones)]
    for stage in stages:
        if stage == "gate" and all(photo.label != NOT_SKIN for photo in job.dataset.split("train")):
            say(f"gate: there are no `{NOT_SKIN}` photos, so the bundle gets the shipped gate")
            continue
        finished = _read(job.out / _FINISHED)
        if (done := finished.get(stage)) and done == _outcome(job.out, inputs, list(done["versions"])):
            say(f"{stage}: finished already")
            continue
        names = trainers[stage]()
        calibrate_models(job.out, names, job.dataset)
        # With the teacher's version, so that a new teacher gets new students.
        names += ["teacher"] if stage in ("student", "svd") else []
        (job.out / _FINISHED).write_text(json.dumps(finished | {stage: _outcome(job.out, inputs, names)}))


def _read(path: Path) -> dict[str, dict[str, dict[str, str]]]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _outcome(folder: Path, inputs: object, names: list[str]) -> object:
    models = Bundle.open(folder).manifest.models if (folder / MANIFEST).exists() else []
    present = {model.name: model.version for model in models if (folder / model.onnx.name).exists()}
    return {"inputs": inputs, "versions": {name: present.get(name) for name in names}}
