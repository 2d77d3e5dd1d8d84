"""Frozen foundation backbones, with their image features cached on disk and SigLIP's text side as a prior."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, AutoTokenizer

from biteai.training.data import Photo
from biteai.training.job import Job
from biteai.training.networks import Normalize
from biteai.training.progress import say, track
from biteai.training.views import VIEWS_VERSION, views_of

INPUT_SIZE = 256
_PHOTOS_PER_BATCH = 8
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
}


@dataclass(frozen=True)
class Backbone:
    name: str
    size: int
    views: int
    # Halving the photo first hides how sharp it was, which gives its publisher away.
    halve: bool = False

    @classmethod
    def named(cls, name: str) -> "Backbone":
        config = AutoConfig.from_pretrained(name)
        return cls(name, config.vision_config.image_size if hasattr(config, "vision_config") else 224, views=4)

    @property
    def has_text(self) -> bool:
        return "siglip" in self.name.lower()

    def cache_folder(self, work: Path) -> Path:
        return work / "features" / re.sub(r"\W+", "-", f"{self.name} {self.size} {self.halve} {VIEWS_VERSION}")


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


def image_features(backbone: Backbone, photos: Sequence[Photo], job: Job) -> Tensor:
    """Features as [photo, view, feature]. Only what the cache lacks is computed."""
    folder = backbone.cache_folder(job.work)
    folder.mkdir(parents=True, exist_ok=True)

    def path(photo: Photo, view: int) -> Path:
        return folder / f"{photo.digest[:32]}-{view}.npy"

    lacking = {
        photo.digest: (photo, numbers)
        for photo in photos
        if (numbers := [view for view in range(backbone.views) if not path(photo, view).exists()])
    }
    if jobs := list(lacking.values()):
        say(f"{backbone.name}: computing features of {len(jobs)} photos")
        embedder = Embedder(backbone).to(job.device)
        if job.has_bfloat16:
            embedder.vision.bfloat16()
        for start in track(range(0, len(jobs), _PHOTOS_PER_BATCH), backbone.name):
            batch = jobs[start : start + _PHOTOS_PER_BATCH]
            pixels = np.concatenate([views_of(photo, numbers, INPUT_SIZE) for photo, numbers in batch])
            with torch.inference_mode():
                features = embedder(torch.from_numpy(pixels).to(job.device)).cpu().numpy()
            paths = [path(photo, view) for photo, numbers in batch for view in numbers]
            for target, feature in zip(paths, features, strict=True):
                partial = target.with_suffix(".partial.npy")
                np.save(partial, feature)
                partial.replace(target)
    return torch.from_numpy(np.array([[np.load(path(photo, n)) for n in range(backbone.views)] for photo in photos]))


class TextPrior(nn.Module):
    """Zero-shot logits: how well image features match the descriptions of each class."""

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
