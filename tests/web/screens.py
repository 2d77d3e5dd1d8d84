"""A walk through every screen, from drawn pictures."""

from playwright.sync_api import expect

from tests.support.pictures import saved, skin
from tests.web.conftest import READING
from tests.web.proxy import UPLOAD, Held, changing


def sign_in(reviewer, token):
    reviewer.page.get_by_label("Reviewer token").fill(token)
    reviewer.page.keyboard.press("Enter")


def app_screens(app):
    """Yields each screen's name while it shows. The app must not know the country yet."""

    def screen(name, words):
        app.sees(words)
        return name

    def framed(name):
        expect(app.control("Check this photo")).to_be_enabled()
        return name

    yield screen("home", "Take a photo")
    app.press("Emergency")
    yield screen("signs", "Is it an emergency?")
    app.press("BiteAI", "Live camera")
    yield screen("camera", "Put the bite")
    app.choose(b"%PDF")
    yield screen("unopened", "not a photo")
    app.choose(saved(skin().convert("L")))
    app.press("Check this photo")
    yield screen("country", "Which country")
    app.press("Continue with")
    yield screen("refused", "black and white")
    app.proxy.rules[UPLOAD] = held = Held(changing(**READING))
    app.choose(saved(skin(3, bites=1, radius=0.06)))
    yield framed("frame")
    app.press("Check this photo")
    app.sees("Looking at the photo")
    yield "waiting"
    held.release()
    # A slow check of the screen above can outlast the upload's patience.
    if not app.outcome().get("reading"):
        app.press("Try again")
    yield screen("pattern", "Is this what you see?")
    app.press("Yes: ")
    yield screen("list", "Trouble breathing")
    app.press("None of these", "None of these")
    yield screen("choice", "How old")
    app.answer_no_to_the_rest()
    yield screen("self-care", "First aid")
    app.page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    yield screen("unfolded", "passed over")
    app.press("Donate this photo")
    yield screen("donate", "A reviewer will see it")
    app.page.go_back()
    app.donate()
    yield screen("donated", "The server has this photo")
    withdrawal = app.page.get_by_label("Withdrawal link").input_value()

    app.press("Back to the result", "Follow this bite")
    app.choose(saved(skin(3, bites=1, radius=0.14)))
    yield framed("follow-up")
    app.press("Check this photo")
    app.pick_pattern("A broad patch")
    app.press("None of these", "None of these")
    app.tick("spreading")
    yield screen("growing", "See a doctor today")
    app.answer_no_to_the_rest()
    yield screen("doctor", "First aid")
    app.press("Follow this bite")
    yield screen("timeline", "Add today's photo")
    app.press("Print or share")
    yield screen("summary", "Summary for a clinician")
    app.press("BiteAI", "Start without a photo")
    app.tick("faint")
    yield screen("emergency", "First aid")
    app.page.go_back()
    yield screen("back", "Tick any that apply")
    app.press("History")
    yield screen("history", "Saved on this device")
    app.press("Country and privacy")
    yield screen("settings", "Delete everything")
    app.page.goto(withdrawal.replace("#/withdraw/", "#/withdraw/0"))
    yield screen("withdraw", "This link erases")
    app.page.goto(f"{app.url}#/case/none")
    yield screen("missing", "not here")


def review_screens(reviewer, token):
    reviewer.sees("Reviewer token")
    yield "sign-in"
    sign_in(reviewer, token)
    expect(reviewer.page.get_by_alt_text("Donated photo").first).to_be_visible()
    yield "queue"
    reviewer.press("Grid")
    reviewer.sees("Select all")
    yield "grid"
    reviewer.press("Statistics")
    reviewer.sees("Predictions by class")
    yield "statistics"
