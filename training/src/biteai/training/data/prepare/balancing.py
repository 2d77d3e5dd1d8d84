"""The BiteAI paper's offline balancing (section 4.1.3): each small class is filled up with altered copies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from biteai.shared.photos.encoding import encode_jpeg
from biteai.training.data.dataset import AUGMENTED, NOT_SKIN, Photo
from biteai.training.progress import track


def balance(photos: Sequence[Photo], per_class: int, folder: Path, seed: int) -> list[Photo]:
    """The new photos. Each is in the group of the training photo that it was made from."""
    classes = defaultdict(list)
    for photo in photos:
        if photo.split == "train" and photo.label not in ("", NOT_SKIN):
            classes[photo.label].append(photo)
    random = np.random.default_rng(seed)
    made: list[Photo] = []
    for label, members in track(sorted(classes.items()), "Balancing"):
        (folder / label).mkdir(parents=True, exist_ok=True)
        drawn = random.integers(len(members), size=max(0, per_class - len(members)))
        for row, count in zip(*np.unique(drawn, return_counts=True), strict=True):
            member = members[row]
            image = member.load()
            for _ in range(count):
                path = folder / label / f"aug_{len(made)}.jpg"
                path.write_bytes(encode_jpeg(_alter(image, random)))
                made.append(replace(member, path=path, source=AUGMENTED))
    return made


def _alter(image: Image.Image, random: np.random.Generator) -> Image.Image:
    match int(random.integers(6)):
        case 0:
            return ImageOps.mirror(image)
        case 1:
            return image.rotate(90 * int(random.integers(1, 4)), expand=True)
        case 2:
            return ImageEnhance.Color(image).enhance(random.uniform(0.7, 1.3))
        case 3:
            return ImageEnhance.Contrast(image).enhance(random.uniform(0.7, 1.3))
        case 4:
            noisy = np.asarray(image) + 8 * random.standard_normal((image.height, image.width, 3), np.float32)
            return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))
        case _:
            return ImageOps.fit(image, image.size, bleed=random.uniform(0.05, 0.15))
