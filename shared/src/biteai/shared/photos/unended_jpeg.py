"""Some Samsung phones save a whole JPEG with no end marker. It must be told from one that is cut short."""

import random

from PIL import Image

from biteai.shared.photos.formats import jpeg_segments, open_image

_END = b"\xff\xd9"
_NOISE = random.Random(0).randbytes(64).replace(b"\xff", b"\x55")
_SCAN = 0xDA


def decode_unended(data: bytes, draft_size: tuple[int, int]) -> Image.Image | None:
    """None if it lacks picture data. Given an end marker, a decoder would fill the gap with grey and say nothing."""
    # What follows a whole picture makes no difference to it.
    ended, filled = (_decode(data + ending, draft_size) for ending in (_END, _filler(data) + _END))
    return ended if ended.tobytes() == filled.tobytes() and _has_every_scan(data, len(ended.getbands())) else None


def _filler(data: bytes) -> bytes:
    """With the restart marker that would come next, since a decoder that is waiting for one skips all else."""
    scan = data.rfind(b"\xff\xda")
    last = max(range(7, -1, -1), key=lambda number: data.rfind(bytes([0xFF, 0xD0 + number]), scan))
    return _NOISE + bytes([0xFF, 0xD0 + (last + 1) % 8]) + _NOISE


def _decode(data: bytes, draft_size: tuple[int, int]) -> Image.Image:
    image = open_image(data)
    image.draft(None, draft_size)
    image.load()
    return image


def _has_every_scan(data: bytes, components: int) -> bool:
    """A progressive JPEG can stop between two scans. A component has 64 coefficients, sent to their last bit."""
    finished: set[tuple[int, int]] = set()
    for marker, start, end in jpeg_segments(data):
        if marker == _SCAN:
            *selectors, first, last, bits = data[start + 1 : end]
            if bits & 0xF == 0:
                finished.update((part, index) for part in selectors[::2] for index in range(first, last + 1))
    return len(finished) == 64 * components
