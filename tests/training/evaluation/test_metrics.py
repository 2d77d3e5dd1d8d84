from pathlib import Path

import pytest

from biteai.shared.inference.verdict import Verdict
from biteai.shared.schemas.advice import Pattern
from biteai.training.data.dataset import Photo
from biteai.training.evaluation.bootstrap import Bootstrap
from biteai.training.evaluation.metrics import score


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


def test_patterns_are_scored_where_their_labels_agree_and_by_skin_tone():
    def sees(pattern, confident=True):
        seen = Pattern(id=pattern, name="", confident=confident, probabilities={pattern: 1})
        return Verdict(None, ["fleas"], {"fleas": 1.0}, seen)

    rows = [
        (("spots", "spots"), 1, sees("spots")),
        (("spots", "spots"), 2, sees("spots", confident=False)),
        (("spots", "spots"), 5, sees("clear")),
        (("clear", "clear"), 6, sees("clear")),
        (("bump", "bump"), 6, Verdict(None, [], {})),
        (("bump", "spots"), 1, sees("sore")),
    ]
    photos = [Photo(Path(), "", str(n), "test", "", votes, tone) for n, (votes, tone, _) in enumerate(rows)]
    figures = score(photos, [verdict for *_, verdict in rows]).figures
    expected = {"pattern_right": 3 / 5, "commonest_pattern": 3 / 5, "pattern_right_when_confident": 2 / 3}
    expected |= {"pattern_gap_light_to_dark": 1 - 1 / 3, "clear_told_confidently": 1, "false_all_clear": 1 / 5}
    assert {name: figures[name].value for name in expected} == pytest.approx(expected, abs=1e-4)
    assert "top1" not in figures
