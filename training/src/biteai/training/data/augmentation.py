"""Changes that keep the bite and erase the publisher: framing, skin tone, light and camera."""

import io
import math

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

VIEW_SIZE = 224
# How much melanin absorbs of red, green and blue, relative to red.
_MELANIN = np.array([1.0, 1.28, 1.5], np.float32)


def shift_and_flip(image: Image.Image, random: Generator) -> Image.Image:
    """The end-to-end paper's augmentation (section 2.3), with edges extended as Keras does."""
    margin = VIEW_SIZE // 2
    pixels = np.asarray(image.resize((VIEW_SIZE, VIEW_SIZE), Image.Resampling.BILINEAR))
    pixels = pixels[:: random.choice([1, -1]), :: random.choice([1, -1])]
    padded = Image.fromarray(np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), mode="edge"))
    centre, reach = VIEW_SIZE * (1 + random.uniform(-0.1, 0.1, 2)), margin * random.uniform(0.8, 1.2, 2)
    turned = padded.rotate(random.uniform(-10, 10), Image.Resampling.BILINEAR)
    (left, top), (right, bottom) = (centre - reach).tolist(), (centre + reach).tolist()
    return turned.crop((left, top, right, bottom))


def erase_source(image: Image.Image, random: Generator) -> Image.Image:
    view = _reframe(image, random)
    for chance, change in ((0.25, _darken_skin), (0.06, _circle_with_pen), (0.12, _put_on_limb), (0.03, _add_bars)):
        if random.random() < chance:
            view = change(view, random)
    return _rephotograph(_relight(view, random), random)


def _reframe(image: Image.Image, random: Generator) -> Image.Image:
    if random.random() < 0.12:
        return _step_back(image, random)
    area, aspect = random.uniform(0.7, 1), math.exp(random.uniform(-0.2, 0.2))
    width = image.width * min(1, math.sqrt(area * aspect))
    height = image.height * min(1, math.sqrt(area / aspect))
    # Bites tend to be central, so crops are too.
    left, top = random.beta(2, 2) * (image.width - width), random.beta(2, 2) * (image.height - height)
    return image.resize((VIEW_SIZE, VIEW_SIZE), Image.Resampling.BILINEAR, (left, top, left + width, top + height))


def _step_back(image: Image.Image, random: Generator) -> Image.Image:
    """Extends the edges rather than mirroring them: a mirror would turn one bite into a cluster."""
    side = int(VIEW_SIZE * random.uniform(0.55, 0.85))
    small = image.resize((side, side), Image.Resampling.BICUBIC)
    top, left = (int(offset) for offset in random.integers(0, VIEW_SIZE - side, 2))
    margins = ((top, VIEW_SIZE - side - top), (left, VIEW_SIZE - side - left), (0, 0))
    view = Image.fromarray(np.pad(np.asarray(small), margins, mode="edge")).filter(ImageFilter.BoxBlur(9))
    feather = Image.new("L", small.size)
    feather.paste(255, (6, 6, side - 6, side - 6))
    view.paste(small, (left, top), feather.filter(ImageFilter.BoxBlur(5)))
    return view


def _put_on_limb(view: Image.Image, random: Generator) -> Image.Image:
    colours = random.uniform(0, 255) + random.normal(0, 45, (5, 5, 1)) + random.normal(0, 18, (5, 5, 3))
    backdrop = Image.fromarray(colours.clip(0, 255).astype(np.uint8)).resize(view.size, Image.Resampling.BICUBIC)
    limb = Image.new("L", view.size)
    angle, centre = random.uniform(0, math.pi), VIEW_SIZE / 2
    reach = VIEW_SIZE * math.cos(angle), VIEW_SIZE * math.sin(angle)
    ends = (centre - reach[0], centre - reach[1], centre + reach[0], centre + reach[1])
    ImageDraw.Draw(limb).line(ends, fill=255, width=int(VIEW_SIZE * random.uniform(0.65, 0.95)))
    return Image.composite(view, backdrop, limb.filter(ImageFilter.BoxBlur(2)))


def _circle_with_pen(view: Image.Image, random: Generator) -> Image.Image:
    """People outline a mark to see whether it grows. The line is not a ring."""
    angles = np.linspace(0, 2 * math.pi, 48)
    radii = random.uniform(0.2, 0.42) * (1 + 0.08 * np.sin(random.integers(2, 4) * angles + random.uniform(0, 6)))
    points = VIEW_SIZE * (random.normal(0.5, 0.04, 2) + np.stack([np.cos(angles), np.sin(angles)], 1) * radii[:, None])
    ink = (int(random.integers(10, 70)), int(random.integers(10, 60)), int(random.integers(30, 150)))
    circled = view.copy()
    ImageDraw.Draw(circled).line(points.ravel().tolist(), ink, width=int(random.integers(1, 4)))
    return Image.blend(view, circled, random.uniform(0.5, 1))


def _add_bars(view: Image.Image, random: Generator) -> Image.Image:
    """What trimming can leave of a screenshot."""
    above, below = (int(height) for height in random.integers(0, VIEW_SIZE // 4, 2))
    return ImageOps.expand(view, (0, above, 0, below), str(random.choice(["black", "white"]))).resize(view.size)


def _darken_skin(view: Image.Image, random: Generator) -> Image.Image:
    """Adds melanin, and turns part of the redness into the darkening that inflammation shows on dark skin.

    This is a rough simulation and no substitute for real photos of dark skin.
    """
    density = -np.log((np.asarray(view, np.float32) + 8) / 263)
    redness = density[..., 1] - density[..., 0]
    excess = (redness - np.median(redness)).clip(0, 0.6)[..., np.newaxis] * np.float32(random.uniform(0.2, 0.7))
    # Skin that is dark already has less room to darken.
    room = max(0.15, 1 - float(np.median(density[..., 0])))
    density += (random.uniform(0.3, 0.95) * room + excess * 0.8) * _MELANIN - excess * np.array([0, 1, 0.9])
    return Image.fromarray((np.exp(-density) * 263 - 8).clip(0, 255).astype(np.uint8))


def _relight(view: Image.Image, random: Generator) -> Image.Image:
    gains = np.exp(random.normal(0, 0.12) + random.normal(0, 0.05) * np.array([1, 0, -1]) + random.normal(0, 0.015, 3))
    if random.random() < 0.15:
        gains *= random.uniform(0.3, 0.7)
    curve = np.linspace(0, 1, 256) ** math.exp(random.normal(0, 0.2))
    view = view.point((np.outer(gains, curve) * 255).clip(0, 255).astype(int).ravel().tolist())
    # Grey skin must still pass as skin, so that its owner is asked for colour.
    return ImageEnhance.Color(view).enhance(0 if random.random() < 0.04 else random.uniform(0.7, 1.25))


def _rephotograph(view: Image.Image, random: Generator) -> Image.Image:
    if random.random() < 0.5:
        side = int(math.exp(random.uniform(math.log(96), math.log(VIEW_SIZE))))
        view = view.resize((side, side), Image.Resampling.BICUBIC)
    if random.random() < 0.35:
        view = ImageEnhance.Sharpness(view).enhance(random.uniform(1.5, 3))
    if random.random() < 0.3:
        noise = random.normal(0, random.uniform(1, 5), (view.height, view.width, 1))
        view = Image.fromarray((np.asarray(view) + noise).clip(0, 255).astype(np.uint8))
    if random.random() < 0.7:
        buffer = io.BytesIO()
        view.save(buffer, "JPEG", quality=int(random.integers(50, 96)))
        view = Image.open(buffer).convert("RGB")
    return view
