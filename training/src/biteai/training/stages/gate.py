"""Skin or not."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biteai.shared.errors import SetupError
from biteai.shared.inference.runtimes import Pixels
from biteai.shared.inference.screening import gate_thumbnail
from biteai.shared.schemas.models import GATE
from biteai.training.compression.quantize import fix_int8, simulate_int8
from biteai.training.data.dataset import FITTED_SPLITS, NOT_SKIN, Photo
from biteai.training.data.loader import Batch, DataLoader, Renderer
from biteai.training.data.sampling import source_weights
from biteai.training.data.views import as_pixels, views_of
from biteai.training.engine.loop import Schedule, Task, fit
from biteai.training.engine.validation import predict
from biteai.training.export.onnx_file import export_onnx
from biteai.training.export.publish import publish
from biteai.training.job import Job
from biteai.training.models.gate import GateNet

INPUT_SIZE = 112
EPOCHS = 12
MAX_VIEWS = 8


def train_gate(job: Job) -> list[str]:
    job, epochs = job.on_originals(), job.epochs or EPOCHS
    photos, validation = job.dataset.split(*FITTED_SPLITS), job.dataset.split("validation")
    is_skin = _is_skin(photos)
    if is_skin.all() or not is_skin.any():
        raise SetupError(f"The gate needs training photos of skin and photos labelled `{NOT_SKIN}`.")
    validation_loader = DataLoader(validation, _thumbnails(1), job.work)
    torch.manual_seed(job.seed)
    network = GateNet(job.pretrained)
    network.trunk.freeze(4 if job.pretrained else 0)
    targets = is_skin.long().to(job.device)

    def loss(batch: Batch) -> Tensor:
        return functional.cross_entropy(network(batch.inputs), targets[batch.rows], label_smoothing=0.01)

    def validate(gate: nn.Module) -> dict[str, float]:
        if not validation:
            return {}
        logits = predict(lambda pixels: {"logits": gate(pixels)}, validation_loader, job.device)["logits"]
        passed, skin = logits.argmax(1).float(), _is_skin(validation)
        return {"skin_passed": float(passed[skin].mean()), "rest_stopped": float(1 - passed[~skin].mean())}

    loader = DataLoader(photos, _thumbnails(min(epochs + 1, MAX_VIEWS)), job.work)
    # Healthy limbs and ticks are rare, and the likeliest to be refused.
    weights = source_weights(photos, not_skin_share=0.45, rarity=0.5)
    fit(network, Task(GATE, loader, weights, loss, validate, {}), Schedule(epochs, learning_rate=6e-4), job)

    simulate_int8(network)
    fix_int8(network)
    file = export_onnx(network, INPUT_SIZE, job.work / "gate.onnx")
    publish(job, GATE, [file], INPUT_SIZE, {"epochs": epochs})
    return [GATE]


def _thumbnails(views: int) -> Renderer:
    """Shrunk as the gate is served them."""

    def render(photo: Photo) -> Pixels:
        return as_pixels(
            (gate_thumbnail(view, (INPUT_SIZE, INPUT_SIZE)) for view in views_of(photo, views)), INPUT_SIZE
        )

    return Renderer(f"thumbnails-{INPUT_SIZE}", views, render, crop=INPUT_SIZE)


def _is_skin(photos: list[Photo]) -> Tensor:
    return torch.tensor([photo.label != NOT_SKIN for photo in photos], dtype=torch.bool)
