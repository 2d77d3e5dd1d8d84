"""An opened image as upright 8-bit sRGB pixels with no metadata."""

from contextlib import suppress

from PIL import ExifTags, Image

from biteai.shared.photos.colour import to_eight_bits, to_srgb
from biteai.shared.photos.limits import UPLOAD_SIZE

_BACKGROUND = "white"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def normalize_photo(image: Image.Image, size: int = UPLOAD_SIZE) -> Image.Image:
    """A copy of `image`: shrunk, in sRGB, flattened, upright and without metadata."""
    image.load()  # first, because TIFF turns itself upright as it loads
    turn = _upright_turn(image)
    photo = to_eight_bits(image)
    photo = photo.resize(fit_size(photo.size, size), Image.Resampling.BICUBIC, reducing_gap=2.0)
    alpha = photo.getchannel("A") if photo.mode in ("RGBA", "LA") else None
    photo = to_srgb(photo if alpha is None else photo.convert(photo.mode[:-1]), image.info)
    if alpha is not None:
        photo = Image.composite(photo, Image.new("RGB", photo.size, _BACKGROUND), alpha)
    photo = photo if turn is None else photo.transpose(turn)
    photo.info = {}
    return photo


def fit_size(size: tuple[int, int], long_side: int) -> tuple[int, int]:
    scale = min(1.0, long_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _upright_turn(image: Image.Image) -> Image.Transpose | None:
    with suppress(Exception):  # odd EXIF says nothing about the pixels
        return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None
