"""Whatever a camera or an editor saved, as a photo of a bounded size."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageFile

from biteai.shared.errors import BiteAIError, DamagedPhotoError, EmptyPhotoError, TooLargeError, UnreadableFileError
from biteai.shared.photos.formats import open_image
from biteai.shared.photos.limits import MAX_BYTES, UPLOAD_SIZE, check_byte_count, check_pixel_count, is_large
from biteai.shared.photos.normalizing import fit_size, normalize_photo

_LARGE_DECODE = threading.Lock()


def read_photo(path: Path, size: int = UPLOAD_SIZE) -> Image.Image:
    try:
        with path.open("rb") as file:
            check_byte_count(path.stat().st_size)
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableFileError(f"Cannot read {path}: {error.strerror}.") from error
    return decode_photo(data, size)


def decode_photo(
    data: bytes, size: int = UPLOAD_SIZE, large_decode: AbstractContextManager[object] = _LARGE_DECODE
) -> Image.Image:
    """The photo in `data`, at most `size` pixels on its long side. `large_decode` is held while a large one decodes."""
    with _opened(data) as image, large_decode if is_large(image) else nullcontext():
        # The slack lets a 4032 px JPEG decode straight to 504 px, at an eighth of its size.
        image.draft(None, fit_size(image.size, size * 9 // 10))
        if image.format == "HEIF" and image.mode in ("RGB", "RGBA") and is_large(image):
            return normalize_photo(_reduce_heic(data, image, size), size)
        # In one piece: between pieces, the decoder has to wait for the interpreter's lock.
        image.decodermaxblock = len(data)
        return normalize_photo(image, size)


def is_large_photo(data: bytes) -> bool:
    """Whether decoding it will take `large_decode`. Only the header is read."""
    with _opened(data) as image:
        return is_large(image)


@contextmanager
def _opened(data: bytes) -> Iterator[ImageFile.ImageFile]:
    check_byte_count(len(data))
    if not data:
        raise EmptyPhotoError("The file is empty. Choose or take the photo again.")
    try:
        with open_image(data) as image:
            check_pixel_count(image)
            yield image
    except BiteAIError:
        raise
    except Image.DecompressionBombError as error:
        raise TooLargeError("The photo has too many megapixels for its format. Send a smaller copy.") from error
    except Exception as error:  # decoders report a bad file with a dozen unrelated types
        raise DamagedPhotoError("The photo is damaged or cut short. Send it again, or take a new one.") from error


def _reduce_heic(data: bytes, image: Image.Image, size: int) -> Image.Image:
    """Strip by strip from the decoder's own pixels. Pillow would first copy them all, 800 MB for a 200 MP photo."""
    pixels = np.asarray(pillow_heif.open_heif(data))
    factor = max(1, max(pixels.shape) // (2 * size))
    rows = 32 * factor
    strips = [Image.fromarray(pixels[top : top + rows]).reduce(factor) for top in range(0, len(pixels), rows)]
    reduced = Image.fromarray(np.concatenate([np.asarray(strip) for strip in strips]))
    reduced.info = image.info
    return reduced
