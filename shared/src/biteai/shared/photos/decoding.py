"""Whatever a camera or an editor saved, as a photo of a bounded size."""

import errno
import mmap
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageFile

from biteai.shared.errors import (
    BiteAIError,
    DamagedPhotoError,
    EmptyPhotoError,
    NotAPhotoError,
    OutOfResourcesError,
    TooLargeError,
    UnreadableFileError,
)
from biteai.shared.photos.colour import HDR_REFUSAL, is_hdr
from biteai.shared.photos.formats import open_image, read_code_points
from biteai.shared.photos.limits import (
    DONATION_SIZE,
    MAX_BYTES,
    MAX_OTHER_PIXELS,
    UPLOAD_SIZE,
    check_byte_count,
    check_pixel_count,
    decoding_bytes,
    is_large,
)
from biteai.shared.photos.normalizing import fit_size, normalize_photo
from biteai.shared.photos.unended_jpeg import decode_unended

_LARGE_DECODE = threading.Lock()
_MACHINE_FAULTS = (errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ENOSPC, errno.EROFS, errno.EACCES, errno.EAGAIN)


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
        return _decode(image, data, size)


def decode_small_jpeg(data: bytes, size: int) -> Image.Image | None:
    """As `decode_photo`, if that is certain to take only a few milliseconds, as for one that a client has shrunk."""
    with _opened(data) as image:
        # A progressive one can have any number of scans.
        small = image.format == "JPEG" and max(image.size) <= DONATION_SIZE and "progressive" not in image.info
        return _decode(image, data, size) if small else None


def is_large_photo(data: bytes) -> bool:
    """Whether decoding it will take `large_decode`. Only the header is read."""
    with _opened(data) as image:
        return is_large(image)


def _decode(image: ImageFile.ImageFile, data: bytes, size: int) -> Image.Image:
    # The slack lets a 4032 px JPEG decode straight to 504 px, at an eighth of its size.
    draft_size = fit_size(image.size, size * 9 // 10)
    read_code_points(image, data)
    if not is_hdr(image.info):
        image.draft(None, draft_size)
    if image.format == "AVIF" and is_hdr(image.info):
        # Pillow gives only 8 bits of it, and too few to keep its reds.
        raise NotAPhotoError(HDR_REFUSAL)
    if image.format == "HEIF" and image.mode in ("RGB", "RGBA") and (is_large(image) or is_hdr(image.info)):
        return normalize_photo(_reduce_heic(data, image, size), size)
    # In one piece: between pieces, the decoder has to wait for the interpreter's lock.
    image.decodermaxblock = len(data)
    try:
        image.load()
    except OSError:
        if image.format == "JPEG" and (whole := decode_unended(data, draft_size)):
            return normalize_photo(whole, size)
        raise
    # libjpeg stops at an eighth. Halving that takes a tenth of the time of a resize.
    if image.format in ("JPEG", "MPO") and 0.9 * size <= max(image.size) / 2 <= size:
        return normalize_photo(image.reduce(2), size)
    return normalize_photo(image, size)


@contextmanager
def _opened(data: bytes) -> Iterator[ImageFile.ImageFile]:
    check_byte_count(len(data))
    if not data:
        raise EmptyPhotoError("The file is empty. Choose or take the photo again.")
    # WebP takes its memory as it opens, before its size is known.
    needed = len(data) + 8 * MAX_OTHER_PIXELS * data.startswith(b"RIFF")
    try:
        with open_image(data) as image:
            check_pixel_count(image)
            needed = decoding_bytes(image)
            yield image
    except BiteAIError:
        raise
    except Image.DecompressionBombError as error:
        raise TooLargeError("The photo has too many megapixels for its format. Send a smaller copy.") from error
    except Exception as error:  # decoders report a bad file with a dozen unrelated types
        if shortage := _shortage(error, needed):
            raise OutOfResourcesError(f"The photo cannot be read just now: {shortage}.", retry_after=5) from error
        raise DamagedPhotoError("The photo is damaged or cut short. Send it again, or take a new one.") from error


def _shortage(error: Exception, needed: int) -> str | None:
    """What the machine lacks, if the failure is not the file's fault."""
    if isinstance(error, OSError) and error.errno in _MACHINE_FAULTS:
        return str(error.strerror).lower()
    try:
        # libjpeg and libwebp report a failed allocation as a broken file. This reserves memory, and touches none.
        mmap.mmap(-1, max(1, needed)).close()
    except OSError, MemoryError:
        return "there is too little memory"
    return "there is too little memory" if isinstance(error, MemoryError) else None


def _reduce_heic(data: bytes, image: Image.Image, size: int) -> Image.Image:
    """Strip by strip from the decoder's own pixels. Pillow would first copy them all, 800 MB for a 200 MP photo."""
    # The decoder's own way down to 8 bits would tint an HDR photo.
    pixels = np.asarray(pillow_heif.open_heif(data, convert_hdr_to_8bit=not is_hdr(image.info)))
    factor = max(1, max(pixels.shape) // (2 * size))
    rows = 32 * factor
    strips = [_eight_bit_image(pixels[top : top + rows]).reduce(factor) for top in range(0, len(pixels), rows)]
    reduced = Image.fromarray(np.concatenate([np.asarray(strip) for strip in strips]))
    reduced.info = image.info
    return reduced


def _eight_bit_image(pixels: NDArray[np.uint8 | np.uint16]) -> Image.Image:
    return Image.fromarray(pixels if pixels.itemsize == 1 else np.rint(pixels / np.float32(257)).astype(np.uint8))
