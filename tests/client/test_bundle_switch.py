"""The operator serves a new bundle at the same address, then the old one again."""

import asyncio

import httpx

from biteai.client import AsyncClient, Client
from biteai.shared.inference.bundle import Bundle
from tests.support.bundles import second_bundle


def test_running_and_new_clients_follow_a_switch_and_the_way_back(start_api, tmp_path, bite):
    old, new = Bundle.open(), second_bundle(tmp_path / "new")
    apis = {bundle.folder: start_api(tmp_path / "data", models=bundle.folder) for bundle in (old, new)}
    downloads = []

    def forward(request):
        if "/v1/models/" in request.url.path:
            downloads.append(request.url.path)
        return apis[served.folder].transport.handle_request(request)

    url, token = apis[old.folder].url, apis[old.folder].new_token()
    options = {"transport": httpx.MockTransport(forward), "reviewer_token": token}
    running, running_async = Client(url, **options), AsyncClient(url, **options)
    for served in (old, new, old):
        versions = {entry.name: entry.version for entry in served.manifest.models}
        donation = running.classify(bite, contribute=True)
        others = [asyncio.run(running_async.classify(bite)), Client(url, **options).classify(bite)]
        assert {prediction.model.version for prediction in (donation, *others)} == {versions["teacher"]}
        for settings in (running.settings(), asyncio.run(running_async.settings())):
            assert {model.name: model.version for model in settings.models} == versions
        running.review(donation.id, "approve", donation.shortlist[0])

    assert downloads == [f"/v1/models/{new.gate.version}/{new.gate.onnx.name}"]
    agreed = {row.version: row.label.agreed for row in running.stats().agreement}
    assert agreed == {old.classifiers[0].version: 2, new.classifiers[0].version: 1}
