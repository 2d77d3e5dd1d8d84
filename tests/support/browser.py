"""The web app, driven as a person would."""

import base64
import re

from playwright.sync_api import expect

from tests.support.processes import ROOT

LAN_NAME = "biteai.test"
TITLES = {
    "self_care": "Look after it at home",
    "watch": "Keep an eye on it",
    "doctor_today": "See a doctor today",
    "emergency": "Get emergency help now",
}
# A new screen ignores taps for a moment, which a test need not sit out.
SKIP_GUARD = "document.getAnimations().forEach((each) => each.animationName === 'arrive' && each.finish())"
SAVED_CASES = """Object.keys(localStorage).filter((key) => key.startsWith("biteai:case:"))
    .map((key) => JSON.parse(localStorage[key]))"""
READ_STORE = """([name, store]) => new Promise((resolve) => {
    const opening = indexedDB.open(name);
    opening.onupgradeneeded = () => opening.result.createObjectStore(store);
    opening.onsuccess = () => {
        const reading = opening.result.transaction(store).objectStore(store).getAll();
        const plain = (value) => value instanceof ArrayBuffer ? new Uint8Array(value).toBase64() : value;
        reading.onsuccess = () => (opening.result.close(), resolve(reading.result.map(plain)));
    };
})"""


class App:
    def __init__(self, context, url, proxy=None):
        self.url, self.proxy, self.page, self.faults, self.taps = url, proxy, context.new_page(), [], 0
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.goto(url)

    def control(self, name):
        """A button or link whose name starts with these words."""
        start = re.compile("^" + re.escape(name).replace("/", r"\/"))
        return self.page.get_by_role("button", name=start).or_(self.page.get_by_role("link", name=start)).first

    def tap(self, target):
        target.wait_for()
        self.page.evaluate(SKIP_GUARD)
        target.click()
        self.taps += 1

    def press(self, *names):
        for name in names:
            self.tap(self.control(name))

    def sign(self, question):
        return self.page.locator(f"input[name={question}]")

    def tick(self, question):
        self.tap(self.sign(question))

    def choose(self, photo, name="photo.jpg"):
        picker = self.page.get_by_label(re.compile("Choose a photo|Another photo"))
        picker.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": photo})
        self.taps += 1

    def send(self, photo):
        self.choose(photo)
        self.press("Check this photo")
        self.page.wait_for_url(re.compile("#/case/"))

    def pick_pattern(self, name="One or two small bumps"):
        """Whether or not the model suggested it."""
        self.tap(self.page.locator(".choice", has_text=name))

    def answer_no_to_the_rest(self):
        """As a well adult with a small bump, up to the result."""
        usual = re.compile("^(None of these|Continue|16 to 65 years|(Yes: )?One or two small bumps|Less than 2 days)")
        while not re.search(r"#/case/\w+/\d+$", self.page.evaluate("location.hash")):
            self.tap(self.page.get_by_role("button", name=usual))

    def check(self, photo):
        self.send(photo)
        self.answer_no_to_the_rest()

    def donate(self):
        self.press("Donate this photo")
        self.tap(self.page.get_by_label("The server may keep this photo"))
        self.press("Donate")

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def does_not_see(self, text):
        expect(self.page.get_by_text(text).filter(visible=True)).to_have_count(0)

    def is_told(self, urgency):
        expect(self.page.locator("h1")).to_have_text(TITLES[urgency])

    def has_receipt(self, title):
        expect(self.page.locator(".receipt h2").first).to_have_text(title)

    def cases(self):
        return self.page.evaluate(SAVED_CASES)

    def stored(self, database, store):
        return self.page.evaluate(READ_STORE, [database, store])

    def photos(self):
        return [base64.b64decode(value) for value in self.stored("biteai-photos", "photos") if isinstance(value, str)]

    def until(self, check):
        """The page's own `wait_for_function` needs `eval`, which its policy forbids."""
        for _ in range(900):
            if result := check():
                return result
            self.page.wait_for_timeout(100)
        raise AssertionError("it never happened")

    def outcome(self):
        """Waits for what came of the only case's last photo."""
        return self.until(lambda: [check["photo"] for check in self.cases()[0]["checks"]][-1].get("outcome"))

    def reconnect(self):
        self.page.evaluate("dispatchEvent(new Event('online'))")

    def serious_accessibility_issues(self):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate((ROOT / "client/web/node_modules/axe-core/axe.min.js").read_text())
        self.page.evaluate(SKIP_GUARD)
        issues = self.page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
        return [
            (issue["id"], issue["nodes"][0]["html"]) for issue in issues if issue["impact"] in ("serious", "critical")
        ]
