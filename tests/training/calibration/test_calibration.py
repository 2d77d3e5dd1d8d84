from pathlib import Path

import numpy as np
import pytest

from biteai.shared.inference.verdict import Outputs, softmax
from biteai.shared.schemas.models import ModelSpec, PatternHead, Preprocessing
from biteai.training.calibration.left_out import source_folds
from biteai.training.calibration.patterns import fit_patterns
from biteai.training.calibration.species import fit_species
from biteai.training.calibration.thresholds import Answer, earned_threshold, lower_bound
from biteai.training.data.dataset import Dataset, Photo
from biteai.training.evaluation.metrics import score
from biteai.training.evaluation.observe import Observation

CLASSES = ["ants", "fleas", "mosquitos", "spiders", "ticks"]
PATTERNS = ["bump", "clear", "spots"]


def observations(seed, informed=True):
    """A model three times too sure of itself or, if not `informed`, sure and guessing."""
    random = np.random.default_rng(seed)

    def draw(names):
        logits = random.normal(0, 3, len(names))
        return str(random.choice(names, p=softmax(logits * informed))), 3 * logits

    rows = [(draw(CLASSES), draw(PATTERNS)) for _ in range(1000)]
    return [
        Observation(Photo(Path(), label, f"{seed}-{n}", "", str(n % 3), (pattern,)), Outputs(logits, None, patterns))
        for n, ((label, logits), (pattern, patterns)) in enumerate(rows)
    ]


def fitted(validation, elsewhere):
    head, size = PatternHead(patterns=PATTERNS), Preprocessing(size=(8, 8))
    model = ModelSpec(name="m", version="1", classes=CLASSES, threshold=1, preprocessing=size, pattern_head=head)
    fit_patterns(model.pattern_head, validation, elsewhere, validation)
    fit_species(model, validation, elsewhere)
    return model


def test_calibration_keeps_its_word_on_fresh_photos():
    model, fresh = fitted(observations(0), observations(1)), observations(2)
    verdicts = [item.verdict(model) for item in fresh]
    figures = score([item.photo for item in fresh], verdicts).figures
    assert model.calibration.temperature == pytest.approx(3, rel=0.15)
    assert figures["right_when_confident"].value > 0.8
    assert figures["shortlist_holds_truth"].value > 0.9
    assert figures["pattern_right_when_confident"].value > 0.88
    assert figures["false_all_clear"].value < 0.01
    assert "spiders" not in {verdict.label for verdict in verdicts}


def test_a_model_that_only_guesses_on_other_sources_is_never_confident():
    model = fitted(observations(0), observations(1, informed=False))
    verdicts = [item.verdict(model) for item in observations(2)]
    assert not any(verdict.label or verdict.pattern.confident for verdict in verdicts)


def test_a_class_never_seen_from_another_source_is_never_named():
    elsewhere = [item for item in observations(1) if item.photo.label != "ticks" and item.outputs.logits.argmax() != 4]
    assert "ticks" in fitted(observations(0), elsewhere).calibration.never_confident


def test_the_lower_bound_is_wilsons():
    assert lower_bound(np.arange(20) < 18, np.ones(20)) == pytest.approx(0.738, abs=1e-3)


def test_one_easy_source_does_not_earn_confidence_for_the_rest():
    easy, hard = [Answer(0.9, True, 1, "easy")] * 900, [Answer(0.9, n % 2 == 0, 1, "hard") for n in range(100)]
    assert earned_threshold(easy, 0.8, 0.7) == 0.7
    assert earned_threshold(easy + hard, 0.8, 0.7) is None


def test_every_source_is_left_out_once_but_one_that_a_class_depends_on():
    rows = [("ants", "archive")] * 5 + [("ticks", source) for source in "aaabbc"]
    dataset = Dataset([Photo(Path(), label, "", "train", source) for label, source in rows])
    assert source_folds(dataset, 2) == [["a", "c"], ["b"]]
    assert source_folds(Dataset(dataset.photos[:5]), 2) == []
