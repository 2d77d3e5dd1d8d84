from biteai.client import Client
from biteai.services.store import saving
from biteai.services.store.records import Findings, Receipt, Record
from biteai.shared.schemas.advice import Pattern
from biteai.shared.schemas.predictions import ModelUsed, PredictionOptions
from tests.support.pictures import skin
from tests.support.stores import donate, donate_copy


def reviewing(api):
    return Client(api.url, transport=api.transport, reviewer_token=api.new_token())


def test_agreement_is_counted_for_each_version(store_api, store, bite):
    client, template, options = reviewing(store_api), Client().classify(bite), PredictionOptions(contribute=True)
    spots = Pattern(id="spots", name="Spots", confident=True, probabilities={"spots": 0.9, "bump": 0.1})
    # The model always says fleas.
    cases = [
        ("old", "confident", None, {"label": "fleas", "pattern": "spots"}),
        ("old", "confident", None, {"label": "ticks"}),
        ("old", "uncertain", None, {"label": "fleas"}),
        ("new", "uncertain", spots, {"label": "ants", "pattern": "spots"}),
        ("new", "confident", spots, {"pattern": "sore"}),
        ("new", "confident", spots, {"label": "fleas"}),
        ("new", "confident", spots, None),
    ]
    for seed, (version, status, pattern, findings) in enumerate(cases):
        said = {"status": status, "pattern": pattern, "shortlist": ["fleas"], "probabilities": {"fleas": 0.5}}
        model = ModelUsed(name="teacher", version=version, runtime="onnx")
        found = Findings.of(template.model_copy(update=said | {"model": model}))
        record = Record(found, options, Receipt(f"{seed:032}", "token"), None)
        assert saving.save_photo(store, record, skin(seed, (160, 120)), deadline=float("inf"))
        last = client.review(record.receipt.id, "approve" if findings else "reject", **findings or {})
    assert (last.predicted_pattern, last.pattern_confidence, last.confidence) == ("spots", 0.9, 0.5)
    # Doubt about the pattern counts too.
    assert [item.model_version for item in client.submissions(order="least_sure").items] == ["new"] * 4 + ["old"] * 3
    assert [
        (row.version, *((part.agreed, part.compared) for part in (row.label, row.confident_label, row.pattern)))
        for row in client.stats().agreement
    ] == [("new", (1, 2), (1, 1), (1, 2)), ("old", (2, 3), (1, 2), (0, 0))]


def test_coverage_lists_everything_scarcest_first_and_counts_repeats_once(store_api):
    client = reviewing(store_api)
    for given in (donate(store_api, headers={"X-Install-Id": "one"}), donate_copy(store_api)):
        client.review(given["id"], "approve", "fleas", "spots")
    client.review(donate(store_api, 1, headers={"X-Install-Id": "two"})["id"], "approve", None, "spots", 5)
    stats, settings = client.stats(), client.settings()
    *none, fleas, tone, spots = [(item.key, item.photos, item.donors) for item in stats.coverage]
    assert [fleas, tone, spots] == [("fleas", 1, 1), ("5", 1, 1), ("spots", 2, 2)]
    everything = {*(known.id for known in (*settings.classes, *settings.patterns)), *"123456"}
    assert set(none) == {(key, 0, 0) for key in everything - {"fleas", "5", "spots"}}
    assert [(row.key, row.approved) for row in stats.by_label] == [("fleas", 2)]
