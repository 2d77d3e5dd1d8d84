"""The one form in which a photo is sent or stored."""

import io

from PIL import Image


def encode_jpeg(photo: Image.Image) -> bytes:
    """Colour is kept at full resolution, because redness is the signal."""
    buffer = io.BytesIO()
    photo.save(buffer, "JPEG", quality=90, subsampling="4:4:4")
    return buffer.getvalue()
