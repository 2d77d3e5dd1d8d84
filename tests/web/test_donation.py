"""What the app says of a photo is what the server did with it."""

import pytest
from playwright.sync_api import expect

from tests.web.proxy import UPLOAD, Exchange, Held, refusing, reply_lost, unreachable

COUNT_PERSISTS = "navigator.storage.persist = async () => (window.askedToPersist = true)"


@pytest.fixture
def api(start_api, tmp_path):
    """With a store of its own, in place of the shared one."""
    return start_api(tmp_path)


@pytest.fixture
def kept(tmp_path):
    return lambda: len([path for path in (tmp_path / "photos").rglob("*") if path.is_file()])


@pytest.fixture
def app(visit, bite):
    """At the result of a check."""
    checked = visit(before=COUNT_PERSISTS)
    checked.check(bite)
    return checked


def test_donating_is_a_step_of_its_own_and_its_link_withdraws_from_another_device(app, visit, kept):
    app.press("Donate this photo")
    expect(app.control("Donate")).to_be_disabled()
    assert not kept()
    app.page.go_back()
    app.donate()
    app.has_receipt("Donated")
    assert kept() == 1
    assert app.page.evaluate("askedToPersist")

    other = visit(app.page.get_by_label("Withdrawal link").input_value())
    other.sees("This link erases one photo")
    assert kept() == 1
    other.press("Withdraw the photo")
    other.has_receipt("Erased")
    assert not kept()
    app.press("History")
    app.sees("Erased")


def test_a_lost_reply_is_not_known_until_the_app_settles_it(app, proxy, kept):
    proxy.rules |= {UPLOAD: reply_lost, "GET /v1/predictions/": unreachable}
    app.donate()
    app.sees("could not be reached")
    app.has_receipt("Not known yet")
    del proxy.rules["GET /v1/predictions/"]
    app.page.reload()
    app.has_receipt("Donated")
    assert kept() == 1


def test_an_upload_that_arrives_after_not_donated_is_not_kept(app, proxy, kept):
    proxy.rules[UPLOAD] = unreachable
    app.donate()
    app.has_receipt("Not donated")
    status, _, _ = [exchange for exchange in proxy.exchanges if exchange.name == UPLOAD][-1].forward()
    assert status == 200
    assert not kept()


def test_a_photo_can_be_withdrawn_before_any_reply(app, proxy, kept):
    arrived = []
    proxy.rules[UPLOAD] = held = Held(lambda exchange: arrived.append(exchange.forward()))
    app.donate()
    app.until(lambda: len(proxy.uploads) == 2)
    app.page.reload()
    app.has_receipt("Not known yet")
    app.press("Withdraw the photo")
    app.has_receipt("Erased")
    held.release()
    app.until(lambda: arrived)
    assert not kept()


def test_it_says_erased_only_when_that_is_certain(app, proxy, api, start_api, kept):
    app.donate()
    app.has_receipt("Donated")
    for fate in (unreachable, refusing(404), refusing(202)):
        proxy.rules["DELETE"], asked = fate, len(proxy.exchanges)
        app.press("Withdraw the photo") if fate is unreachable else app.reconnect()
        app.until(lambda asked=asked: any(exchange.method == "DELETE" for exchange in proxy.exchanges[asked:]))
        app.page.reload()
        app.has_receipt("Being withdrawn")

    proxy.api, proxy.rules["DELETE"] = start_api(), Exchange.forward
    app.reconnect()
    app.has_receipt("Not found")
    assert kept() == 1
    proxy.api = api
    app.press("Withdraw the photo")
    app.has_receipt("Erased")
    assert not kept()


def test_a_server_that_starts_keeping_every_photo_keeps_only_what_was_told(visit, proxy, start_api, tmp_path, bite):
    app = visit()
    app.choose(bite)
    app.until(lambda: sum(exchange.path == "/v1/settings" for exchange in proxy.exchanges) == 2)
    expect(app.control("Check this photo")).to_be_enabled()
    app.sees("keeps a photo only if you donate it")
    proxy.api = start_api(tmp_path / "all", keep_uploads="all")
    app.press("Check this photo")
    app.sees("Is this what you see?")
    assert not list((tmp_path / "all").rglob("*.jpg"))

    app.press("BiteAI")
    app.choose(bite)
    expect(app.page.get_by_text("keeps every photo")).to_be_in_viewport()
    app.press("Check this photo, and let the server keep it")
    app.answer_no_to_the_rest()
    assert len(list((tmp_path / "all").rglob("*.jpg"))) == 1
    app.press("This photo on the server")
    app.has_receipt("Kept by the server")
    app.press("Withdraw the photo")
    app.has_receipt("Erased")
    assert not list((tmp_path / "all").rglob("*.jpg"))


def test_delete_everything_keeps_the_means_to_withdraw_until_the_photo_is_gone(app, proxy, kept):
    app.donate()
    app.has_receipt("Donated")
    proxy.rules["DELETE"] = unreachable
    app.press("History", "Country and privacy", "Delete everything")
    app.sees("stay until the server confirms")
    assert (app.cases(), app.photos(), kept()) == ([], [], 1)
    del proxy.rules["DELETE"]
    app.reconnect()
    app.sees("Everything on this device is deleted")
    assert not kept()
    app.until(lambda: not app.stored("biteai-donations", "receipts"))
    assert set(app.page.evaluate("Object.keys(localStorage)")) == {"biteai:rules", "biteai:settings"}
