"""Prints drawn pictures and what the Python makes of them, for `client/web/src/device/pixels.test.ts`."""

import base64
import hashlib
import json
import random

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from biteai.shared.inference.runtimes import model_input
from biteai.shared.inference.screening import gate_thumbnail
from biteai.shared.photos.borders import BORDER_LIMITS, content_box
from biteai.shared.photos.quality import LIMITS, find_flaw, has_colour
from biteai.shared.schemas.models import Preprocessing
from tests.support.pictures import skin

EFFECTS = [
    lambda photo: photo,
    lambda photo: Image.fromarray(np.random.default_rng(0).integers(0, 256, (*photo.size, 3), np.uint8)),
    lambda photo: photo.convert("L").convert("RGB"),
    lambda photo: photo.filter(ImageFilter.GaussianBlur(25)),
    lambda photo: photo.point(lambda value: value // 30),
    lambda photo: photo.resize((50, 40)),
    lambda photo: ImageOps.expand(photo, (0, 40, 0, 70), "black"),
    lambda photo: ImageOps.expand(ImageOps.expand(photo, (30, 0), "white"), (0, 9), "navy"),
    lambda photo: ImageOps.expand(photo.resize((40, 30)), 100, "white"),
]


def describe(seed):
    chance = random.Random(seed)
    photo = EFFECTS[seed % len(EFFECTS)](skin(seed, (chance.randint(10, 600), chance.randint(10, 600))))
    size = chance.choice([(96, 96), (128, 128), (160, 120), (224, 224)])
    thumbnail = gate_thumbnail(photo, size)
    return {
        "width": photo.width,
        "height": photo.height,
        "bytes": base64.b64encode(photo.tobytes()).decode(),
        "size": size,
        "expected": {
            "input": hashlib.sha256(model_input(thumbnail, Preprocessing(size=size)).tobytes()).hexdigest(),
            "box": content_box(photo),
            "flaw": find_flaw(thumbnail),
            "colour": has_colour(thumbnail),
        },
    }


if __name__ == "__main__":
    limits = {"quality": LIMITS.model_dump(), "borders": BORDER_LIMITS.model_dump()}
    print(json.dumps(limits | {"cases": [describe(seed) for seed in range(45)]}))
