"""The review page. With the shipped bundle, the key 5 is fleas, X a bump and C spots."""

import pytest
from playwright.sync_api import expect

from biteai.client import Client
from biteai.services.store.tables import predictions
from tests.support.in_process import running_app
from tests.support.pictures import saved, skin
from tests.support.stores import donate, donate_copy
from tests.web.proxy import Held, unreachable
from tests.web.screens import sign_in

WAITING, REJECTED = ("waiting", None, None), ("rejected", None, None)


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """Its own, since the tests empty it. It also keeps photos that were not donated."""
    with running_app(tmp_path_factory.mktemp("review"), keep_uploads="all") as running:
        running.tokens = {name: running.new_token(name) for name in ("ana", "ben")}
        yield running


@pytest.fixture
def ben(api):
    """Another reviewer, of an empty store."""
    with api.store.database.write() as connection:
        connection.execute(predictions.delete())
    return Client(api.url, transport=api.transport, reviewer_token=api.tokens["ben"])


@pytest.fixture
def open_page(visit, api, ben):
    def signed_in():
        ana = visit("admin", viewport={"width": 1280, "height": 800})
        sign_in(ana, api.tokens["ana"])
        ana.sees("Find by id")
        return ana

    return signed_in


def keys(reviewer, text):
    for key in text:
        reviewer.page.keyboard.press(key)


def show(reviewer, given):
    """Waits for this photo, and shows it."""
    reviewer.sees(given["id"])
    reviewer.sees("Show the photo before you decide")
    keys(reviewer, "s")


def reviews(ben):
    return [(item.state, item.label, item.pattern) for item in ben.submissions().items]


def settled(reviewer, ben):
    expect(reviewer.page.get_by_role("status")).not_to_have_text("Saving…")
    return reviews(ben)


def test_review_relabel_look_up_and_undo(visit, api, ben):
    first, second = donate(api, 0), donate(api, 1, suggested_label="<img src=x>")
    ana = visit("admin")
    sign_in(ana, "wrong")
    ana.sees("wrong or revoked")
    sign_in(ana, api.tokens["ana"])
    photo = ana.page.get_by_alt_text("Donated photo")
    expect(photo).not_to_have_css("filter", "none")
    ana.does_not_see("wrong or revoked")
    show(ana, first)
    expect(photo).to_have_css("filter", "none")
    keys(ana, "actta")
    ana.sees("Approved as: A group of small spots · Skin tone 2.")
    ana.sees("<img src=x>")
    expect(photo).not_to_have_css("filter", "none")

    ana.page.get_by_label("Find by id").fill(f" {first['id']} ")
    ana.page.keyboard.press("Enter")
    show(ana, first)
    ana.page.get_by_label("Tick bite").check()
    ana.press("Relabel")
    assert settled(ana, ben) == [("approved", "ticks", "spots"), WAITING]
    keys(ana, "u")
    ana.sees("Undone for 1 photo")
    assert reviews(ben) == [("approved", None, "spots"), WAITING]
    assert ben.submissions().items[0].skin_tone == 2
    keys(ana, "u")
    ana.until(lambda: reviews(ben) == [WAITING, WAITING])

    for order, head in (("newest", second), ("oldest", first), ("least_sure", second)):
        ana.page.get_by_label("Order").select_option(order)
        ana.sees(head["id"])
    ana.sees("Donor disagrees")


def test_the_second_of_two_reviewers_is_told_and_chooses(open_page, api, ben):
    first, second, third = (donate(api, seed) for seed in range(3))
    ana = open_page()
    show(ana, first)
    ben.review(first["id"], "approve", "ticks")
    keys(ana, "5a")
    ana.sees("Theirs: Approved as: Tick bite or Lyme rash (ben,")
    ana.sees("Yours, not saved: Approved as: Flea bites")
    ana.press("Keep theirs")

    show(ana, second)
    ben.review(second["id"], "reject")
    ana.sees("Meanwhile, somebody reviewed this photo. Rejected (ben,")
    keys(ana, "5a")
    ana.sees("Theirs: Rejected")
    assert reviews(ben) == [("approved", "ticks", None), REJECTED, WAITING]
    ana.press("Use mine")
    assert settled(ana, ben) == [("approved", "ticks", None), ("approved", "fleas", None), WAITING]

    show(ana, third)
    keys(ana, "r")
    ana.sees("Rejected.")
    ben.review(third["id"], "approve", "ants")
    keys(ana, "u")
    ana.sees("Yours, not saved: Waiting")
    assert reviews(ben)[2] == ("approved", "ants", None)


def test_keys_during_a_slow_save_act_on_the_photo_on_screen_and_a_failed_save_is_kept(open_page, proxy, api, ben):
    first, second, third = (donate(api, seed) for seed in range(3))
    ana = open_page()
    proxy.rules["PUT "] = slow = Held()
    show(ana, first)
    keys(ana, "5a")
    show(ana, second)
    keys(ana, "xa")
    show(ana, third)
    keys(ana, "c")
    assert reviews(ben) == [WAITING] * 3
    slow.release()
    assert settled(ana, ben) == [("approved", "fleas", None), ("approved", None, "bump"), WAITING]

    proxy.rules["PUT "] = unreachable
    keys(ana, "a")
    ana.sees("may not have been saved")
    del proxy.rules["PUT "]
    ana.press("Try again")
    assert settled(ana, ben)[2] == ("approved", None, "spots")


def test_no_decision_on_a_photo_that_was_not_loaded_and_shown(open_page, proxy, api, ben):
    first, second, third = (donate(api, seed) for seed in range(3))
    proxy.rules[f"{third['id']}/photo"] = Held()
    ana = open_page()
    show(ana, first)
    for field in ("Order", "Find by id"):
        ana.page.get_by_label(field).press("r")
        ana.page.get_by_label(field).blur()
    assert settled(ana, ben) == [WAITING] * 3

    keys(ana, "rr")
    ana.sees(second["id"])
    ana.sees("Show the photo before you decide")
    keys(ana, "r5aj")
    ana.sees(third["id"])
    keys(ana, "sr5a")
    ana.sees("has not loaded yet")
    assert settled(ana, ben) == [REJECTED, WAITING, WAITING]


def test_a_withdrawn_photo_goes_with_a_note_and_an_empty_queue_refreshes(open_page, api):
    given = donate(api, 0)
    ana = open_page()
    show(ana, given)
    api.withdraw(given["id"], given["delete_token"])
    ana.sees("withdrawn by its donor")
    ana.sees("No photos are waiting")
    expect(ana.page.get_by_alt_text("Donated photo")).to_have_count(0)

    for seed, old_message in ((1, "withdrawn by its donor"), (2, "Rejected.")):
        show(ana, donate(api, seed))
        assert old_message not in ana.page.locator("main").inner_text()
        ana.does_not_see("No photos are waiting")
        keys(ana, "r")
        ana.sees("Rejected.")


def test_repeats_stand_side_by_side_and_one_decision_labels_them_or_settles_a_conflict(open_page, api, ben):
    original, copy = donate(api), donate_copy(api)
    ana = open_page()
    show(ana, original)
    ana.sees("Approve 2 photos")
    left, right = (photo.bounding_box() for photo in ana.page.get_by_alt_text("Donated photo").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    keys(ana, "5a")
    assert settled(ana, ben) == [("approved", "fleas", None)] * 2

    ben.review(copy["id"], "approve", "ticks")
    ana.page.get_by_label("Show").select_option("conflicts")
    show(ana, original)
    ana.sees("None of them is exported")
    ana.sees("Approved as: Tick bite or Lyme rash (ben,")
    ana.sees("Relabel 2 photos")
    keys(ana, "ca")
    assert settled(ana, ben) == [("approved", "fleas", "spots")] * 2
    ana.sees("No reviews conflict")

    another = donate_copy(api)
    ana.page.get_by_label("Show").select_option("waiting")
    show(ana, another)
    expect(ana.page.get_by_alt_text("Donated photo")).to_have_count(3)
    keys(ana, "r")
    assert settled(ana, ben) == [("approved", "fleas", "spots")] * 2 + [REJECTED]


def test_the_grid_decides_on_the_selected_photos_and_turns_pages(open_page, proxy, api, ben):
    given = [api.predict(saved(skin(seed, (160, 120))), contribute=True).json() for seed in range(26)]
    proxy.rules[f"{given[1]['id']}/photo"] = Held()
    ana = open_page()
    keys(ana, "g")
    boxes = ana.page.get_by_role("checkbox")
    expect(boxes).to_have_count(24)
    expect(ana.page.get_by_role("checkbox", disabled=False)).to_have_count(0)
    keys(ana, "s")
    expect(ana.page.get_by_role("checkbox", disabled=False)).to_have_count(23)
    ana.press("Select all")
    ana.page.get_by_label(f"Select {given[0]['id']}").uncheck()
    keys(ana, "car")
    assert settled(ana, ben) == [WAITING] * 2 + [("approved", None, "spots")] * 22 + [WAITING] * 2
    expect(boxes).to_have_count(4)
    keys(ana, "u")
    ana.sees("Undone for 22 photos")
    assert reviews(ben) == [WAITING] * 26

    ana.page.get_by_label("Order").select_option("newest")
    ana.press("Next page")
    expect(boxes).to_have_count(2)
    ana.page.get_by_title("Open", exact=True).last.click()
    ana.sees(given[0]["id"])


def test_statistics_show_agreement_consent_and_what_is_lacking(open_page, api, ben, bite):
    given = donate(api, 1)
    ben.review(given["id"], "approve", given["shortlist"][0], "spots")
    api.predict(bite)
    ana = open_page()
    ana.sees("Kept without consent")
    ana.press("Statistics")

    def row(name):
        return ana.page.get_by_role("row").filter(has_text=name).get_by_role("cell")

    expect(row(given["model"]["version"]).nth(2)).to_have_text("100% (1 of 1)")
    expect(row("Donated")).to_have_text(["Donated", "0", "1", "0"])
    expect(row("Kept without")).to_have_text(["Kept without consent", "1", "0", "0"])
    lacking = row("Patterns").last.inner_text()
    assert "A sore or a large blister (0)" in lacking and "small spots" not in lacking
    for chart in ("Approved photos by label", "Predictions by class"):
        names = ana.page.locator("section", has_text=chart).locator(".name").all_inner_texts()
        assert set(names) == {known.name for known in ben.settings().classes}
