"""How large a photo may be, and the sizes that it is shrunk to."""

from PIL import Image

from biteai.shared.errors import TooLargeError

MAX_BYTES = 64 * 2**20
MAX_CAMERA_PIXELS = 210_000_000
MAX_OTHER_PIXELS = 64_000_000
# Above this a decode can take a gigabyte, so such photos take turns.
LARGE_PIXELS = 26_000_000
UPLOAD_SIZE = 512
DONATION_SIZE = 1024
_CAMERA_FORMATS = ("JPEG", "MPO", "HEIF")


def check_byte_count(count: int) -> None:
    if count > MAX_BYTES:
        raise TooLargeError(f"The upload is larger than {MAX_BYTES // 2**20} MB. Send a smaller copy of the photo.")


def check_pixel_count(image: Image.Image) -> None:
    limit = MAX_CAMERA_PIXELS if image.format in _CAMERA_FORMATS else MAX_OTHER_PIXELS
    if image.width * image.height > limit:
        raise TooLargeError(
            f"The photo is {image.width} x {image.height} pixels, and the limit for {image.format} "
            f"is {limit // 10**6} megapixels. Send a smaller copy."
        )


def is_large(image: Image.Image) -> bool:
    return image.width * image.height > LARGE_PIXELS
