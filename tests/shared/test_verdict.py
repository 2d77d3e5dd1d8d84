import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biteai.shared.inference.verdict import Outputs, judge, summarize
from biteai.shared.schemas.models import ModelSpec
from tests.support.processes import ROOT

# The web app's tests read the same file.
VECTORS = json.loads((ROOT / "tests/vectors/verdicts.json").read_text())
MODEL = ModelSpec.model_validate(VECTORS["model"])
LOGITS = st.lists(st.floats(-1000, 1000), min_size=5, max_size=5).map(Outputs)


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["why"])
def test_shared_vectors(case):
    verdict = judge(
        Outputs(case["logits"]), MODEL if case["calibrated"] else MODEL.model_copy(update={"calibration": None})
    )
    assert (verdict.label, verdict.shortlist, summarize(verdict)) == (case["label"], case["shortlist"], case["summary"])


@given(LOGITS)
def test_the_shortlist_is_the_fewest_likeliest_classes(logits):
    verdict = judge(logits, MODEL)
    shares = [verdict.probabilities[label] for label in verdict.shortlist]
    assert sum(verdict.probabilities.values()) == pytest.approx(1)
    assert shares == sorted(verdict.probabilities.values(), reverse=True)[: len(shares)]
    assert sum(shares[:-1]) < 0.9
    assert sum(shares) >= 0.9 or len(shares) == 4


@given(LOGITS, st.floats(0, 1))
def test_min_confidence_only_takes_labels_away(logits, least):
    verdict = judge(logits, MODEL, least)
    assert verdict.label in (None, judge(logits, MODEL).label)
    assert verdict.label is None or verdict.probabilities[verdict.label] >= least


@pytest.mark.parametrize("case", VECTORS["pattern_cases"], ids=lambda case: case["why"])
def test_shared_pattern_vectors(case):
    model = ModelSpec.model_validate(VECTORS["model"] | {"pattern_head": VECTORS["pattern_head"]})
    verdict = judge(Outputs(case["logits"], pattern_logits=case["pattern_logits"]), model)
    found = verdict.label, verdict.pattern.id, verdict.pattern.confident, summarize(verdict)
    assert found == (case["label"], case["pattern"], case["confident"], case["summary"])
