"""Skin or not."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from biteai.shared.errors import SetupError
from biteai.shared.schemas.models import GATE
from biteai.training.batches import Batch, Renderer, ViewBank
from biteai.training.data import FITTED_SPLITS, NOT_SKIN, Photo
from biteai.training.export import export_onnx
from biteai.training.job import Job
from biteai.training.loop import Schedule, Task, fit
from biteai.training.networks import GateNet
from biteai.training.publish import publish
from biteai.training.quantize import fix_int8, simulate_int8

INPUT_SIZE = 112
EPOCHS = MAX_VIEWS = 12


def train_gate(job: Job) -> list[str]:
    job, epochs = job.on_originals(), job.epochs or EPOCHS
    photos, held_out = job.dataset.split(*FITTED_SPLITS), job.dataset.split("validation", "outside")
    is_skin = _is_skin(photos)
    if is_skin.all() or not is_skin.any():
        raise SetupError(f"The gate needs training photos of skin and photos labelled `{NOT_SKIN}`.")
    held_out_views = ViewBank(held_out, Renderer.of_pixels(INPUT_SIZE), job.work) if held_out else None
    torch.manual_seed(job.seed)
    network = GateNet(job.pretrained)
    network.trunk.freeze(4 if job.pretrained else 0)
    targets = is_skin.long().to(job.device)

    def loss(batch: Batch) -> Tensor:
        return functional.cross_entropy(network(batch.inputs), targets[batch.rows], label_smoothing=0.01)

    def validate(gate: nn.Module) -> dict[str, float]:
        if held_out_views is None:
            return {}
        passed = torch.cat([gate(pixels.to(job.device)).argmax(1).cpu() for pixels in held_out_views.plain()]).bool()
        skin = _is_skin(held_out)
        return {
            "skin_passed": float(passed[skin].float().mean()),
            "rest_stopped": float((~passed)[~skin].float().mean()),
        }

    views = ViewBank(photos, Renderer.of_pixels(INPUT_SIZE, min(epochs + 1, MAX_VIEWS)), job.work)
    weights = np.where(is_skin, 1 / int(is_skin.sum()), 1 / int((~is_skin).sum())).astype(np.float32)
    fit(network, Task(GATE, views, weights, loss, validate, {}), Schedule(epochs, learning_rate=6e-4), job)

    simulate_int8(network)
    fix_int8(network)
    file = export_onnx(network, INPUT_SIZE, job.work / "gate.onnx")
    publish(job, GATE, [file], INPUT_SIZE, {"epochs": epochs})
    return [GATE]


def _is_skin(photos: list[Photo]) -> Tensor:
    return torch.tensor([photo.label != NOT_SKIN for photo in photos], dtype=torch.bool)
