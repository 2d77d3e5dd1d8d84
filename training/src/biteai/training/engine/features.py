"""What a frozen backbone makes of each photo, cached on disk."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from biteai.shared.inference.runtimes import Floats
from biteai.training.data.cache import PhotoCache
from biteai.training.data.dataset import Photo
from biteai.training.data.views import VIEWS_VERSION, as_pixels, framings_of
from biteai.training.job import Job
from biteai.training.models.foundation import Backbone, Embedder
from biteai.training.progress import say


def input_size(backbones: Sequence[Backbone]) -> int:
    return max(backbone.size for backbone in backbones)


def extract_features(backbones: Sequence[Backbone], photos: Sequence[Photo], job: Job) -> list[Tensor]:
    """For each backbone, [photo, framing, feature]."""
    framings = torch.arange(max(backbone.framings for backbone in backbones))
    size = input_size(backbones)
    return [_features(backbone, size, photos, job)[:, framings % backbone.framings] for backbone in backbones]


def _features(backbone: Backbone, size: int, photos: Sequence[Photo], job: Job) -> Tensor:
    settings = (backbone.name, backbone.size, backbone.halve, backbone.framings, size, VIEWS_VERSION)
    cache = PhotoCache(job.work, "-".join(map(str, settings)))
    if missing := cache.missing(photos):
        say(f"{backbone.name}: computing features of {len(missing)} photos")
        embedder = Embedder(backbone).to(job.device)
        if job.has_bfloat16:
            embedder.vision.bfloat16()

        @torch.inference_mode()
        def embed(batch: Sequence[Photo]) -> Floats:
            pixels = as_pixels((image for photo in batch for image in framings_of(photo, backbone.framings)), size)
            features = embedder(torch.from_numpy(pixels).to(job.device)).cpu()
            return np.asarray(features.unflatten(0, (len(batch), -1)))

        cache.fill(missing, embed)
    return torch.from_numpy(np.stack([cache.load(photo) for photo in photos]))
