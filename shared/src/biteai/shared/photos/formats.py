"""Knows a file by its content, and opens it without changing Pillow's settings for the host program."""

import io
import struct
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
_TIFF_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_SUBFILE_TYPE, _SUB_IFDS, _DNG_VERSION = 254, 330, 50706


def starts_like_a_photo(data: bytes) -> bool:
    return bool(_openers_for(data))


def open_image(data: bytes) -> ImageFile.ImageFile:
    """Reads only the header. `Image.open` would refuse a 200 MP phone photo, which can be decoded at reduced size."""
    if _is_raw(data):
        raise NotAPhotoError(
            "The file is a camera's RAW picture, such as DNG. Export it as a JPEG, or turn RAW off and take it again."
        )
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


def read_code_points(image: Image.Image, data: bytes) -> None:
    """Pillow does not report the colour code points of an AVIF or a PNG. They go where pillow-heif puts a HEIC's."""
    if image.format == "AVIF":
        with suppress(ValueError, RuntimeError, EOFError):  # libheif does not take every file that libavif does
            image.info["nclx_profile"] = open_heif(data).info.get("nclx_profile")
    elif image.format == "PNG" and (start := data.find(b"\0\0\0\4cICP", 0, data.find(b"IDAT"))) > 0:
        image.info["nclx_profile"] = {"color_primaries": data[start + 8], "transfer_characteristics": data[start + 9]}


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
