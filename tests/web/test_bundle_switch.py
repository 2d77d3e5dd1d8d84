"""The operator serves a new bundle at the same address, then the old one again."""

from biteai.shared.inference.bundle import Bundle
from tests.support.bundles import second_bundle
from tests.web.proxy import unreachable

SAVED_MODELS = """caches.open("biteai-models").then((cache) => cache.keys())
    .then((files) => files.map(({ url }) => url.split("/v1/models/")[1]).filter(Boolean).sort())"""
RETURN_TO_APP = "document.dispatchEvent(new Event('visibilitychange'))"


def test_the_installed_app_follows_a_switch_and_the_way_back(visit, proxy, api, start_api, tmp_path, bite):
    old, new = Bundle.open(), second_bundle(tmp_path / "new")
    app = visit(models=True, service_workers="allow")

    def holds_only(bundle):
        files = sorted(f"{entry.version}/{entry.onnx.name}" for entry in (bundle.gate, bundle.find("student")))
        app.until(lambda: app.page.evaluate(SAVED_MODELS) == files)

    holds_only(old)
    app.until(lambda: app.page.evaluate("navigator.serviceWorker.controller !== null"))
    proxy.api = start_api(models=new.folder)
    app.page.evaluate(RETURN_TO_APP)
    holds_only(new)

    # Only the new bundle's files are left to answer with.
    proxy.rules[""] = unreachable
    app.page.reload()
    app.send(bite)
    app.sees("The photo was read on this device.")

    del proxy.rules[""]
    proxy.api = api
    app.page.reload()
    holds_only(old)
