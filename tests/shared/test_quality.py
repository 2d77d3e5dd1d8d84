import numpy as np
import pytest
from PIL import Image, ImageFilter

from biteai.shared.photos.decoding import decode_photo
from biteai.shared.photos.quality import find_flaw, has_colour
from tests.support.pictures import saved, skin


@pytest.mark.parametrize("tone", [(240, 205, 190), (180, 125, 90), (95, 60, 45), (50, 32, 26)])
def test_no_skin_tone_is_poor_quality(tone):
    assert find_flaw(skin(tone=tone)) is None


@pytest.mark.parametrize("colour", ["black", "white", (224, 176, 152)])
def test_a_flat_frame_is_blank(colour):
    assert find_flaw(Image.new("RGB", (300, 300), colour)) == "blank"


def test_sensor_noise_does_not_hide_a_covered_lens():
    assert find_flaw(Image.fromarray(np.random.default_rng(0).integers(0, 16, (300, 300, 3), np.uint8))) == "blank"


@pytest.mark.parametrize("size", [(1, 1), (32, 32), (500, 10)])
def test_a_few_pixels_are_tiny(size):
    assert find_flaw(skin().resize(size)) == "tiny"


def test_only_hopeless_blur_is_refused():
    assert find_flaw(skin().filter(ImageFilter.GaussianBlur(1.5))) is None
    assert find_flaw(skin().filter(ImageFilter.GaussianBlur(25))) == "blurred"


@pytest.mark.parametrize("tone", [(240, 205, 190), (50, 32, 26)])
def test_only_a_grey_photo_has_no_colour(tone):
    assert has_colour(skin(tone=tone))
    assert not has_colour(decode_photo(saved(skin(tone=tone).convert("L").convert("RGB"), "WEBP", quality=60)))


def test_colour_is_found_in_a_corner_of_a_grey_photo():
    photo = skin().convert("L").convert("RGB")
    assert not has_colour(photo)
    photo.paste("red", (0, 0, 40, 40))
    assert has_colour(photo)
