"""Runs a bundle on photos, once, so that verdicts can then be tried at no cost."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from PIL import Image

from biteai.shared.inference.model import Model
from biteai.shared.inference.runtimes import Floats
from biteai.shared.inference.screening import screen
from biteai.shared.inference.verdict import Verdict, judge
from biteai.shared.schemas.models import ModelSpec
from biteai.shared.schemas.predictions import PredictionOptions
from biteai.training.data import Photo
from biteai.training.progress import track

Change = Callable[[Image.Image], Image.Image]


@dataclass(frozen=True)
class Observation:
    photo: Photo
    # None if the gate or the quality check refused the photo.
    logits: Floats | None

    def verdict(self, spec: ModelSpec) -> Verdict:
        return Verdict(None, [], {}) if self.logits is None else judge(self.logits, spec)


def observe(gate: Model, model: Model, photos: Sequence[Photo], change: Change | None = None) -> list[Observation]:
    def one(photo: Photo) -> Observation:
        image = change(photo.load()) if change else photo.load()
        return Observation(photo, None if screen(image, gate, PredictionOptions()) else model.run(image)[0])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(track(pool.map(one, photos), f"Scoring {model.spec.name}", len(photos)))
