"""The guided flow, from the first screen to the result."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import LAN_NAME
from tests.web.conftest import READING
from tests.web.proxy import UPLOAD, changing, unreachable


def needs_no_scrolling(app):
    assert app.page.evaluate("scrollY") == 0
    for part in ("h1", ".next-step", ".urgency .call"):
        expect(app.page.locator(part)).to_be_in_viewport(ratio=1)


def test_an_ordinary_bite_reaches_self_care_in_twelve_taps(visit, bite):
    app = visit(country=None)
    app.send(bite)
    app.press("Continue with United Kingdom", "Yes: One or two small bumps")
    app.answer_no_to_the_rest()
    app.is_told("self_care")
    print(app.taps, "taps")
    assert app.taps <= 12
    needs_no_scrolling(app)
    app.sees("Mosquito bites")
    expect(app.page.locator(".bars")).to_be_hidden()
    app.tap(app.page.get_by_text("How the photo was read"))
    expect(app.page.locator(".attention canvas")).to_be_visible()
    assert "answers" not in app.proxy.uploads[0]


def test_an_emergency_takes_three_taps_with_no_photo_or_network(visit):
    app = visit(country=None)
    app.until(lambda: app.page.evaluate("localStorage['biteai:rules']"))
    app.page.context.set_offline(True)
    app.press("Start without a photo")
    app.tick("trouble_breathing")
    app.is_told("emergency")
    assert app.taps <= 3
    needs_no_scrolling(app)
    expect(app.control("Call 999 United Kingdom")).to_have_attribute("href", "tel:999")
    expect(app.page.get_by_label("Country")).to_be_in_viewport(ratio=1)
    assert app.page.evaluate("localStorage['biteai:country']") is None


def test_with_nothing_but_the_page_the_signs_and_the_number_still_show(visit, proxy):
    proxy.rules["/v1/"] = unreachable
    app = visit(country=None, locale="pt-BR")
    app.press("Começar sem foto")
    expect(app.control("Ligar para o 192")).to_be_in_viewport(ratio=1)
    app.sees("respirar")
    del proxy.rules["/v1/"]
    app.press("Tentar de novo")
    expect(app.sign("faint")).to_be_visible()


def test_emergency_signs_need_no_script(visit):
    app = visit(java_script_enabled=False)
    expect(app.page.get_by_text("Trouble breathing")).to_be_in_viewport()


def test_the_number_follows_the_country(visit):
    app = visit(country="US")
    app.press("Start without a photo")
    app.tick("faint")
    expect(app.control("Call 911")).to_have_attribute("href", "tel:911")
    app.page.context.set_offline(True)
    app.page.get_by_label("Country").select_option("NO")
    expect(app.control("Call 113")).to_have_attribute("href", "tel:113")
    app.does_not_see("911")
    app.page.get_by_label("Country").select_option("other")
    app.sees("Call your local emergency number now")
    expect(app.page.locator("a[href^=tel]")).to_have_count(0)


def test_the_person_can_overrule_the_pattern_and_why_names_only_what_is_shown(visit, proxy, bite):
    sore = {"id": "sore", "name": "A sore", "confident": True, "probabilities": {"sore": 1}}
    proxy.rules[UPLOAD] = changing(**READING | {"pattern": sore})
    app = visit()
    app.send(bite)
    app.sees("Yes: A sore or a large blister")
    app.answer_no_to_the_rest()
    app.is_told("watch")
    assert app.cases()[0]["checks"][0]["answers"]["pattern"] == "bump"

    # A bundle of format 1 reads no pattern, and its last class can still set the urgency.
    proxy.rules[UPLOAD] = changing(**READING | {"pattern": None, "shortlist": ["mosquitos", "fleas", "ants", "ticks"]})
    app.press("BiteAI")
    app.send(bite)
    app.sees("Which is most like what you see")
    app.answer_no_to_the_rest()
    expect(app.page.locator(".why")).to_contain_text("tick bite")
    expect(app.page.locator(".cause summary", has_text="Tick bite")).to_be_visible()


def test_not_sure_is_not_asked_again_and_never_means_no(visit):
    app = visit()
    app.press("Start without a photo", "Not sure")
    expect(app.sign("fever")).to_be_visible()
    app.answer_no_to_the_rest()
    app.is_told("watch")
    app.does_not_see("Answer the remaining questions")
    app.tap(app.page.get_by_text("Your answers"))
    app.tap(app.page.locator(".answer").first)
    app.press("None of these")
    app.is_told("self_care")


def test_a_double_tap_does_not_answer_the_next_screen(visit):
    app = visit()
    app.press("Start without a photo")
    app.control("None of these").wait_for()
    # In one task, since a busy machine could otherwise outlast the guard.
    second_tap_lands = app.page.evaluate("""async () => {
        document.querySelector("main .primary").click();
        await Promise.resolve();
        return getComputedStyle(document.querySelector("main .primary")).pointerEvents !== "none";
    }""")
    expect(app.sign("fever")).to_be_visible()
    assert not second_tap_lands


@pytest.mark.parametrize(
    ("locale", "start", "none", "go_on", "told"),
    [
        ("es-MX", "Empezar sin foto", "Nada de esto", "Continuar", "Consulte hoy a un médico"),
        ("pt-PT", "Começar sem foto", "Nada disso", "Continuar", "Procure um médico hoje"),
    ],
)
def test_the_language_comes_from_the_browser_and_can_be_changed(visit, locale, start, none, go_on, told):
    app = visit(locale=locale)
    expect(app.page.locator("html")).to_have_attribute("lang", locale[:2])
    app.until(lambda: app.page.evaluate("localStorage['biteai:rules']"))
    app.press(start, none)
    app.tick("fever")
    app.press(go_on, "BiteAI")
    app.tap(app.page.locator(".resume"))
    app.tap(app.page.locator(".entry"))
    expect(app.page.locator("h1")).to_have_text(told)
    needs_no_scrolling(app)
    expect(app.page.locator(".why")).to_contain_text(re.compile("fiebre|febre", re.IGNORECASE))
    result = app.page.url
    app.press("BiteAI", "English")
    app.page.goto(result)
    app.page.reload()
    app.is_told("doctor_today")
    expect(app.page.locator(".why")).to_contain_text("Fever")
    expect(app.control("Call 111")).to_have_attribute("href", "tel:111")


def test_the_flow_works_by_keyboard(visit, bite):
    app = visit()

    def use(words, key="Enter"):
        app.sees(words)
        focused = "(document.activeElement.closest('label') ?? document.activeElement).innerText"
        for _ in range(40):
            app.page.keyboard.press("Tab")
            if app.page.evaluate(focused).startswith(words):
                return app.page.keyboard.press(key)
        raise AssertionError(f"Tab never reached {words}")

    with app.page.expect_file_chooser() as chooser:
        use("Choose a photo", "Space")
    chooser.value.set_files({"name": "arm.jpg", "mimeType": "image/jpeg", "buffer": bite})
    expect(app.control("Check this photo")).to_be_enabled()
    for words in ("Check this photo", "Yes: One or two", "None of these"):
        use(words)
    expect(app.page.locator("h1")).to_be_focused()
    use("A fever", "Space")
    for words in ("Continue", "16 to 65", "None of these"):
        use(words)
    app.is_told("doctor_today")


def test_it_works_from_the_root_of_a_real_server_over_plain_http(visit, service, bite):
    app = visit(service.url.replace("127.0.0.1", LAN_NAME), before="delete globalThis.WebAssembly")
    assert not app.page.evaluate("isSecureContext")
    app.sees("Take a photo")
    app.does_not_see("Live camera")
    app.check(bite)
    app.donate()
    app.has_receipt("Donated")
    app.press("Withdraw the photo")
    app.has_receipt("Erased")


@pytest.mark.parametrize("locale", ["en-GB", "es-ES"])
def test_the_first_screen_is_under_60_kb(visit, proxy, locale):
    # Only what the first screen and the questions need is let through, and they must work.
    later = ("later", "cropper", "examine", "models", "screening", "quality", "upload")
    proxy.rules |= dict.fromkeys(["/v1/settings", *(f"/assets/{name}-" for name in later)], unreachable)
    app = visit(locale=locale)
    app.until(lambda: app.page.evaluate("localStorage['biteai:rules']"))
    app.tap(app.page.locator("button.wide"))
    app.tick("faint")
    expect(app.page.locator(".emergency .call")).to_be_visible()
    print(sum(proxy.sizes.values()), "bytes")
    assert sum(proxy.sizes.values()) < 60_000


def test_the_page_has_a_strict_policy(browser, api):
    policy = api.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"'unsafe-|http|\*", policy)
