"""Nothing but the person's own answer changes an answer, an urgency or the screen."""

import random
import re

import pytest
from playwright.sync_api import expect

from biteai.shared.advice.rules import advise
from biteai.shared.schemas.advice import URGENCIES, Pattern
from tests.support.browser import SAVED_CASES, TITLES, App
from tests.web.conftest import READING
from tests.web.proxy import UPLOAD, Held, changing, refusing, unreachable


def test_back_reload_and_rotation_keep_an_emergency(visit):
    app = visit()
    app.press("Start without a photo")
    app.tick("faint")
    app.is_told("emergency")
    result = app.page.url
    for move in (app.page.go_back, app.page.reload, lambda: app.page.set_viewport_size({"width": 640, "height": 360})):
        move()
        expect(app.sign("faint")).to_be_checked()
        expect(app.page.locator(".banner")).to_contain_text(TITLES["emergency"])
        expect(app.control("Call 999")).to_be_in_viewport()
    app.page.go_back()
    app.sees(TITLES["emergency"])
    app.page.goto(result)
    app.is_told("emergency")


def test_unticking_means_no(visit):
    app = visit()
    app.press("Start without a photo", "None of these")
    app.tick("fever")
    app.sees(TITLES["doctor_today"])
    app.tick("fever")
    app.does_not_see(TITLES["doctor_today"])
    assert app.cases()[0]["checks"][0]["answers"]["fever"] is False


def test_a_second_tab_shows_the_same_case_and_cannot_undo_it(visit):
    first = visit()
    first.press("Start without a photo")
    expect(first.sign("faint")).to_be_visible()
    second = App(first.page.context, first.page.url)
    screen = second.page.url
    first.tick("faint")
    expect(second.sign("faint")).to_be_checked()
    assert second.page.url == screen
    second.press("Not sure about the others")
    second.is_told("emergency")
    first.is_told("emergency")


@pytest.mark.parametrize("fate", [Held(), refusing(500, "internal"), unreachable], ids=["slow", "failing", "offline"])
def test_the_questions_and_the_urgency_need_no_reply(visit, proxy, fate):
    app = visit()
    app.until(lambda: app.page.evaluate("localStorage['biteai:rules']"))
    proxy.rules["/v1/"] = fate
    app.page.reload()
    app.press("Start without a photo", "None of these")
    app.tick("fever")
    app.press("Continue", "16 to 65")
    expect(app.page.locator(".banner")).to_contain_text(TITLES["doctor_today"])
    app.tick("hot_and_swollen")
    app.is_told("emergency")


def test_an_abandoned_check_finishes_without_taking_the_screen(visit, proxy, bite):
    proxy.rules[UPLOAD] = held = Held(changing(**READING))
    app = visit()
    app.send(bite)
    app.until(lambda: proxy.uploads)
    app.press("Answer the questions meanwhile")
    app.tick("faint")
    app.press("History")
    held.release()
    assert app.outcome()["reading"]["shortlist"] == READING["shortlist"]
    expect(app.page.locator("h1")).to_have_text("History")
    app.sees(TITLES["emergency"])


def test_a_reload_loses_neither_the_chosen_photo_nor_its_check(visit, proxy, bite):
    proxy.rules[UPLOAD] = held = Held(changing(**READING))
    app = visit()
    app.choose(bite)
    app.until(lambda: app.stored("biteai-photos", "photos"))
    app.page.reload()
    app.press("Check this photo")
    app.until(lambda: proxy.uploads)
    app.page.reload()
    held.release()
    app.sees("Is this what you see?")


LOOK = f"""() => ({{
    cases: {SAVED_CASES},
    country: JSON.parse(localStorage["biteai:country"]),
    address: location.hash,
    drawn: !!document.querySelector("#app h1"),
    shown: [...document.querySelectorAll(".card.urgency h1, .banner strong")].map((title) => title.textContent),
}})"""
# Anything that stays in the app and deletes nothing. Ticks are made rarer, or every walk would end on the first screen.
TAP = """([which, tick]) => {
    const all = [...document.querySelectorAll(`main :is(button, a[href^="#"]${tick ? ", [type=checkbox]" : ""})`)];
    const usable = all.filter((each) => !each.disabled && each.checkVisibility() && !each.closest(".languages")
        && !/Delete|Print|Share|Remind|Donate|camera|privacy/.test(each.textContent));
    const ticks = usable.filter((each) => each.type === "checkbox");
    const [target] = (ticks.length ? ticks : usable).slice(Math.floor(which * (ticks.length || usable.length)));
    target?.click();
    return target?.type === "checkbox" ? target.name : "";
}"""


def every_answer(state):
    return {
        (case["id"], index, question): answer
        for case in state["cases"]
        for index, check in enumerate(case["checks"])
        for question, answer in check["answers"].items()
    }


def urgency_called_for(state):
    """By the Python rules, for the check on the screen."""
    if not (address := re.match(r"#/case/(\w+)/(\d+)", state["address"])):
        return None
    check = next(case for case in state["cases"] if case["id"] == address[1])["checks"][int(address[2])]
    reading = check.get("photo", {}).get("outcome", {}).get("reading", {})
    pattern = reading.get("pattern") and Pattern(**reading["pattern"])
    return advise(check["answers"], state["country"], reading.get("shortlist", []), pattern).urgency


@pytest.mark.parametrize("seed", range(2))
def test_a_random_walk_never_shows_less_than_the_saved_answers_call_for(visit, proxy, bite, seed):
    chance, app, held, seen = random.Random(seed), visit(), [], set()
    app.until(lambda: app.page.evaluate("localStorage['biteai:rules']"))
    patch = {"id": "patch", "name": "A patch", "confident": False, "probabilities": {"patch": 0.6, "bump": 0.4}}
    replies = [changing(**READING), changing(**READING | {"pattern": patch, "shortlist": ["ticks"]})]

    def change_network():
        held.append(Held(chance.choice([*replies, unreachable])))
        proxy.rules[UPLOAD] = chance.choice([*replies, held[-1], held[-1], refusing(503, "busy"), unreachable])
        proxy.rules["GET /v1/"] = chance.choice([unreachable, lambda exchange: exchange.forward()])

    def start_with_a_photo():
        app.page.evaluate("location.hash = '#/'")
        change_network()
        app.send(bite)

    def deliver_late_replies():
        while held:
            held.pop().release()

    moves = {
        "tap": (50, lambda: app.page.evaluate(TAP, [chance.random(), False])),
        "tick": (18, lambda: app.page.evaluate(TAP, [chance.random(), True])),
        "back": (12, lambda: app.page.evaluate("navigation.canGoBack && navigation.back().finished.then(() => '')")),
        "reload": (4, app.page.reload),
        "photo": (4, start_with_a_photo),
        "network": (4, change_network),
        "late": (8, deliver_late_replies),
    }
    before = app.page.evaluate(LOOK)
    for step in range(200):
        (move,) = chance.choices(list(moves), [weight for weight, _ in moves.values()])
        ticked = moves[move][1]()
        # A link changes the address at once, and the screen in the next task.
        app.page.evaluate("new Promise((resolve) => setTimeout(() => setTimeout(resolve)))")
        state = app.until(lambda: (look := app.page.evaluate(LOOK))["drawn"] and look)
        where = f"step {step}, {move}, at {state['address']}"

        had, has = every_answer(before), every_answer(state)
        assert had.keys() <= has.keys(), where
        changed = {key: had[key] for key in had if had[key] != has[key]}
        assert move in ("tap", "tick") or not changed, where
        assert all(answer is not True or key[2] == ticked for key, answer in changed.items()), where
        assert move not in ("reload", "network", "late") or state["address"] == before["address"], where

        if called_for := urgency_called_for(state):
            shown = [urgency for urgency, title in TITLES.items() if title in state["shown"]]
            assert shown or called_for in ("self_care", "watch"), where
            assert all(URGENCIES.index(urgency) >= URGENCIES.index(called_for) for urgency in shown), where
            seen.add(called_for)
        before = state
    deliver_late_replies()
    assert seen >= {"watch", "emergency"}
