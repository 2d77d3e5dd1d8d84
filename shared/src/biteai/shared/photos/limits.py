"""How large a photo may be, and the sizes that it is shrunk to."""

from PIL import Image

from biteai.shared.errors import TooLargeError
from biteai.shared.photos.colour import is_hdr

MAX_BYTES = 64 * 2**20
MAX_CAMERA_PIXELS = 210_000_000
MAX_OTHER_PIXELS = 64_000_000
# Above this a decode can take a gigabyte, so such photos take turns.
LARGE_PIXELS = 26_000_000
# These decoders hold several copies of the pixels, so their photos count as large sooner.
_COPIES = {"WEBP": 4, "AVIF": 3}
# As JPEG's. Each row costs memory however narrow it is.
MAX_SIDE = 65_535
UPLOAD_SIZE = 512
DONATION_SIZE = 1024
_CAMERA_FORMATS = ("JPEG", "MPO", "HEIF")


def check_byte_count(count: int) -> None:
    if count > MAX_BYTES:
        raise TooLargeError(f"The upload is larger than {MAX_BYTES // 2**20} MB. Send a smaller copy of the photo.")


def check_pixel_count(image: Image.Image) -> None:
    limit = MAX_CAMERA_PIXELS if image.format in _CAMERA_FORMATS and not is_hdr(image.info) else MAX_OTHER_PIXELS
    if image.width * image.height > limit:
        raise TooLargeError(
            f"The photo is {image.width} x {image.height} pixels, and the limit for {image.format} "
            f"is {limit // 10**6} megapixels. Send a smaller copy."
        )
    if max(image.size) > MAX_SIDE:
        raise TooLargeError(
            f"The photo is {image.width} x {image.height} pixels, and the limit for a side is {MAX_SIDE:,}. "
            "Send a smaller copy."
        )


def is_large(image: Image.Image) -> bool:
    return _weight(image) > LARGE_PIXELS


def decoding_bytes(image: Image.Image) -> int:
    """About the most memory that decoding it can take."""
    return 8 * _weight(image)


def _weight(image: Image.Image) -> int:
    return image.width * image.height * _COPIES.get(image.format or "", 2 if is_hdr(image.info) else 1)
