"""The forms in which a caller may hand over a photo."""

import os
from functools import partial
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from biteai.shared.errors import DamagedPhotoError, InvalidFieldError, UnreadableFileError
from biteai.shared.photos.borders import PhotoLoader
from biteai.shared.photos.decoding import decode_photo, read_photo
from biteai.shared.photos.limits import MAX_BYTES
from biteai.shared.photos.normalizing import normalize_photo

PhotoSource = str | os.PathLike[str] | bytes | BinaryIO | Image.Image


def photo_loader(photo: PhotoSource) -> PhotoLoader:
    """It may be called again for another size, so a file object is read here, once."""
    if isinstance(photo, str | os.PathLike):
        # A name such as `~x.jpg` is a file's, and not a home folder's.
        return partial(read_photo, Path(photo if os.path.lexists(photo) else os.path.expanduser(photo)))  # noqa: PTH111
    if isinstance(photo, Image.Image):
        return partial(_normalize, photo)
    try:
        data = photo.read(MAX_BYTES + 1) if hasattr(photo, "read") else photo
    except (OSError, ValueError) as error:
        raise UnreadableFileError(f"Cannot read the file: {error}. It must be open, in binary mode.") from error
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InvalidFieldError(f"photo: give a path, bytes, a binary file or a PIL image, not {type(photo).__name__}.")
    return partial(decode_photo, bytes(data))


def _normalize(image: Image.Image, size: int) -> Image.Image:
    try:
        return normalize_photo(image, size)
    except (OSError, ValueError) as error:
        raise DamagedPhotoError(f"The image cannot be read: {error}.") from error
