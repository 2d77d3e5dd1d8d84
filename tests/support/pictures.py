"""Made-up pictures, so that most tests need no real photo."""

import io

import numpy as np
from PIL import Image, ImageDraw
from pillow_heif import register_heif_opener

# To save HEIC files. The product reads them without it.
register_heif_opener()


def _noise(random, size, cells):
    grid = Image.fromarray(random.normal(size=(cells, cells)).astype(np.float32))
    return np.asarray(grid.resize(size, Image.Resampling.BICUBIC))[..., np.newaxis]


def skin(seed=0, size=(480, 360), bites=5, radius=0.04, tone=(224, 176, 152)):
    """A forearm's worth of skin with red bumps on it."""
    random = np.random.default_rng(seed)
    down, across = np.mgrid[0 : size[1], 0 : size[0]] / max(size)
    middle = size[1] / max(size) / 2
    shading = 1 - 1.5 * (down - middle + 0.15 * (across - 0.5)) ** 2
    pixels = np.array(tone) * shading[..., np.newaxis]
    pixels += _noise(random, size, 5) * (4, 6, 6) + _noise(random, size, 30) * (0.8, 1.6, 1.6)
    pixels += _noise(random, size, 190) * 2.2
    spread = 0.27 if bites > 1 else 0.05
    for x, y in random.uniform(-spread, spread, (bites, 2)):
        distance = np.hypot(across - 0.5 - x, down - middle - y * 0.7)[..., np.newaxis] / random.uniform(0.7, 1.2)
        distance *= 1 + 0.1 * _noise(random, size, 25)
        glow = np.exp(-((distance / radius) ** 2)) + 0.6 * np.exp(-((distance / radius * 3.5) ** 2))
        pixels *= 1 - glow * (0.03, 0.27, 0.2)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def not_skin(seed=0, size=(480, 360)):
    """Something like a screenshot."""
    random = np.random.default_rng(seed)
    picture = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(picture)
    for top in range(0, size[1], 24):
        draw.rectangle((8, top + 4, random.integers(30, 120), top + 18), fill=(20, int(random.integers(255)), 220))
        draw.text((130, top + 5), f"Invoice line {random.integers(10**9)}", fill="black")
    return picture


def saved(picture, kind="JPEG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **{"quality": 95, **options} if kind != "TIFF" else options)
    return buffer.getvalue()


def saved_turned(picture, orientation, kind="JPEG"):
    """As a camera saves it: the pixels turned one way, and a tag that says how to turn them back."""
    turns = Image.Transpose
    undo = {2: turns.FLIP_LEFT_RIGHT, 3: turns.ROTATE_180, 4: turns.FLIP_TOP_BOTTOM, 5: turns.TRANSPOSE}
    undo |= {6: turns.ROTATE_90, 7: turns.TRANSVERSE, 8: turns.ROTATE_270}
    exif = Image.Exif()
    exif[0x0112] = orientation
    return saved(picture.transpose(undo[orientation]) if orientation > 1 else picture, kind, exif=exif.tobytes())


def saved_with_location(picture):
    exif = Image.Exif()
    exif[0x010F] = "SecretCamera"
    exif.get_ifd(0x8825)[2] = (51.0, 30.0, 0.0)
    return saved(picture, exif=exif, comment=b"SecretComment")


def difference(first, second):
    assert first.size == second.size
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()
