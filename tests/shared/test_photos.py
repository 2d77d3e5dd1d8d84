import io
import struct
import subprocess
import sys
import zlib
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from biteai.shared.errors import DamagedPhotoError, EmptyPhotoError, NotAPhotoError, PhotoError, TooLargeError
from biteai.shared.photos.decoding import decode_photo, is_large_photo
from biteai.shared.photos.encoding import encode_jpeg
from tests.support.pictures import difference, saved, saved_turned, saved_with_location, skin

PICTURE = skin(size=(160, 120))
KINDS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF")
FILES = {kind: saved(PICTURE, kind) for kind in KINDS}


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_gives_the_same_picture(kind):
    assert difference(decode_photo(FILES[kind]), PICTURE) < 2


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", KINDS[:6])
def test_a_photo_is_turned_upright_once(kind, orientation):
    assert difference(decode_photo(saved_turned(PICTURE, orientation, kind)), PICTURE) < 2


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("exif", [b"Exif\0\0nonsense", b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12\x01"])
def test_bad_exif_is_ignored(exif):
    assert difference(decode_photo(saved(PICTURE, exif=exif)), PICTURE) < 2


@pytest.mark.parametrize("kind", ["MPO", "WEBP", "GIF"])
def test_the_first_frame_is_used(kind):
    data = saved(PICTURE, kind, save_all=True, append_images=[Image.new("RGB", PICTURE.size, "blue")])
    assert difference(decode_photo(data), PICTURE) < 2


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_colours_under_transparency_stay_hidden(mode):
    hidden = Image.new("RGBA", (700, 700), (255, 0, 0, 0)).convert(mode)
    assert decode_photo(saved(hidden, "PNG")).getcolors() == [(512 * 512, (255, 255, 255))]


def test_cmyk_keeps_its_colours():
    assert difference(decode_photo(saved(PICTURE.convert("CMYK"))), PICTURE) < 2


def test_sixteen_bit_grey_is_scaled():
    grey = Image.fromarray(np.full((80, 80), 0x8000, np.uint16))
    assert decode_photo(saved(grey, "PNG")).getpixel((0, 0)) == (128, 128, 128)


def display_p3_profile():
    """Pillow's sRGB profile, with the primaries of Display P3 written over its own."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, values in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in values))
    return bytes(profile)


def test_display_p3_becomes_srgb():
    # sRGB's pure red is (234, 51, 35) in Display P3.
    data = saved(Image.new("RGB", (80, 80), (234, 51, 35)), "PNG", icc_profile=display_p3_profile())
    assert decode_photo(data).getpixel((0, 0)) == pytest.approx((255, 0, 0), abs=4)


def test_a_broken_profile_is_read_as_srgb():
    assert difference(decode_photo(saved(PICTURE, "PNG", icc_profile=b"nonsense")), PICTURE) == 0


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_half_a_file_is_damaged(kind):
    with pytest.raises(DamagedPhotoError):
        decode_photo(FILES[kind][: len(FILES[kind]) // 2])


@pytest.mark.parametrize("kind", ["EPS", "JPEG2000", "PPM", "TGA", "PDF"])
def test_rare_formats_are_not_opened(kind):
    with pytest.raises(NotAPhotoError):
        decode_photo(saved(PICTURE, kind))


def test_an_empty_file_is_named_as_such():
    with pytest.raises(EmptyPhotoError):
        decode_photo(b"")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [8100, 13_000, 16_000, 90_000])
def test_a_huge_png_is_refused_from_its_header(side):
    data = bytearray(FILES["PNG"])
    struct.pack_into(">II", data, 16, side, side)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    with pytest.raises(TooLargeError, match="megapixels"):
        decode_photo(bytes(data))


@pytest.mark.parametrize("progressive", [False, True])
def test_the_host_programs_pixel_limit_does_not_change_how_a_jpeg_reads(monkeypatch, progressive):
    file = saved(skin().resize((4032, 3024)), progressive=progressive)
    expected = decode_photo(file)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1_000_000)
    assert decode_photo(file) == expected


def test_a_200_megapixel_jpeg_is_accepted_and_takes_its_turn():
    turns = []

    @contextmanager
    def turn():
        turns.append(1)
        yield

    decode_photo(FILES["JPEG"], large_decode=turn())
    assert decode_photo(saved(Image.new("L", (16320, 12240), 90)), large_decode=turn()).size == (512, 384)
    assert turns == [1]


def test_only_pixels_are_written_again():
    data = encode_jpeg(decode_photo(saved_with_location(PICTURE)))
    assert b"Secret" not in data
    assert not Image.open(io.BytesIO(data)).getexif()


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(KINDS), st.lists(st.tuples(st.integers(0, 600), st.integers(0, 255)), min_size=1, max_size=6))
def test_a_corrupted_file_gives_a_photo_or_a_clear_error(kind, changes):
    data = bytearray(FILES[kind])
    for position, value in changes:
        data[position] = value
    try:
        photo = decode_photo(bytes(data))
    except PhotoError as error:
        assert error.status in (413, 415, 422)
    else:
        assert photo.mode == "RGB"
        assert max(photo.size) <= 512


def test_a_large_heic_with_no_thumbnail_reads_like_a_small_one():
    large = skin().resize((6002, 4500), Image.Resampling.BILINEAR).transpose(Image.Transpose.ROTATE_90)
    exif = Image.Exif()
    exif[0x0112] = 6
    heic = saved(large, "HEIF", exif=exif.tobytes(), tile_size=1024, enc_params={"preset": "ultrafast"})
    assert difference(decode_photo(heic, 480), skin()) < 3


def test_importing_and_decoding_leave_pillow_as_the_host_program_set_it(tmp_path):
    (tmp_path / "photo.heic").write_bytes(FILES["HEIF"])
    program = """if True:
        import pathlib, warnings, numpy, pillow_heif, pydantic
        from PIL import Image
        def settings():
            return Image.MAX_IMAGE_PIXELS, "HEIF" in Image.OPEN, pillow_heif.options.AUX_IMAGES, [*warnings.filters]
        before = settings()
        from biteai.shared.photos.decoding import read_photo
        assert read_photo(pathlib.Path("photo.heic")).size == (160, 120)
        assert settings() == before
    """
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_jpeg_with_no_picture_is_damaged_though_its_preview_is_whole():
    preview = saved(PICTURE.reduce(4))
    # A TIFF header, an empty first directory, and a second whose one entry points at the preview.
    exif = b"Exif\0\0II*\0" + struct.pack("<IHIHHHIII", 8, 0, 14, 1, 0x0201, 4, 1, 32, 0) + preview
    data = saved(PICTURE, exif=exif)
    with pytest.raises(DamagedPhotoError):
        decode_photo(data[: data.rindex(b"\xff\xda") + 14])


def test_the_header_tells_whether_a_photo_is_large():
    assert not is_large_photo(FILES["JPEG"])
    assert is_large_photo(saved(Image.new("L", (6000, 4500)))[:1000])


def test_a_phone_s_jpeg_is_upright_at_a_sixteenth_of_its_size():
    data = saved_turned(PICTURE.resize((4032, 3024)), 6)
    assert difference(decode_photo(data, 256), PICTURE.resize((252, 189))) < 2
