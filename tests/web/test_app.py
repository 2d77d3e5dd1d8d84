import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from biteai.client import Client
from tests.support.browser import LAN_NAME
from tests.support.pictures import difference, not_skin, saved, saved_turned, saved_with_location, skin
from tests.support.processes import serving

RECORD_UPLOAD = """
const send = fetch;
fetch = (url, options) => ((window.uploaded = options?.body?.get?.("file") ?? window.uploaded), send(url, options));
"""


def uploaded(app):
    return bytes(app.page.evaluate("uploaded.arrayBuffer().then((file) => [...new Uint8Array(file)])"))


def test_upload_to_result_and_the_advice_follows_the_answers(visit, service, bite):
    app = visit(service.url)
    app.check(bite)
    assert app.top_class() == service.predict(bite).json()["advice"]["candidates"][0]["name"]
    expect(app.page.locator(".picture canvas")).to_be_visible()
    headline = app.page.locator(".result h2").first
    app.page.get_by_label("A fever").check()
    expect(headline).to_have_text("See a doctor today")
    app.page.get_by_label("Which country").select_option("AU")
    app.page.get_by_label("spreading or growing").check()
    expect(headline).to_have_text("Get emergency help now")
    expect(app.page.get_by_role("link", name="Call 000")).to_be_in_viewport()


def test_only_the_shrunk_upright_crop_is_sent(visit, service):
    app = visit(service.url, RECORD_UPLOAD)
    app.check(saved_turned(skin().resize((4000, 3000)), 6))
    whole = Image.open(io.BytesIO(uploaded(app)))
    assert difference(whole, skin().resize((512, 384))) < 3

    app.press("New check")
    app.choose(saved_with_location(skin().resize((4000, 3000))))
    expect(app.page.get_by_role("button", name="Check this photo")).to_be_enabled()
    app.press("Zoom in")
    app.press("Check this photo")
    app.sees("From the photo")
    assert b"Secret" not in uploaded(app)
    assert difference(Image.open(io.BytesIO(uploaded(app))).resize(whole.size), whole) > 3


def test_the_live_camera_accepts_a_frame_of_skin(visit, service):
    app = visit(service.url)
    app.press("Live camera")
    app.sees("Frame the bite")
    app.press("Check this photo")
    app.sees("From the photo")


@pytest.mark.parametrize(
    ("picture", "words"), [(Image.new("RGB", (400, 400)), "too dim"), (not_skin(), "close-up of skin")]
)
def test_a_refused_photo_is_not_sent(visit, service, picture, words):
    app = visit(service.url)
    app.choose(saved(picture))
    app.press("Check this photo")
    app.sees(words)
    assert not app.uploads


def test_a_person_can_insist(visit, service):
    app = visit(service.url)
    app.choose(saved(not_skin()))
    app.press("Check this photo")
    app.press("check it anyway")
    app.sees("From the photo")


def test_heic_goes_whole_after_a_word(visit, service):
    app = visit(service.url)
    app.choose(saved(skin(), "HEIF"), "arm.heic")
    app.sees("the whole file has to be sent")
    assert not app.uploads
    app.press("Send the file")
    app.sees("From the photo")


def test_after_one_visit_it_classifies_with_no_server(visit, tmp_path, bite):
    with serving(tmp_path) as server:
        app = visit(server.url)
        app.go_offline()
    app.page.reload()
    app.check(bite)
    assert app.top_class() == Client().classify(bite, model="student").advice.candidates[0].name
    for text in ("checked on this device", "Trouble breathing", "Wash the spot"):
        app.sees(text)
    expect(app.page.get_by_text("How are you feeling?")).to_have_count(0)


def test_a_lost_connection_leaves_no_stale_reassurance(visit, service):
    app = visit(service.url)
    app.press("Get advice without a photo")
    app.press("None of these")
    app.sees("Look after it at home")
    app.page.context.set_offline(True)
    app.page.get_by_label("Trouble breathing").click()
    expect(app.page.locator(".result h2").first).to_have_text("Call emergency services now for")
    expect(app.page.get_by_text("Look after it at home")).to_have_count(0)


def test_it_works_over_plain_http_on_a_lan_name(visit, service, bite):
    app = visit(service.url.replace("127.0.0.1", LAN_NAME))
    assert not app.page.evaluate("isSecureContext")
    app.sees("Take a photo")
    expect(app.page.get_by_text("Live camera")).to_have_count(0)
    app.check(bite)


def test_without_webassembly_the_server_is_the_gate(visit, service, bite):
    app = visit(service.url, "delete globalThis.WebAssembly")
    app.choose(saved(not_skin()))
    app.press("Check this photo")
    app.sees("close-up of skin")
    assert len(app.uploads) == 1
    app.press("Another photo")
    app.check(bite)


def test_emergency_signs_need_no_script(visit, service):
    app = visit(service.url, java_script_enabled=False)
    expect(app.page.get_by_text("Trouble breathing")).to_be_in_viewport()


def test_the_first_screen_is_small_and_has_a_strict_policy(service):
    page = service.get("/")
    parts = [page, *map(service.get, re.findall(r'(?:src|href)="(/[^"]+)"', page.text)), service.get("/v1/settings")]
    assert all(part.is_success for part in parts)
    assert sum(part.num_bytes_downloaded for part in parts) < 150_000
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"'unsafe-|http|\*", policy)


def test_the_longest_result_prints_on_one_page(visit, service, bite):
    app = visit(service.url)
    longest = ["ticks", "spiders", "other_skin", "chiggers"]
    app.page.context.route(
        "**/v1/advice", lambda route: route.continue_(post_data=route.request.post_data_json | {"labels": longest})
    )
    app.check(bite)
    for sign in ("A fever", "spreading or growing", "found a tick", "malaria or dengue", "Feeling faint"):
        app.page.get_by_label(sign).check()
    app.sees("auto-injector")
    app.sees("Tick bite or Lyme rash")
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", app.page.pdf(format=paper))) == 1
