"""The web app, driven as a person would."""

from playwright.sync_api import expect

from tests.support.processes import ROOT

LAN_NAME = "biteai.test"


class App:
    def __init__(self, context, url):
        self.url, self.page, self.requests, self.faults = url, context.new_page(), [], []
        context.on("request", lambda request: self.requests.append(request))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.goto(url)

    @property
    def uploads(self):
        return [request for request in self.requests if request.url.endswith("/v1/predictions")]

    def choose(self, photo, name="photo.jpg"):
        picker = self.page.get_by_label("Choose a photo")
        expect(picker).to_be_enabled()
        picker.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": photo})

    def press(self, name):
        self.page.get_by_role("button", name=name).or_(self.page.get_by_role("link", name=name)).first.click()

    def check(self, photo, donate=False):
        self.choose(photo)
        if donate:
            self.page.get_by_label("Donate this photo").check()
        self.press("Check this photo")
        self.sees("From the photo")

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def top_class(self):
        return self.page.locator(".bars .name").first.text_content()

    def go_offline(self):
        self.page.evaluate("navigator.serviceWorker.ready.then(() => true)")
        self.page.context.set_offline(True)
        self.page.reload()

    def serious_accessibility_issues(self):
        self.page.evaluate((ROOT / "client/web/node_modules/axe-core/axe.min.js").read_text())
        issues = self.page.evaluate("axe.run({preload: false})")["violations"]
        return [
            (issue["id"], issue["nodes"][0]["html"]) for issue in issues if issue["impact"] in ("serious", "critical")
        ]
