from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from biteai.shared.photos.borders import content_box, load_trimmed
from biteai.shared.photos.decoding import decode_photo
from tests.support.pictures import difference, saved, skin

PICTURE = skin(size=(240, 180))
MARGIN = st.integers(0, 80)


@given(MARGIN, MARGIN, MARGIN, MARGIN, st.sampled_from(["black", "white", (21, 32, 43)]))
def test_bars_on_any_side_are_found(left, top, right, bottom, colour):
    framed = Image.new("RGB", (left + 240 + right, top + 180 + bottom), colour)
    framed.paste(PICTURE, (left, top))
    assert content_box(framed) == (left, top, left + 240, top + 180)


def test_a_screenshot_gives_its_photo_at_full_detail_despite_the_status_bar():
    screenshot = Image.new("RGB", (480, 1040))
    screenshot.paste(skin(), (0, 340))
    ImageDraw.Draw(screenshot).text((20, 12), "9:41", font_size=24)
    photo = load_trimmed(partial(decode_photo, saved(screenshot, "PNG")), 256)
    assert photo.size == pytest.approx((240, 180), abs=6)
    assert difference(photo.resize((120, 90)), skin().reduce(4)) < 3


@pytest.mark.parametrize("tone", [(240, 205, 190), (50, 32, 26)])
def test_smooth_skin_is_not_a_bar(tone):
    assert content_box(skin(tone=tone, bites=0)) == (0, 0, 480, 360)


def test_a_tick_on_paper_keeps_its_frame():
    paper = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(paper).ellipse((130, 120, 170, 180), "brown")
    assert content_box(paper) == (0, 0, 300, 300)
