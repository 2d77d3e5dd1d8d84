"""From any bit depth and colour profile to 8-bit sRGB."""

import io
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms


def to_eight_bits(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        grey = np.asarray(image)
        grey = np.nan_to_num(grey).clip(0, 1) * 255 if image.mode == "F" else grey.clip(0, 65535) >> 8
        return Image.fromarray(grey.astype(np.uint8))
    if image.mode in ("RGBA", "LA"):
        return image
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def to_srgb(photo: Image.Image, profile: object) -> Image.Image:
    if isinstance(profile, bytes) and profile:
        with suppress(ImageCms.PyCMSError, OSError):  # a broken or mismatched profile is read as sRGB
            return _srgb_transform(profile, photo.mode).apply(photo)
    return photo if photo.mode == "RGB" else photo.convert("RGB")


@lru_cache(maxsize=4)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    # Without its one-pixel cache, a transform can be shared between threads.
    return ImageCms.buildTransform(
        ImageCms.ImageCmsProfile(io.BytesIO(profile)),
        ImageCms.createProfile("sRGB"),
        mode,
        "RGB",
        flags=ImageCms.Flags.NOCACHE,
    )
