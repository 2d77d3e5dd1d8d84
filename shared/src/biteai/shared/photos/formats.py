"""Knows a file by its content, and opens it without changing Pillow's settings for the host program."""

import io
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from PIL import (
    AvifImagePlugin,
    BmpImagePlugin,
    GifImagePlugin,
    Image,
    ImageFile,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)
from pillow_heif import HeifImageFile, is_supported

from biteai.shared.errors import NotAPhotoError

Opener = Callable[[IO[bytes], str], ImageFile.ImageFile]
_PILLOW_FORMATS = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    WebPImagePlugin.WebPImageFile,
    AvifImagePlugin.AvifImageFile,
    TiffImagePlugin.TiffImageFile,
    BmpImagePlugin.BmpImageFile,
    GifImagePlugin.GifImageFile,
)
_OPENERS = [*(Image.OPEN[str(kind.format)] for kind in _PILLOW_FORMATS), (HeifImageFile, is_supported)]


def starts_like_a_photo(data: bytes) -> bool:
    return bool(_openers_for(data))


def open_image(data: bytes) -> ImageFile.ImageFile:
    """Reads only the header. `Image.open` would refuse a 200 MP phone photo, which can be decoded at reduced size."""
    openers = _openers_for(data)
    if not openers:
        raise NotAPhotoError(
            "The file is not a photo in a supported format. Send JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP or GIF."
        )
    # AVIF and HEIF can share a signature.
    for opener in openers[:-1]:
        with suppress(SyntaxError):
            return opener(io.BytesIO(data), "")
    return openers[-1](io.BytesIO(data), "")


def _openers_for(data: bytes) -> list[Opener]:
    return [opener for opener, accepts in _OPENERS if accepts is not None and accepts(data[:16]) is True]
