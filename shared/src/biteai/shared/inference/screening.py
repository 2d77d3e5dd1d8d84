"""Whether a photo is fit to classify. Clients check this before they upload, and the service checks it again."""

from typing import Literal

from PIL import Image

from biteai.shared.inference.model import Model
from biteai.shared.inference.verdict import Outputs, softmax
from biteai.shared.photos.quality import QUALITY_SIDE, Flaw, find_flaw, has_colour
from biteai.shared.schemas.models import GATE_CLASSES, ModelSpec

Refusal = Flaw | Literal["not_skin", "no_colour"]


def screen(photo: Image.Image, gate: Model, skip_gate: bool = False) -> Refusal | None:
    photo = gate_thumbnail(photo, gate.spec.preprocessing.size)
    if flaw := find_flaw(photo):
        return flaw
    if not skip_gate and skin_probability(photo, gate) < gate.spec.threshold:
        return "not_skin"
    # Last, since a colour photo of a receipt would be no better.
    return None if has_colour(photo) else "no_colour"


def gate_thumbnail(photo: Image.Image, gate_size: tuple[int, int]) -> Image.Image:
    """Averaging whole blocks of pixels takes a fifth of the time of a resize, and leaves the checks little to do."""
    side = max(QUALITY_SIDE, *gate_size)
    return photo.reduce((max(1, photo.width // side), max(1, photo.height // side)))


def skin_probability(thumbnail: Image.Image, gate: Model) -> float:
    return float(softmax(gate.run(thumbnail).logits)[gate.spec.classes.index("skin")])


def is_surely_skin(outputs: Outputs, model: ModelSpec) -> bool:
    """Whether the classifier's own pass makes the gate's needless."""
    if outputs.skin_logits is None or model.skin_threshold is None:
        return False
    return bool(softmax(outputs.skin_logits)[GATE_CLASSES.index("skin")] >= model.skin_threshold)
