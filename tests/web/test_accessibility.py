from tests.web.screens import app_screens, review_screens

# At twice the text size: nothing sticks out sideways, and no button cuts off its words.
OVERFLOWING = """() => {
    const root = document.documentElement;
    root.style.fontSize = "200%";
    const cut = [...document.querySelectorAll(".button, .choice, .tick, h1")]
        .filter((each) => each.scrollWidth > each.clientWidth + 1 || each.getBoundingClientRect().right > innerWidth)
        .map((each) => each.textContent);
    if (root.scrollWidth > innerWidth) cut.push("the page");
    root.style.fontSize = "";
    return cut;
}"""


def check_in_light_and_dark(app, name):
    for scheme in ("light", "dark"):
        app.page.emulate_media(color_scheme=scheme)
        assert app.serious_accessibility_issues() == [], f"{name}, {scheme}"


def test_every_screen_passes_axe_and_fits_at_twice_the_text_size(visit):
    app = visit(country=None)
    for name in app_screens(app):
        check_in_light_and_dark(app, name)
        assert app.page.evaluate(OVERFLOWING) == [], name


def test_the_review_page_passes_axe(visit, api, bite):
    api.predict(bite, contribute=True)
    reviewer = visit("admin")
    for name in review_screens(reviewer, api.new_token("accessibility")):
        check_in_light_and_dark(reviewer, name)
        assert reviewer.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
