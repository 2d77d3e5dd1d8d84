from playwright.sync_api import expect

from tests.support.api import bearer
from tests.support.pictures import saved, skin
from tests.web.screens import sign_in


def test_donate_review_and_withdraw(visit, proxy, start_api, bite):
    proxy.api = api = start_api()
    token, phone = api.new_token("ana"), visit()
    phone.check(bite)
    phone.donate()
    phone.has_receipt("Donated")
    api.predict(saved(skin(1)), contribute=True, suggested_label="<img src=x>")

    admin = visit("admin")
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
        items = api.get("/v1/admin/submissions", headers=bearer(token)).json()["items"]
        return [(item["state"], item["label"]) for item in items]

    assert states() == [("approved", "ticks"), ("rejected", None)]
    phone.press("Withdraw the photo")
    phone.has_receipt("Erased")
    assert states() == [("rejected", None)]
