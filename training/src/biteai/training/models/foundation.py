"""Frozen foundation backbones, and SigLIP's text side as a prior."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, AutoTokenizer

from biteai.training.data.views import FRAMINGS
from biteai.training.models.trunk import Normalize

_TEMPLATES = ("{}", "a photo of {}.", "a close-up photo of {} on human skin.", "what {} looks like")
_PROMPTS = {
    "ants": ("ant bites", "fire ant bites", "fire ant stings"),
    "bed_bugs": ("bed bug bites", "bedbug bites"),
    "bees": ("a bee sting", "a wasp sting"),
    "chiggers": ("chigger bites", "harvest mite bites"),
    "fleas": ("flea bites",),
    "mosquitos": ("a mosquito bite", "mosquito bites"),
    "no_bites": ("healthy skin", "a healthy arm", "a healthy leg", "a hand", "a foot", "normal clear skin"),
    "other_skin": ("cellulitis", "ringworm", "shingles", "cutaneous larva migrans", "eczema"),
    "spiders": ("a spider bite", "a brown recluse spider bite"),
    "ticks": ("a tick bite", "a lyme disease rash", "erythema migrans", "a tick attached to the skin"),
    "bug": ("a tick", "a tick attached to the skin", "an insect", "a spider"),
    "bump": ("a single small red bump", "one insect bite", "a pimple"),
    "clear": ("healthy skin", "a healthy arm", "a healthy leg", "a hand", "a foot", "normal clear skin"),
    "other": ("a mole", "a skin growth", "a wart", "a scar", "a scaly plaque"),
    "patch": ("a large red patch", "a ring-shaped rash", "a bruise", "swollen inflamed skin"),
    "sore": ("an open wound", "an ulcer", "a large blister", "a boil with pus"),
    "spots": ("many small red spots", "a cluster of small bumps"),
}


@dataclass(frozen=True)
class Backbone:
    name: str
    size: int
    # How many of a photo's framings it sees. One too slow for them all repeats the whole photo's features.
    framings: int
    # Halving the photo first hides how sharp it was, which gives its publisher away.
    halve: bool = False

    @classmethod
    def named(cls, name: str) -> Backbone:
        config = AutoConfig.from_pretrained(name)
        return cls(name, config.vision_config.image_size if hasattr(config, "vision_config") else 224, len(FRAMINGS))

    @property
    def has_text(self) -> bool:
        return "siglip" in self.name.lower()


class Embedder(nn.Module):
    """From uint8 pixels to a unit feature vector. The cache and the exported expert both go through this."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        model = AutoModel.from_pretrained(backbone.name)
        self.vision = getattr(model, "vision_model", model)
        self.normalize = Normalize((0.5,) * 3, (0.5,) * 3) if backbone.has_text else Normalize()
        self.eval()

    def forward(self, pixels: Tensor) -> Tensor:
        images = self.normalize(pixels)
        if self.backbone.halve:
            images = functional.avg_pool2d(images, 2)
        images = functional.interpolate(images, self.backbone.size, mode="bilinear")
        features = self.vision(pixel_values=images.to(self.vision.dtype)).pooler_output
        return functional.normalize(features.float(), dim=1)


class TextPrior(nn.Module):
    """Zero-shot logits: how well image features match the descriptions of each class or pattern."""

    prompts: Tensor
    membership: Tensor

    def __init__(self, backbone: Backbone, classes: list[str]) -> None:
        super().__init__()
        model = AutoModel.from_pretrained(backbone.name).eval()
        tokenizer = AutoTokenizer.from_pretrained(backbone.name)
        owners, prompts = [], []
        for index, label in enumerate(classes):
            for description in _PROMPTS.get(label, (label.replace("_", " "),)):
                texts = [template.format(description) for template in _TEMPLATES]
                length = model.config.text_config.max_position_embeddings
                tokens = tokenizer(texts, padding="max_length", max_length=length, truncation=True, return_tensors="pt")
                with torch.no_grad():
                    embedded = functional.normalize(model.text_model(input_ids=tokens.input_ids).pooler_output, dim=1)
                prompts.append(functional.normalize(embedded.mean(0), dim=0) * model.logit_scale.detach().exp())
                owners.append(index)
        membership = functional.one_hot(torch.tensor(owners)).float()
        self.register_buffer("prompts", torch.stack(prompts, dim=1))
        self.register_buffer("membership", membership / membership.sum(0))

    def forward(self, features: Tensor) -> Tensor:
        scores = features @ self.prompts
        return ((scores - scores.amax(-1, keepdim=True)).exp() @ self.membership).clamp(min=1e-20).log()
