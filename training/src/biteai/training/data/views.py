"""Seeded views of a photo. Each depends only on the photo's bytes and the view's number."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.random import Generator
from PIL import Image

from biteai.shared.inference.runtimes import Pixels, model_input
from biteai.shared.schemas.models import Preprocessing
from biteai.training.data.augmentation import erase_source
from biteai.training.data.dataset import Photo

# Part of every cache key: raise it whenever a view's pixels change.
VIEWS_VERSION = 2
# A crop can show another pattern than its photo does, so the expert labels each framing on its own.
WHOLE, MIDDLE, PART = FRAMINGS = range(3)
_FRAMING_CYCLE = (WHOLE, WHOLE, WHOLE, MIDDLE, PART)
# The least and greatest side, and how strongly the crop keeps to the centre.
_CROPS = {MIDDLE: (0.4, 0.6, 6), PART: (0.55, 0.8, 1)}

Augmentation = Callable[[Image.Image, Generator], Image.Image]


def framing_of(view: int) -> int:
    return _FRAMING_CYCLE[view % len(_FRAMING_CYCLE)]


def framings_of(photo: Photo, count: int) -> list[Image.Image]:
    image = photo.load()
    return [image, *(_crop(image, _random(photo, framing, 0), *_CROPS[framing]) for framing in FRAMINGS[1:count])]


def views_of(
    photo: Photo, count: int, augment: Augmentation = erase_source, crops: bool = True
) -> Iterator[Image.Image]:
    """View 0 is the photo as it is."""
    framings = framings_of(photo, len(FRAMINGS) if crops and count > 1 else 1)
    yield framings[WHOLE]
    for view in range(1, count):
        yield augment(framings[framing_of(view) if crops else WHOLE], _random(photo, view))


def as_pixels(images: Iterable[Image.Image], size: int) -> Pixels:
    return np.concatenate([model_input(image, Preprocessing(size=(size, size))) for image in images])


def _random(photo: Photo, *seeds: int) -> Generator:
    return np.random.default_rng([int(photo.digest[:12], 16), *seeds])


def _crop(image: Image.Image, random: Generator, least: float, greatest: float, centring: float) -> Image.Image:
    side = random.uniform(least, greatest)
    left, top = random.beta(centring, centring, 2) * (1 - side)
    box = np.array([left, top, left + side, top + side]) * (image.size * 2)
    return image.crop(tuple(box.round().tolist())) if min(image.size) * side >= 2 else image
