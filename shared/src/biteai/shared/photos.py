"""Whatever a camera or an editor saved, as upright 8-bit sRGB pixels with no metadata."""

import io
import threading
import warnings
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageFile, UnidentifiedImageError

from biteai.shared.errors import (
    BiteAIError,
    DamagedPhotoError,
    EmptyPhotoError,
    NotAPhotoError,
    TooLargeError,
    UnreadableFileError,
)

MAX_BYTES = 64 * 2**20
MAX_CAMERA_PIXELS = 210_000_000
MAX_OTHER_PIXELS = 64_000_000
# Above this a decode can take a gigabyte, so such photos take turns.
LARGE_PIXELS = 26_000_000
UPLOAD_SIZE = 512
CONTRIBUTE_SIZE = 1024

_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
_CAMERA_FORMATS = ("JPEG", "MPO", "HEIF")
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
_LARGE_DECODE = threading.Lock()

pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
# Pillow's own limit refuses a 200 MP phone photo before it can be decoded at reduced size.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_CAMERA_PIXELS)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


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
    check_byte_count(len(data))
    if not data:
        raise EmptyPhotoError("The file is empty. Choose or take the photo again.")
    try:
        with _open(data) as image:
            _check_pixel_count(image)
            with large_decode if _is_large(image) else nullcontext():
                # The slack lets a 4032 px JPEG decode straight to 504 px, at an eighth of its size.
                image.draft(None, _fit(image.size, size * 9 // 10))
                if image.format == "HEIF" and image.mode in ("RGB", "RGBA") and _is_large(image):
                    return normalize_photo(_reduce_heic(data, image, size), size)
                # In one piece: between pieces, the decoder has to wait for the interpreter's lock.
                image.decodermaxblock = len(data)
                return normalize_photo(image, size)
    except BiteAIError:
        raise
    except Image.DecompressionBombError as error:
        raise TooLargeError(
            f"The photo has more than {MAX_CAMERA_PIXELS // 10**6} megapixels. Send a smaller copy."
        ) from error
    except Exception as error:  # decoders report a bad file with a dozen unrelated types
        if isinstance(error, UnidentifiedImageError) and not starts_like_a_photo(data):
            raise NotAPhotoError(
                "The file is not a photo in a supported format. Send JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP or GIF."
            ) from error
        raise DamagedPhotoError("The photo is damaged or cut short. Send it again, or take a new one.") from error


def normalize_photo(image: Image.Image, size: int = UPLOAD_SIZE) -> Image.Image:
    """A copy of `image`: shrunk, in sRGB, flattened, upright and without metadata."""
    image.load()  # first, because TIFF turns itself upright as it loads
    turn = _upright_turn(image)
    profile = image.info.get("icc_profile")
    photo = _to_eight_bits(image)
    photo = photo.resize(_fit(photo.size, size), Image.Resampling.BICUBIC, reducing_gap=2.0)
    alpha = photo.getchannel("A") if photo.mode in ("RGBA", "LA") else None
    photo = _to_srgb(photo if alpha is None else photo.convert(photo.mode[:-1]), profile)
    if alpha is not None:
        photo = Image.composite(photo, Image.new("RGB", photo.size, _BACKGROUND), alpha)
    photo = photo if turn is None else photo.transpose(turn)
    photo.info = {}
    return photo


def encode_jpeg(photo: Image.Image) -> bytes:
    """Colour is kept at full resolution, because redness is the signal."""
    buffer = io.BytesIO()
    photo.save(buffer, "JPEG", quality=90, subsampling="4:4:4")
    return buffer.getvalue()


def check_byte_count(count: int) -> None:
    if count > MAX_BYTES:
        raise TooLargeError(f"The upload is larger than {MAX_BYTES // 2**20} MB. Send a smaller copy of the photo.")


def _open(data: bytes) -> ImageFile.ImageFile:
    file = io.BytesIO(data)
    image = Image.open(file, formats=_FORMATS)
    if image.format != "JPEG" or file.tell() < len(data):
        return image
    # A JPEG stripped to its headers has one whole picture left, the EXIF preview. Half a picture is still refused.
    tags = image.getexif().get_ifd(ExifTags.IFD.IFD1)
    exif = image.info["exif"].removeprefix(b"Exif\0\0")
    preview = Image.open(io.BytesIO(exif[tags[ExifTags.Base.JpegIFOffset] :]), formats=["JPEG"])
    preview.info = image.info
    return preview


def _is_large(image: Image.Image) -> bool:
    return image.width * image.height > LARGE_PIXELS


def _reduce_heic(data: bytes, image: Image.Image, size: int) -> Image.Image:
    """Strip by strip from the decoder's own pixels. Pillow would first copy them all, 800 MB for a 200 MP photo."""
    pixels = np.asarray(pillow_heif.open_heif(data))
    factor = max(1, max(pixels.shape) // (2 * size))
    rows = 32 * factor
    strips = [Image.fromarray(pixels[top : top + rows]).reduce(factor) for top in range(0, len(pixels), rows)]
    reduced = Image.fromarray(np.concatenate([np.asarray(strip) for strip in strips]))
    reduced.info = image.info
    return reduced


def _check_pixel_count(image: Image.Image) -> None:
    limit = MAX_CAMERA_PIXELS if image.format in _CAMERA_FORMATS else MAX_OTHER_PIXELS
    if image.width * image.height > limit:
        raise TooLargeError(
            f"The photo is {image.width} x {image.height} pixels, and the limit for {image.format} "
            f"is {limit // 10**6} megapixels. Send a smaller copy."
        )


def starts_like_a_photo(data: bytes) -> bool:
    Image.init()
    signatures = (Image.OPEN[name][1] for name in _FORMATS)
    return any(matches is not None and matches(data[:16]) is True for matches in signatures)


def _fit(size: tuple[int, int], long_side: int) -> tuple[int, int]:
    scale = min(1.0, long_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _upright_turn(image: Image.Image) -> Image.Transpose | None:
    with suppress(Exception):  # odd EXIF says nothing about the pixels
        return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def _to_eight_bits(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        grey = np.asarray(image)
        grey = np.nan_to_num(grey).clip(0, 1) * 255 if image.mode == "F" else grey.clip(0, 65535) >> 8
        return Image.fromarray(grey.astype(np.uint8))
    if image.mode in ("RGBA", "LA"):
        return image
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _to_srgb(photo: Image.Image, profile: object) -> Image.Image:
    if isinstance(profile, bytes) and profile:
        with suppress(ImageCms.PyCMSError, OSError):  # a broken or mismatched profile is read as sRGB
            return _srgb_transform(profile, photo.mode).apply(photo)
    return photo if photo.mode == "RGB" else photo.convert("RGB")


@lru_cache(maxsize=4)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    # Without its one-pixel cache, a transform can be shared between threads.
    return ImageCms.buildTransform(
        ImageCms.ImageCmsProfile(io.BytesIO(profile)),
        ImageCms.createProfile("sRGB"),
        mode,
        "RGB",
        flags=ImageCms.Flags.NOCACHE,
    )
