"""A bite followed over days, and the history of the first release."""

import base64
import re
import time

from playwright.sync_api import expect

from biteai.shared.advice.guidance import load_guidance
from tests.support.browser import TITLES
from tests.support.pictures import saved, skin

DAY = 24 * 3600

# As `saved.ts` of 9a64742 wrote them.
SAVE_AS_RELEASED = """(checks) => new Promise((resolve) => {
    localStorage.region = "AU";
    localStorage["install-id"] = "0123456789abcdef0123456789abcdef";
    localStorage.settings = JSON.stringify({ classes: [], general_advice: {} });
    const opening = indexedDB.open("biteai");
    opening.onupgradeneeded = () => opening.result.createObjectStore("checks");
    opening.onsuccess = () => {
        const saving = opening.result.transaction("checks", "readwrite");
        for (const check of checks) {
            if (check.photo) check.photo = new Blob([Uint8Array.fromBase64(check.photo)], { type: "image/jpeg" });
            saving.objectStore("checks").put(check, check.id);
        }
        saving.oncomplete = resolve;
    };
})"""


def test_history_saved_by_the_first_release_opens_whole(visit, proxy, api, bite):
    donated = api.predict(bite, contribute=True).json()
    reading = {
        "summary": "Probably flea bites.",
        "caveat": "Less reliable on darker skin.",
        "label": "fleas",
        "shortlist": ["fleas"],
        "probabilities": {"fleas": 0.9, "ants": 0.1},
        "attention": [[0.1, 0.2], [0.3, 0.4]],
    }
    with_photo = {
        "id": "a" * 32,
        "time": 1_700_000_200_000,
        "photo": base64.b64encode(bite).decode(),
        "reading": reading,
        "answers": {"fever": True, "faint": False, "place": "indoors"},
        "advice": {"urgency": "doctor_today"},
        "donation": {"predictionId": donated["id"], "token": donated["delete_token"]},
        "note": "The server kept this photo. You can withdraw it in History.",
    }
    heic = {
        "id": "b" * 32,
        "time": 1_700_000_100_000,
        "reading": reading | {"summary": "Probably ant stings."},
        "answers": {},
        "advice": {"urgency": "self_care"},
        "donation": {"predictionId": "0" * 32, "token": "from-another-server"},
    }
    offline = {"id": "c" * 32, "time": 1_700_000_000_000, "reading": reading, "answers": {}, "onDevice": True}

    app = visit("healthz", country=None)
    app.page.evaluate(SAVE_AS_RELEASED, [with_photo, heic, offline])
    app.page.goto(f"{proxy.url}#history")
    expect(app.page.locator(".entry strong")).to_have_text(
        [old["reading"]["summary"] for old in (with_photo, heic, offline)]
    )
    app.until(lambda: not app.stored("biteai", "checks"))
    assert app.photos() == [bite]
    assert {case["id"]: case["checks"][0]["answers"] for case in app.cases()}["a" * 32] == with_photo["answers"]

    def open_result(index):
        app.press("History")
        app.tap(app.page.locator(".entry").nth(index))
        app.tap(app.page.locator(".timeline .entry"))

    app.page.reload()
    open_result(0)
    app.is_told("doctor_today")
    expect(app.control("Call 1800 022 222")).to_be_visible()
    app.tap(app.page.get_by_text("How the photo was read"))
    app.sees("90%")
    app.press("This photo on the server", "Withdraw the photo")
    app.has_receipt("Erased")
    status = api.get(f"/v1/predictions/{donated['id']}", headers={"Authorization": f"Bearer {donated['delete_token']}"})
    assert status.json()["state"] == "erased"

    open_result(1)
    app.sees(f"the advice was: {TITLES['self_care']}")
    app.press("This photo on the server", "Withdraw the photo")
    app.has_receipt("Not found")


def test_a_bite_is_followed_over_days(visit, bite):
    app = visit()
    app.send(bite)
    app.pick_pattern()
    app.press("None of these")
    app.tick("unwell")
    app.answer_no_to_the_rest()
    app.is_told("doctor_today")

    app.press("Follow this bite")
    with app.page.expect_download() as download:
        app.press("Remind me in my calendar")
    lines = download.value.path().read_bytes().split(b"\r\n")
    assert max(map(len, lines)) <= 75
    event = dict(line.split(":", 1) for line in b"\n".join(lines).decode().replace("\n ", "").splitlines())
    assert event["URL"] == app.page.url
    assert event["DTSTART"] > event["DTSTAMP"]

    app.page.clock.set_system_time(time.time() + 3 * DAY)
    app.choose(saved(skin(radius=0.08)))
    expect(app.page.locator(".face")).to_have_css("background-image", re.compile("blob:"))
    app.press("Check this photo")
    app.sees("Is this what you see?")
    expect(app.page.locator(".banner")).to_contain_text(TITLES["doctor_today"])
    app.press("Yes: ", "None of these")
    expect(app.sign("unwell")).not_to_be_checked()
    expect(app.sign("travel")).to_have_count(0)
    app.press("None of these", "16 to 65")
    expect(app.page.locator(".dated img").nth(1)).to_be_in_viewport(ratio=1)
    app.tick("spreading")
    app.answer_no_to_the_rest()
    expect(app.page.locator(".why")).to_contain_text("A growing mark")
    assert app.cases()[0]["checks"][1]["answers"]["since"] == "over_2_days"

    app.press("Follow this bite")
    expect(app.page.locator(".dated img").nth(1)).to_be_in_viewport(ratio=1)
    assert len(set(app.page.locator(".timeline .small").all_inner_texts())) == 2
    app.press("Delete")
    app.sees("No checks yet")
    app.until(lambda: not app.photos())


def test_the_longest_summary_prints_on_one_page(visit, bite):
    app = visit(locale="es-ES")
    app.page.get_by_label("Elegir una foto").set_input_files({"name": "a", "mimeType": "image/jpeg", "buffer": bite})
    app.press("Analizar esta foto")
    app.sees("¿Es esto lo que ve?")
    (case,) = app.cases()
    worst = {
        key: question.choices[0].id if question.choices else True for key, question in load_guidance().questions.items()
    }
    case["checks"] = [case["checks"][0] | {"answers": worst, "time": day * DAY * 1000} for day in range(9)]
    app.page.evaluate("(saved) => localStorage.setItem(`biteai:case:${saved.id}`, JSON.stringify(saved))", case)
    app.page.goto(f"{app.url}#/case/{case['id']}/summary")
    expect(app.page.locator(".paper img")).to_have_count(6)
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", app.page.pdf(format=paper))) == 1
