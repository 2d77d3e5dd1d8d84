"""With no server, and with a new build on it."""

import re

from playwright.sync_api import expect

from tests.web.proxy import UPLOAD, Held, editing, refusing, unreachable

CONTROLLED = "navigator.serviceWorker.controller !== null"


def test_after_one_visit_it_all_works_with_no_server(visit, proxy, bite):
    app = visit(models=True, service_workers="allow")
    saved_files = "caches.open('biteai-models').then((cache) => cache.keys()).then((files) => files.length)"
    app.until(lambda: app.page.evaluate(CONTROLLED) and app.page.evaluate(saved_files) == 3)
    proxy.rules[""] = unreachable
    app.page.context.set_offline(True)
    app.page.goto(f"{proxy.url}?x=1")
    app.send(bite)
    app.sees("The server could not be reached. The photo was read on this device.")
    assert app.page.evaluate("performance.getEntriesByName('gate').length") == 1
    app.pick_pattern()
    app.press("None of these")
    app.tick("fever")
    app.answer_no_to_the_rest()
    app.is_told("doctor_today")


def test_it_says_why_the_server_was_not_used_and_the_questions_work_with_no_model(visit, proxy, bite):
    app = visit()
    proxy.rules[UPLOAD] = unreachable
    app.send(bite)
    app.sees("could not be reached")
    for fate, words in [
        (refusing(503, "busy"), "too busy"),
        (refusing(429, "rate_limited"), "too many requests"),
        (refusing(502), "could not be reached"),
        (refusing(401, "unauthorized"), "needs a key"),
        (refusing(500, "internal"), "answered with an error"),
    ]:
        proxy.rules[UPLOAD] = fate
        app.press("Try again")
        expect(app.page.get_by_role("alert").filter(has_text=words)).to_be_in_viewport()
    app.answer_no_to_the_rest()
    app.is_told("self_care")
    app.sees("The photo was not read")


def test_the_service_worker_does_not_wait_for_the_runtime_and_a_new_build_arrives(visit, proxy):
    proxy.rules[".wasm"] = Held(unreachable)
    app = visit(models=True, service_workers="allow")
    app.until(lambda: app.page.evaluate(CONTROLLED))
    app.page.reload()
    app.press("Start without a photo")
    app.tick("faint")

    def deploy(name):
        revise = rf'"index.html",revision:"{name}'.encode()
        proxy.rules["/sw.js"] = editing(lambda script: re.sub(rb'"index.html",revision:"', revise, script))
        proxy.rules["/index.html"] = editing(lambda page: page.replace(b"<title>BiteAI", f"<title>{name}".encode()))
        app.page.evaluate("""new Promise((resolve) => {
            navigator.serviceWorker.addEventListener("controllerchange", async ({ target: { controller } }) =>
                controller.addEventListener("statechange", () => setTimeout(resolve)));
            document.dispatchEvent(new Event("visibilitychange"));
        })""")

    deploy("second")
    app.is_told("emergency")
    expect(app.page).to_have_title("BiteAI")
    app.press("History")
    expect(app.page).to_have_title("second")
    app.sees("Get emergency help now")
    deploy("third")
    app.press("Update")
    expect(app.page).to_have_title("third")
