"""Puts an exported model, and what is known about it, into a bundle."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import onnx
from pydantic import JsonValue

from biteai.shared.files import atomic_write
from biteai.shared.inference.bundle import MANIFEST, Bundle, Manifest, ModelEntry
from biteai.shared.schemas.models import GATE, GATE_CLASSES, IMAGENET_MEAN, ModelFile, PatternHead, Preprocessing
from biteai.training.data.dataset import FITTED_SPLITS, fingerprint
from biteai.training.export.replay import ReplayStatistics
from biteai.training.job import Job
from biteai.training.progress import say


def publish(
    job: Job,
    name: str,
    files: Sequence[Path],
    size: int,
    settings: dict[str, JsonValue],
    mean: tuple[float, float, float] = IMAGENET_MEAN,
    replay: ReplayStatistics | None = None,
) -> ModelEntry:
    """The model starts uncalibrated. A bundle with no gate of its own gets the shipped one, so it can be served."""
    job.out.mkdir(parents=True, exist_ok=True)
    described = [ModelFile.of(file) for file in files]
    outputs = [output.name for output in onnx.load(files[0]).graph.output]
    entry = ModelEntry(
        name=name,
        version=described[0].sha256[:12],
        classes=GATE_CLASSES if name == GATE else job.dataset.classes,
        threshold=0.5 if name == GATE else 1.0,
        preprocessing=Preprocessing(size=(size, size), mean=mean),
        outputs=outputs,
        pattern_head=PatternHead(patterns=job.dataset.patterns) if "pattern_logits" in outputs else None,
        files=described,
        replay=replay.save(job.out / f"{name}-replay.npz") if replay else None,
        training={
            "photos": dict(job.dataset.summary()),
            "fingerprint": fingerprint(job.dataset.split(*FITTED_SPLITS)),
            "seed": job.seed,
            **settings,
        },
    )
    for file in files:
        shutil.move(file, job.out / file.name)
    save_entry(job.out, entry)
    if Bundle.open(job.out).find(GATE) is None:
        shipped = Bundle.open()
        copy_model(shipped, shipped.gate, job.out)
    say(
        f"{name} {entry.version} is in {job.out} ({', '.join(f'{f.name} {f.bytes / 2**20:.2f} MB' for f in described)})"
    )
    return entry


def copy_model(bundle: Bundle, entry: ModelEntry, folder: Path) -> None:
    for file in entry.files:
        shutil.copyfile(bundle.verified_path(file), folder / file.name)
    save_entry(folder, entry)


def save_entry(folder: Path, entry: ModelEntry) -> None:
    path = folder / MANIFEST
    models = {model.name: model for model in (Bundle.open(folder).manifest.models if path.exists() else [])}
    manifest = Manifest(models=list((models | {entry.name: entry}).values()))
    with atomic_write(path) as file:
        file.write(manifest.model_dump_json(indent=2).encode() + b"\n")
