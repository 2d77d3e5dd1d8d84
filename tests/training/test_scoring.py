from pathlib import Path

import numpy as np
import pytest

from biteai.shared.inference.bundle import ModelEntry
from biteai.shared.inference.verdict import Verdict, softmax
from biteai.shared.schemas.models import Preprocessing
from biteai.training.calibration import fit_verdict
from biteai.training.data import Photo
from biteai.training.evaluation.metrics import Bootstrap, score
from biteai.training.evaluation.observe import Observation

CLASSES = ["ants", "bees", "fleas", "mosquitos", "ticks"]
ENTRY = ModelEntry(
    name="m", version="1", classes=CLASSES, threshold=1, preprocessing=Preprocessing(size=(8, 8)), files=[]
)


def photo(label, group):
    return Photo(Path(), label, str(group), "outside", "")


def test_figures_count_a_refusal_as_a_miss():
    fleas = Verdict("fleas", ["fleas"], {"fleas": 0.9, "ticks": 0.1})
    unsure = Verdict(None, ["fleas", "ticks"], {"fleas": 0.6, "ticks": 0.4})
    photos = [photo(label, group) for group, label in enumerate(["fleas", "ticks", "ticks", "ticks"])]
    scores = score(photos, [fleas, fleas, unsure, Verdict(None, [], {})])
    expected = {
        "top1": 1 / 4,
        "top3": 3 / 4,
        "top1_per_class": 1 / 2,
        "confident": 1 / 2,
        "right_when_confident": 1 / 2,
    }
    expected |= {"serious_called_harmless": 1 / 3, "shortlist_holds_truth": 1 / 2, "shortlist_length": 4 / 3}
    assert {name: scores.figures[name].value for name in expected} == pytest.approx(expected, abs=1e-4)
    assert scores.confusion["ticks"] == {"fleas": 2, "refused": 1, "ticks": 0}
    assert scores.per_class["fleas"].f1 == pytest.approx(1 / 2)


def test_copies_do_not_narrow_an_interval():
    once, tenfold = ([photo("ants", number) for number in range(30)] * copies for copies in (1, 10))
    first, second = Bootstrap(once).mean([0, 1] * 15), Bootstrap(tenfold).mean([0, 1] * 150)
    assert (first.low, first.high) == (second.low, second.high) == pytest.approx((0.32, 0.68), abs=0.03)


def observations(seed, informed):
    """A model three times too sure of itself or, if not `informed`, sure and guessing."""
    random = np.random.default_rng(seed)
    logits = random.normal(0, 2, (600, len(CLASSES)))
    labels = [random.choice(CLASSES, p=softmax(row * informed)) for row in logits]
    return [Observation(photo(label, number), 3 * logits[number]) for number, label in enumerate(labels)]


def test_calibration_keeps_its_word_on_fresh_photos():
    fitted, fresh = fit_verdict(ENTRY, observations(0, True), ["bees"]), observations(1, True)
    verdicts = [item.verdict(fitted) for item in fresh]
    figures = score([item.photo for item in fresh], verdicts).figures
    assert fitted.calibration.temperature == pytest.approx(3, rel=0.15)
    assert figures["right_when_confident"].value > 0.8
    assert figures["shortlist_holds_truth"].value > 0.8
    assert "bees" not in {verdict.label for verdict in verdicts}


def test_a_model_that_guesses_is_never_confident():
    fitted = fit_verdict(ENTRY, observations(0, False), [])
    assert not any(item.verdict(fitted).label for item in observations(1, False))
