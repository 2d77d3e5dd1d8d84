"""Choosing, framing and screening a photo, and what of it leaves the device."""

import io

import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

from tests.support.pictures import difference, not_skin, saved, saved_turned, saved_with_location, skin
from tests.web.proxy import UPLOAD


def last_upload(app):
    app.sees("Is this what you see?")
    return Image.open(io.BytesIO(app.proxy.uploads[-1]["file"]))


def test_only_the_shrunk_upright_crop_is_sent(visit):
    app = visit()
    app.send(saved_turned(skin().resize((2400, 1800)), 6))
    whole = last_upload(app)
    assert difference(whole, skin().resize((512, 384))) < 3

    app.press("BiteAI")
    app.choose(saved_with_location(skin().resize((2400, 1800))))
    app.press("Zoom in", "Check this photo")
    assert difference(last_upload(app).resize(whole.size), whole) > 3
    assert b"Secret" not in app.proxy.uploads[-1]["file"]
    assert not any(b"Secret" in photo for photo in app.photos())
    assert len(app.stored("biteai-photos", "photos")) == 2


def test_the_bars_of_a_screenshot_are_not_sent(visit):
    app = visit()
    app.send(saved(ImageOps.expand(skin(), (0, 300), "black"), "PNG"))
    width, height = last_upload(app).size
    assert width / height == pytest.approx(4 / 3, abs=0.03)


def test_rotating_the_phone_keeps_the_crop_and_the_button_in_sight(visit, bite):
    app, crops = visit(), []
    for turns in ([], [(640, 360), (360, 640), (640, 360)]):
        app.press("BiteAI")
        app.choose(bite)
        app.press("Zoom in", "Zoom in", "Zoom in")
        app.page.locator(".stage").press("ArrowLeft")
        expect(app.control("Check this photo")).to_be_in_viewport(ratio=1)
        for width, height in turns:
            app.page.set_viewport_size({"width": width, "height": height})
            app.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            expect(app.page.locator("cropper-selection")).to_be_in_viewport(ratio=0.99)
            expect(app.control("Check this photo")).to_be_in_viewport(ratio=1)
        app.press("Check this photo")
        crops.append(last_upload(app))
    assert crops[0].width < 400
    assert difference(*crops) < 1


def test_the_frame_follows_a_corner_and_never_leaves_the_photo(visit):
    app, photo = visit(), skin()

    def drag(selector, across, down):
        box = app.page.locator(selector).bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        app.page.mouse.move(x, y)
        app.page.mouse.down()
        app.page.mouse.move(x + across, y + down, steps=4)
        app.page.mouse.up()

    app.choose(saved(photo))
    app.press("Zoom in")
    drag(".face", 150, 90)
    app.press("Zoom out", "Zoom out", "Zoom out")
    drag("[action=nw-resize]", -10, -60)
    frame = app.page.locator("cropper-selection").bounding_box()
    drag("[action=se-resize]", -frame["width"] / 4, 60)
    app.press("Check this photo")

    sent, framed = last_upload(app), photo.crop((0, 0, photo.width * 3 // 4, photo.height))
    assert sent.width / sent.height == pytest.approx(framed.width / framed.height, abs=0.02)
    assert difference(sent, framed.resize(sent.size)) < 3


def test_a_heic_is_opened_on_the_device_by_a_library_loaded_only_then(visit, proxy):
    app = visit()
    app.sees("Take a photo")
    assert not [exchange for exchange in proxy.exchanges if "hei" in exchange.path]
    exif = Image.Exif()
    exif[0x010F] = "SecretCamera"
    app.send(saved(skin(), "HEIF", exif=exif.tobytes()))
    sent = last_upload(app)
    assert sent.format == "JPEG"
    assert difference(sent, skin()) < 3
    assert b"Secret" not in proxy.uploads[0]["file"]
    app.press("History")
    expect(app.page.locator(".entry img")).to_have_js_property("naturalWidth", 480)


def test_a_heic_in_display_p3_keeps_its_reds(visit):
    app = visit()
    profile = {"save_nclx_profile": True, "color_primaries": 12, "transfer_characteristics": 13}
    app.send(saved(skin(), "HEIF", **profile))
    red, green, _ = last_upload(app).resize((1, 1)).getpixel((0, 0))
    as_srgb = skin().resize((1, 1)).getpixel((0, 0))
    assert red - green > as_srgb[0] - as_srgb[1] + 5


def test_a_file_that_is_no_photo_is_not_sent(visit, proxy):
    app = visit()
    for file, words in [
        (b"%PDF-1.7\n" + bytes(500), "not a photo"),
        (saved(skin(), "HEIF")[:700], "damaged"),
        (b"", "not a photo"),
    ]:
        app.choose(file, "scan.heic")
        expect(app.page.get_by_role("alert").filter(has_text=words)).to_be_in_viewport(ratio=1)
    assert not proxy.uploads
    app.press("Go on without the photo")
    expect(app.sign("faint")).to_be_visible()


def test_a_refused_photo_is_not_sent_unless_the_person_insists(visit, proxy):
    app = visit(models=True)
    app.until(lambda: [path for path in proxy.sizes if "student" in path])
    for picture, words in [
        (Image.new("RGB", (400, 400)), "too dim"),
        (not_skin(), "close-up of skin"),
    ]:
        app.send(saved(picture))
        expect(app.page.get_by_role("alert").filter(has_text=words)).to_be_in_viewport(ratio=1)
        app.sees("Nothing was sent")
    assert not proxy.uploads
    app.press("It is skin: check it anyway")
    app.sees("Is this what you see?")
    assert proxy.uploads[0]["skip_gate"] == b"true"
    assert [len(case["checks"]) for case in app.cases()] == [1]

    app.press("BiteAI", "Live camera")
    app.sees("Frame the bite")
    app.press("Check this photo")
    app.sees("Is this what you see?")


def test_without_a_runtime_it_still_asks_for_colour_and_the_server_is_the_gate(visit, proxy):
    del proxy.rules[UPLOAD]
    app = visit()
    app.send(saved(skin().convert("L")))
    app.sees("black and white")
    assert not proxy.uploads
    app.send(saved(not_skin()))
    app.sees("close-up of skin")
    app.does_not_see("Nothing was sent")
    assert len(proxy.uploads) == 1


def test_a_photo_is_saved_where_the_database_takes_no_blob(visit, bite):
    as_safari_in_private = """
        const put = IDBObjectStore.prototype.put;
        IDBObjectStore.prototype.put = function (value, key) {
            if ([value, ...Object.values(value ?? {})].some((each) => each instanceof Blob)) throw new Error();
            return put.call(this, value, key);
        };"""
    app = visit(before=as_safari_in_private)
    app.send(bite)
    app.sees("Is this what you see?")
    app.page.reload()
    expect(app.page.locator(".picture img")).to_have_js_property("naturalWidth", 480)


def test_with_no_storage_at_all_the_check_works_and_says_so(visit, bite):
    forbid = """for (const name of ["localStorage", "indexedDB"])
        Object.defineProperty(window, name, { get() { throw new DOMException("No", "SecurityError"); } });"""
    app = visit(country=None, before=forbid)
    app.check(bite)
    app.is_told("self_care")
    app.sees("not saving everything")
    app.donate()
    app.sees("Nothing was sent")
    assert len(app.proxy.uploads) == 1
