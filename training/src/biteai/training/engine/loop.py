"""The one training loop. A stage brings the network and the loss."""

import csv
import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from timm.optim import create_optimizer_v2
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from biteai.shared.files import atomic_write
from biteai.training.data.loader import Batch, DataLoader
from biteai.training.job import Job
from biteai.training.progress import say, track


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    weight_decay: float = 0.05
    freeze_batch_norm: bool = False
    anneal: bool = True


@dataclass(frozen=True)
class Task:
    name: str
    loader: DataLoader
    # How often each photo is drawn. Without them, each is seen once an epoch.
    weights: NDArray[np.float32] | None
    loss: Callable[[Batch], Tensor]
    # Scores a copy of the network after each epoch, for the log.
    validate: Callable[[nn.Module], dict[str, float]]
    # Whatever else decides the result. A run resumes only if all of it is the same.
    settings: Mapping[str, object]


def fit(network: nn.Module, task: Task, schedule: Schedule, job: Job) -> None:
    """Leaves `network` holding the moving average of its weights. Carries on from the last finished epoch."""
    schedule = replace(schedule, epochs=job.epochs or schedule.epochs)
    config = {**task.settings, **asdict(schedule), "views": task.loader.fingerprint, "seed": job.seed}
    text = json.dumps(config | {"pretrained": job.pretrained}, indent=2)
    folder = job.work / f"{task.name}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(text)

    network.to(job.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    steps = schedule.epochs * task.loader.batches_per_epoch
    optimizer = create_optimizer_v2(network, "adamw", schedule.learning_rate, schedule.weight_decay, fused=True)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: _warm_cosine(step / steps) if schedule.anneal else 1
    )
    # The average spans about the last tenth of the run.
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(max(0, 1 - 10 / steps)), use_buffers=True)
    stateful: dict[str, nn.Module | torch.optim.Optimizer | torch.optim.lr_scheduler.LRScheduler] = {
        "network": network,
        "average": average,
        "optimizer": optimizer,
        "scheduler": scheduler,
    }

    checkpoint = folder / "checkpoint.pt"
    history: list[dict[str, float]] = []
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=job.device)
        for name, part in stateful.items():
            part.load_state_dict(saved[name])
        history = saved["history"]
        say(f"{task.name}: resuming after epoch {len(history)} from {folder}")

    for epoch in range(len(history), schedule.epochs):
        random = np.random.default_rng([job.seed, epoch])
        torch.manual_seed(int(random.integers(2**31)))
        _set_training(network, schedule)
        losses = []
        title = f"{task.name} {epoch + 1}/{schedule.epochs}"
        for batch in track(task.loader.epoch(task.weights, random), title, task.loader.batches_per_epoch):
            loss = task.loss(batch.to(job.device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            scheduler.step()
            average.update_parameters(network)
            losses.append(loss.item())

        with torch.no_grad():
            scores = {"loss": float(np.mean(losses)), **task.validate(average.module.eval())}
        say(f"{title}: " + ", ".join(f"{name} {value:.3f}" for name, value in scores.items()))
        history.append({"epoch": epoch + 1, **scores})
        with atomic_write(checkpoint) as stream:
            torch.save({"history": history} | {name: part.state_dict() for name, part in stateful.items()}, stream)
        with (folder / "epochs.csv").open("w", newline="") as file:
            csv.writer(file).writerows([history[0].keys(), *(row.values() for row in history)])

    network.load_state_dict(average.module.state_dict())
    network.eval()


def _warm_cosine(progress: float) -> float:
    return min(1.0, 0.05 + progress / 0.05) * float(1 + np.cos(np.pi * progress)) / 2


def _set_training(network: nn.Module, schedule: Schedule) -> None:
    network.train()
    if schedule.freeze_batch_norm:
        for layer in network.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.eval()
