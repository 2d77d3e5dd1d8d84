"""Runs a bundle on photos, once, so that verdicts can then be tried at no cost."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from PIL import Image
from torch import Tensor

from biteai.shared.inference.model import Model
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.inference.verdict import Outputs, Verdict, judge
from biteai.shared.photos.decoding import decode_photo
from biteai.shared.schemas.models import ModelSpec
from biteai.training.data.dataset import Photo
from biteai.training.progress import track

# From a photo to the file that someone might send instead.
Perturbation = Callable[[Image.Image], bytes]


@dataclass(frozen=True)
class Observation:
    photo: Photo
    # None if the photo was refused.
    outputs: Outputs | None

    def verdict(self, spec: ModelSpec) -> Verdict:
        return Verdict(None, [], {}) if self.outputs is None else judge(self.outputs, spec)


def as_observations(photos: Sequence[Photo], outputs: Mapping[str, Tensor]) -> list[Observation]:
    """From a network that is still in torch: each of its outputs, with a row for each photo."""
    return [
        Observation(photo, Outputs(**{name: table[row].numpy() for name, table in outputs.items()}))
        for row, photo in enumerate(photos)
    ]


def observe(
    pipeline: Pipeline, model: Model, photos: Sequence[Photo], perturb: Perturbation | None = None
) -> list[Observation]:
    """As the service treats each photo's file."""

    def one(photo: Photo) -> Observation:
        load = partial(decode_photo, perturb(photo.load())) if perturb else photo.decode
        outputs = pipeline.examine(model.load_photo(load), model)
        return Observation(photo, None if isinstance(outputs, str) else outputs)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(track(pool.map(one, photos), f"Scoring {model.spec.name}", len(photos)))
