"""The ways in which one photo reaches the service differently. None should turn a mark into an all-clear."""

import io

from PIL import Image, ImageEnhance, ImageOps

from biteai.shared.photos.encoding import encode_jpeg
from biteai.training.evaluation.observe import Perturbation


def middle_half(photo: Image.Image) -> bytes:
    return encode_jpeg(ImageOps.crop(photo, (photo.width // 4, photo.height // 4)))


def _recompressed(photo: Image.Image) -> bytes:
    buffer = io.BytesIO()
    photo.save(buffer, "JPEG", quality=70)
    return buffer.getvalue()


PERTURBATIONS: dict[str, Perturbation] = {
    "halved": lambda photo: encode_jpeg(photo.reduce(2)),
    "mirrored": lambda photo: encode_jpeg(ImageOps.mirror(photo)),
    "recompressed": _recompressed,
    "grey": lambda photo: encode_jpeg(photo.convert("L")),
    "dimmed": lambda photo: encode_jpeg(ImageEnhance.Brightness(photo).enhance(0.4)),
    "screenshot": lambda photo: encode_jpeg(ImageOps.pad(photo, (400, 866), color="black")),
    "cropped": middle_half,
}
