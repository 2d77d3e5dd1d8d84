"""Knows a file by its content, and opens it without changing Pillow's settings for the host program."""

import io
import re
import struct
from collections.abc import Callable, Iterator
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
from pillow_heif import HeifImageFile, is_supported, open_heif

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
# Fujifilm, Olympus and Panasonic. Canon's mark is further in.
_RAW_SIGNATURES = (b"FUJIFILMCCD-RAW", b"IIRO", b"IIRS", b"MMOR", b"IIU\0")
# Any JPEG marker that has a length.
_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
# Baseline, extended and progressive.
_FRAME_MARKERS = (0xC0, 0xC1, 0xC2)
_MOST_SEGMENTS = 2000
_TIFF_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_SUBFILE_TYPE, _SUB_IFDS, _DNG_VERSION = 254, 330, 50706


class _ReadOnlyBytes(io.BytesIO):
    def getbuffer(self) -> memoryview:
        """Pillow asks for it to learn the length. A writable one would copy the file, and so would each later read."""
        return memoryview(self.getvalue())


def starts_like_a_photo(data: bytes) -> bool:
    return bool(_openers_for(data))


def open_image(data: bytes) -> ImageFile.ImageFile:
    """Reads only the header. Pillow would refuse a 200 MP phone photo, which can be decoded at reduced size."""
    if _is_raw(data):
        raise NotAPhotoError(
            "The file is a camera's RAW picture, such as DNG. Export it as a JPEG, or turn RAW off and take it again."
        )
    if data.startswith(b"\xff\xd8\xff") and (huge := _open_huge_jpeg(data)):
        return huge
    openers = _openers_for(data)
    if not openers:
        raise NotAPhotoError(
            "The file is not a photo in a supported format. Send JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP or GIF."
        )
    # AVIF and HEIF can share a signature.
    for opener in openers[:-1]:
        with suppress(SyntaxError):
            return opener(_ReadOnlyBytes(data), "")
    return openers[-1](_ReadOnlyBytes(data), "")


def read_code_points(image: Image.Image, data: bytes) -> None:
    """Pillow does not report the colour code points of an AVIF or a PNG. They go where pillow-heif puts a HEIC's."""
    if image.format == "AVIF":
        with suppress(ValueError, RuntimeError, EOFError):  # libheif does not take every file that libavif does
            image.info["nclx_profile"] = open_heif(data).info.get("nclx_profile")
    elif image.format == "PNG" and (start := data.find(b"\0\0\0\4cICP", 0, data.find(b"IDAT"))) > 0:
        image.info["nclx_profile"] = {"color_primaries": data[start + 8], "transfer_characteristics": data[start + 9]}


def jpeg_segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Each segment's marker, and where its content starts and ends."""
    end = 0
    for _ in range(_MOST_SEGMENTS):
        if not (marker := _SEGMENT.search(data, end)):
            return
        end = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        yield marker[0][1], marker.end() + 2, end


def _open_huge_jpeg(data: bytes) -> ImageFile.ImageFile | None:
    """Pillow's pixel limit is the host program's to set. So its parser is shown one pixel, but not its decoder."""
    start = next((start for marker, start, _ in jpeg_segments(data) if marker in _FRAME_MARKERS), len(data))
    sides = data[start + 1 : start + 5]
    height, width = int.from_bytes(sides[:2]), int.from_bytes(sides[2:])
    if width * height <= (Image.MAX_IMAGE_PIXELS or width * height):
        return None
    file = io.BytesIO(data)
    file.getbuffer()[start + 1 : start + 5] = b"\0\1\0\1"
    image = JpegImagePlugin.JpegImageFile(file)
    if image.size != (1, 1):
        raise SyntaxError("The JPEG has more than one frame header.")
    file.getbuffer()[start + 1 : start + 5] = sides
    image._size = width, height
    return image


def _is_raw(data: bytes) -> bool:
    """Most RAW files are TIFFs that start with a small preview, which must not be classified in the photo's place."""
    if data.startswith(_RAW_SIGNATURES) or data[4:12] == b"ftypcrx " or data[8:11] == b"CR\2":
        return True
    if not (order := _TIFF_ORDERS.get(data[:4])):
        return False
    (start,) = struct.unpack_from(f"{order}I", data, 4)
    (count,) = struct.unpack_from(f"{order}H", data, start)
    tags = dict(struct.iter_unpack(f"{order}H6xI", data[start + 2 : start + 2 + 12 * count]))
    return _DNG_VERSION in tags or (_SUB_IFDS in tags and tags.get(_SUBFILE_TYPE) == 1)


def _openers_for(data: bytes) -> list[Opener]:
    return [opener for opener, accepts in _OPENERS if accepts is not None and accepts(data[:16]) is True]
