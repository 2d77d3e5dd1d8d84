"""From any bit depth and colour profile to 8-bit sRGB."""

import io
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from biteai.shared.errors import NotAPhotoError

Floats = NDArray[np.floating]

_LINEAR, _PQ, _HLG = 8, 16, 18
# Red, green and blue, as x and y. The older television primaries are too near to sRGB's to matter.
_SRGB = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
_WIDE_PRIMARIES = {9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)), 11: _P3, 12: _P3}
_WHITE = (0.3127, 0.3290)
# A sheet of white paper in an HDR picture, by ITU-R BT.2408.
_PAPER_NITS = 203
_MOST_GLARE = 0.25
HDR_REFUSAL = "The colours of this HDR photo cannot be read truly. Export it as a JPEG, or turn HDR off."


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


def is_hdr(info: Mapping[Any, Any]) -> bool:
    """`info` is that of an opened file."""
    return (info.get("nclx_profile") or {}).get("transfer_characteristics") in (_PQ, _HLG)


def to_srgb(photo: Image.Image, info: Mapping[Any, Any]) -> Image.Image:
    profile, codes = info.get("icc_profile"), info.get("nclx_profile") or {}
    primaries, transfer = codes.get("color_primaries", 1), codes.get("transfer_characteristics", 1)
    if isinstance(profile, bytes) and profile and not is_hdr(info):
        with suppress(ImageCms.PyCMSError, OSError):  # a broken or mismatched profile is read as sRGB
            return _srgb_transform(profile, photo.mode).apply(photo)
    return _from_code_points(photo if photo.mode == "RGB" else photo.convert("RGB"), primaries, transfer)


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


def _from_code_points(photo: Image.Image, primaries: int, transfer: int) -> Image.Image:
    """Display P3, BT.2020 and HDR, as ITU-T H.273 numbers them."""
    if primaries not in _WIDE_PRIMARIES and transfer not in (_LINEAR, _PQ, _HLG):
        return photo
    light = _light_of_levels(transfer)[np.asarray(photo)]
    if transfer == _HLG:
        # HLG holds the scene's light, which a display of 1,000 nits shows with a gamma of 1.2.
        light = light * (light @ (0.2627, 0.6780, 0.0593))[..., np.newaxis] ** 0.2 * 1000 / _PAPER_NITS
    matrix = np.linalg.inv(_to_xyz(_SRGB)) @ _to_xyz(_WIDE_PRIMARIES.get(primaries, _SRGB))
    light = (light @ matrix.T).clip(0)
    if transfer in (_PQ, _HLG):
        peak = light.max(axis=2, keepdims=True)
        if (peak > 1.25).mean() > _MOST_GLARE:
            raise NotAPhotoError(HDR_REFUSAL)
        # All three channels together, so that a highlight keeps its hue.
        light /= peak.clip(1)
    levels = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light.clip(max=1) ** (1 / 2.4) - 0.055)
    return Image.fromarray(np.rint(levels * 255).astype(np.uint8))


@cache
def _light_of_levels(transfer: int) -> Floats:
    level = np.arange(256) / 255
    if transfer == _PQ:
        root = level ** (32 / 2523)
        share: Floats = ((root - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
        return share * 10_000 / _PAPER_NITS
    if transfer == _HLG:
        return np.where(level <= 0.5, level**2 / 3, (np.exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    if transfer == _LINEAR:
        return level
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> Floats:
    *columns, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*primaries, _WHITE))
    matrix = np.stack(columns, axis=1)
    return np.asarray(matrix * np.linalg.solve(matrix, white))
