"""Files that phones save, and that a plain Pillow reads wrongly, or at great cost."""

import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin

from biteai.shared.errors import DamagedPhotoError, NotAPhotoError, TooLargeError
from biteai.shared.photos.decoding import decode_photo, is_large_photo
from tests.support.pictures import difference, saved, skin

PICTURE = skin(size=(160, 120))
# From linear sRGB, as ITU-R BT.2087 and SMPTE EG 432-1 give them.
GAMUTS = {
    9: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
    12: [[0.8225, 0.1775, 0.0], [0.0332, 0.9668, 0.0], [0.0171, 0.0724, 0.9105]],
}


def srgb_curve(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def pq_curve(light):
    power = (light * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg_curve(light):
    shown = light * 203 / 1000
    scene = shown * (shown @ (0.2627, 0.678, 0.0593))[..., np.newaxis] ** (1 / 1.2 - 1)
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


def saved_with_code_points(kind, primaries, transfer, brightness=1):
    levels = np.asarray(PICTURE) / 255
    light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) * brightness
    levels = {13: srgb_curve, 16: pq_curve, 18: hlg_curve}[transfer](light @ np.transpose(GAMUTS[primaries]))
    picture = Image.fromarray(np.rint(levels * 255).astype(np.uint8))
    if kind == "PNG":
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([primaries, transfer, 0, 1]))
        return saved(picture, kind, pnginfo=chunks)
    if kind == "AVIF":
        data = bytearray(saved(picture, kind, quality=100, subsampling="4:4:4"))
        struct.pack_into(">HH", data, data.index(b"colrnclx") + 8, primaries, transfer)
        return bytes(data)
    deep, file = np.rint(levels * 65535).astype(np.uint16).tobytes(), io.BytesIO()
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 9}
    pillow_heif.encode("RGB;16", PICTURE.size, deep, file, quality=95, chroma=444, full_range_flag=1, **codes)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["HEIF", "PNG"])
@pytest.mark.parametrize(("primaries", "transfer"), [(12, 13), (9, 16), (12, 16), (9, 18)], ids=str)
def test_wide_gamut_and_hdr_become_the_same_srgb(kind, primaries, transfer):
    data = saved_with_code_points(kind, primaries, transfer)
    assert difference(Image.open(io.BytesIO(data)).convert("RGB"), PICTURE) > 3
    assert difference(decode_photo(data), PICTURE) < 1.3


def test_an_avif_in_display_p3_becomes_srgb():
    assert difference(decode_photo(saved_with_code_points("AVIF", 12, 13)), PICTURE) < 1.3


@pytest.mark.parametrize(("kind", "transfer", "brightness"), [("HEIF", 16, 4), ("AVIF", 16, 1), ("AVIF", 18, 1)])
def test_hdr_that_cannot_be_read_truly_is_refused_by_name(kind, transfer, brightness):
    with pytest.raises(NotAPhotoError, match=r"HDR.*JPEG"):
        decode_photo(saved_with_code_points(kind, 9, transfer, brightness))


JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0, "optimize": True}]


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize("size", [512, 40])
def test_a_jpeg_needs_no_end_marker(options, size):
    data = saved(PICTURE, **options)
    for trailer in (b"", b"\0\0SEFH\0\0SEFT"):
        assert difference(decode_photo(data[:-2] + trailer, size), decode_photo(data, size)) == 0


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
def test_a_jpeg_that_lacks_picture_data_is_damaged_wherever_it_stops(options):
    data = saved(PICTURE, **options)
    markers = [index for index in range(len(data) - 2) if data[index] == 0xFF and data[index + 1]]
    near_markers = [index + offset for index in markers[2:] for offset in (0, 2)]
    for length in [*near_markers, *range(300, len(data) - 20, 97), len(data) - 12]:
        with pytest.raises(DamagedPhotoError):
            decode_photo(data[:length])


@pytest.mark.parametrize(
    "data",
    [
        saved(PICTURE, "TIFF", tiffinfo={50706: b"\1\4\0\0"}),
        saved(PICTURE, "TIFF", tiffinfo={254: 1, 330: 8}),
        b"MM\0*" + struct.pack(">IHHHI4sI", 8, 1, 50706, 1, 4, b"\1\6\0\0", 0),
        b"II*\0\x10\0\0\0CR\2\0" + bytes(99),
        b"\0\0\0\x18ftypcrx " + bytes(99),
        b"FUJIFILMCCD-RAW " + bytes(99),
    ],
    ids=["DNG with a preview", "NEF", "ProRAW", "CR2", "CR3", "RAF"],
)
def test_raw_is_named_with_its_cure_and_its_preview_not_used(data):
    with pytest.raises(NotAPhotoError, match=r"RAW.*JPEG"):
        decode_photo(data)


@pytest.mark.parametrize("size", [(1, 60_000_000), (60_000_000, 1)], ids=str)
def test_a_thin_png_is_refused_from_its_header(size):
    data = bytearray(saved(PICTURE, "PNG"))
    struct.pack_into(">II", data, 16, *size)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    with pytest.raises(TooLargeError, match="65,535"):
        is_large_photo(bytes(data))


def test_a_webp_takes_its_turn_at_fewer_pixels_than_a_jpeg():
    plain = Image.new("RGB", (3000, 2400))
    assert is_large_photo(saved(plain, "WEBP", method=0)) and not is_large_photo(saved(plain))


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_lack_of_memory_is_not_blamed_on_the_photo(tmp_path):
    plain = Image.new("RGB", (4000, 4000))
    (tmp_path / "a.png").write_bytes(saved(plain, "PNG", compress_level=1))
    (tmp_path / "b.jpg").write_bytes(saved(plain, progressive=True, subsampling=0))
    (tmp_path / "c.webp").write_bytes(saved(plain, "WEBP", method=0))
    program = """if True:
        import pathlib, resource
        from biteai.shared.photos.decoding import decode_photo
        used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 30 * 2**20,) * 2)
        for path in pathlib.Path().iterdir():
            try:
                decode_photo(path.read_bytes())
            except Exception as error:
                print(error.status, error)
    """
    lines = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).splitlines()
    assert lines == ["503 The photo cannot be read just now: there is too little memory."] * 3
