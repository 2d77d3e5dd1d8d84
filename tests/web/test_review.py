import pytest
from playwright.sync_api import expect

from tests.support.api import bearer
from tests.support.browser import App
from tests.support.pictures import saved, skin
from tests.support.processes import serving


def sign_in(admin: App, token):
    admin.page.get_by_label("Reviewer token").fill(token)
    admin.page.keyboard.press("Enter")


def test_donate_review_and_withdraw(visit, tmp_path, bite):
    with serving(tmp_path) as server:
        token, phone = server.new_token("ana"), visit(server.url)
        phone.check(bite)
        assert not list((tmp_path / "photos").iterdir())
        phone.press("New check")
        phone.check(bite, donate=True)
        server.predict(saved(skin(1)), contribute=True, suggested_label="<img src=x>")

        admin = visit(f"{server.url}/admin")
        sign_in(admin, "wrong")
        admin.sees("wrong or revoked")
        sign_in(admin, token)
        photo = admin.page.get_by_alt_text("Donated photo")
        expect(photo).not_to_have_css("filter", "none")
        for key in "as":
            admin.page.keyboard.press(key)
        expect(photo).to_have_css("filter", "none")
        for key in "5a":
            admin.page.keyboard.press(key)
        admin.sees("Approved as: Flea bites")
        admin.sees("<img src=x>")
        expect(photo).not_to_have_css("filter", "none")
        admin.page.keyboard.press("r")
        admin.sees("No photos are waiting")
        admin.page.get_by_label("Show").select_option("approved")
        admin.page.get_by_label("Tick bite").check()
        admin.press("Relabel")
        admin.sees("Approved as: Tick bite")

        def states():
            items = server.get("/v1/admin/submissions", headers=bearer(token)).json()["items"]
            return [(item["state"], item["label"]) for item in items]

        assert states() == [("approved", "ticks"), ("rejected", None)]
        phone.press("History")
        phone.page.reload()
        phone.press("Withdraw donation")
        expect(phone.page.get_by_text("Donated", exact=True)).to_have_count(0)
        assert states() == [("rejected", None)]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_no_screen_has_a_serious_accessibility_issue(visit, tmp_path, scheme):
    with serving(tmp_path) as server:
        for name, app in every_screen(lambda url: visit(url, color_scheme=scheme), server):
            assert app.serious_accessibility_issues() == [], name
            assert app.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name


def every_screen(open_page, server):
    app = open_page(server.url)
    app.sees("Take a photo")
    yield "home", app
    app.press("Live camera")
    app.sees("Skin found")
    yield "live", app
    app.page.get_by_label("Donate this photo").check()
    yield "crop", app
    app.press("Check this photo")
    app.sees("From the photo")
    yield "result", app
    app.page.get_by_label("Where were you").select_option("outdoors")
    app.page.get_by_label("Which country").select_option("GB")
    app.page.get_by_label("Feeling faint").check()
    app.sees("Call 999 now.")
    yield "emergency", app
    app.press("New check")
    app.check(saved(skin(3, bites=1, radius=0.15)), donate=True)
    app.press("History")
    expect(app.page.get_by_label("Compare")).to_have_count(2)
    for box in app.page.get_by_label("Compare").all():
        box.check()
    expect(app.page.locator(".compare img")).to_have_count(2)
    yield "history", app

    admin = open_page(f"{server.url}/admin")
    admin.sees("Reviewer token")
    yield "sign-in", admin
    sign_in(admin, server.new_token())
    expect(admin.page.get_by_alt_text("Donated photo")).to_be_visible()
    yield "queue", admin
    admin.press("Statistics")
    admin.sees("Predictions by class")
    yield "statistics", admin
