"""Two bundles on the same photos, with paired intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rules import advise
from biteai.shared.errors import SetupError
from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.inference.verdict import Verdict
from biteai.training.comparison.replay_check import replay_answers
from biteai.training.data.dataset import NOT_SKIN, Photo
from biteai.training.evaluation.bootstrap import Bootstrap, Figure
from biteai.training.evaluation.metrics import MUST_NOT_MISS, has_mark, is_all_clear, skin_tone_masks
from biteai.training.evaluation.observe import observe

# A loss that is certain fails however small it is, and one past this fails however uncertain.
TOLERANCE = 0.02
WORRYING_PATTERNS = ("patch", "sore", "bug", "other")


@dataclass(frozen=True)
class Row:
    name: str
    old: float
    new: float
    change: Figure
    # Empty for a row that is only there to be read.
    judged_as: str = ""

    @property
    def fails(self) -> bool:
        if self.judged_as == "danger":
            return self.change.value > 0
        if self.judged_as == "error":
            return self.change.low > 0
        return self.judged_as == "accuracy" and (self.change.high < 0 or self.change.value < -TOLERANCE)


@dataclass(frozen=True)
class ModelComparison:
    name: str
    versions: tuple[str, str]
    rows: list[Row]
    # Each photo whose answer changed, with the old answer and the new.
    changed: list[tuple[Photo, str, str]]
    replayed: bool


@dataclass(frozen=True)
class Comparison:
    photos: int
    models: list[ModelComparison]
    # What the old bundle has and the new one lacks.
    lost: list[str]

    @property
    def faults(self) -> list[str]:
        worse = [
            f"{model.name}: {row.name.lower()} went from {row.old:.1%} to {row.new:.1%}"
            for model in self.models
            for row in model.rows
            if row.fails
        ]
        return [*(f"{lost} is missing" for lost in self.lost), *worse]


def compare(old: Bundle, new: Bundle, photos: Sequence[Photo]) -> Comparison:
    if not any(photo.label or photo.pattern for photo in photos):
        raise SetupError("There is nothing to compare on: no photo has a label or a pattern.")
    lost, models = [], []
    for before in old.classifiers:
        after = new.find(before.name)
        if after is None:
            lost.append(f"The model {before.name}")
            continue
        known = [
            [*entry.classes, *(entry.pattern_head.patterns if entry.pattern_head else ())] for entry in (before, after)
        ]
        lost += [f"{before.name}: {name}" for name in known[0] if name not in known[1]]
        first, second = (_verdicts(bundle, before.name, photos) for bundle in (old, new))
        replayed = replay_answers(old, new, before.name)
        rows = _photo_rows(photos, first, second) + (_replay_rows(*replayed) if replayed else [])
        answers = zip(photos, map(_in_words, first), map(_in_words, second), strict=True)
        changed = [(photo, was, now) for photo, was, now in answers if was != now]
        models.append(ModelComparison(before.name, (before.version, after.version), rows, changed, bool(replayed)))
    return Comparison(len(photos), models, lost)


def ends_in_self_care(verdict: Verdict) -> bool:
    """For an adult, bitten today, who accepts the photo's pattern and says no to every danger."""
    questions = load_guidance().questions
    answers: dict[str, object] = {key: False for key, question in questions.items() if question.group == "danger"}
    # With no pattern from the model, the person chooses one; a bump leaves the urgency to the shortlist.
    seen = verdict.pattern.id if verdict.pattern else "bump"
    known = seen in {choice.id for choice in questions["pattern"].choices}
    answers |= {"age": "adult", "since": "under_2_days", "pattern": seen if known else "unsure"}
    return bool(verdict.shortlist) and advise(answers, None, verdict.shortlist, verdict.pattern).urgency == "self_care"


def _verdicts(bundle: Bundle, name: str, photos: Sequence[Photo]) -> list[Verdict]:
    pipeline = Pipeline(bundle)
    model = pipeline.model(name)
    return [seen.verdict(model.spec) for seen in observe(pipeline, model, photos)]


def _outcomes(photos: Sequence[Photo], verdicts: Sequence[Verdict]) -> dict[str, list[bool]]:
    def outcomes(photo: Photo, verdict: Verdict) -> dict[str, bool]:
        pattern = verdict.pattern
        sure_of_wrong_pattern = bool(photo.pattern and pattern and pattern.confident and pattern.id != photo.pattern)
        return {
            "pattern": bool(pattern and pattern.id == photo.pattern),
            "label": verdict.shortlist[:1] == [photo.label],
            "shortlisted": photo.label in verdict.shortlist,
            "confidently_wrong": sure_of_wrong_pattern
            or bool(photo.label and verdict.label not in (None, photo.label)),
            "missed": is_all_clear(verdict) or ends_in_self_care(verdict),
            "all_clear": is_all_clear(verdict),
            "refused": not verdict.shortlist,
        }

    table = list(map(outcomes, photos, verdicts, strict=False))
    return {name: [row[name] for row in table] for name in table[0]}


def _photo_rows(photos: Sequence[Photo], first: Sequence[Verdict], second: Sequence[Verdict]) -> list[Row]:
    old, new, sample = _outcomes(photos, first), _outcomes(photos, second), Bootstrap(photos)
    labels, patterns = np.array([photo.label for photo in photos]), np.array([photo.pattern for photo in photos])
    skin = labels != NOT_SKIN
    labelled, patterned = skin & (labels != ""), patterns != ""
    dangerous = np.isin(labels, MUST_NOT_MISS) | np.isin(patterns, WORRYING_PATTERNS)
    tones = {name.replace("tones_", "").replace("_", " and "): mask for name, mask in skin_tone_masks(photos).items()}
    wanted = [
        ("Pattern right", "pattern", patterned, "accuracy"),
        ("Species right first time", "label", labelled, "accuracy"),
        ("Shortlist holds the truth", "shortlisted", labelled, "accuracy"),
        ("Not skin, and refused", "refused", ~skin, "accuracy"),
        ("Confident and wrong", "confidently_wrong", skin, "error"),
        ("Danger missed", "missed", dangerous, "danger"),
        ("False all-clear", "all_clear", skin & [has_mark(photo) for photo in photos], "danger"),
        *((f"Pattern right: {name}", "pattern", patterns == name, "") for name in sorted(set(patterns[patterned]))),
        *((f"Species right: {name}", "label", labels == name, "") for name in sorted(set(labels[labelled]))),
        *((f"Pattern right: skin tones {name}", "pattern", patterned & mask, "") for name, mask in tones.items()),
        *((f"Species right: skin tones {name}", "label", labelled & mask, "") for name, mask in tones.items()),
    ]
    rows = (_paired(sample, name, old[key], new[key], among, judged_as) for name, key, among, judged_as in wanted)
    return [row for row in rows if row]


def _replay_rows(truths: dict[str, list[str]], first: dict[str, list[str]], second: dict[str, list[str]]) -> list[Row]:
    """Their number is arbitrary, so only the size of a loss is judged, and no interval is given."""
    rows = []
    for kind in first:
        among = ~np.isin(truths[kind], ("", NOT_SKIN))
        old, new = (float((np.array(answers[kind]) == truths[kind])[among].mean()) for answers in (first, second))
        change = Figure(value=new - old, low=-1, high=1, of=0)
        rows.append(Row(f"Replayed training photos: {kind} right", old, new, change, "accuracy"))
    return rows


def _paired(
    sample: Bootstrap, name: str, old: ArrayLike, new: ArrayLike, among: ArrayLike, judged_as: str
) -> Row | None:
    before, after, chosen = np.asarray(old, float), np.asarray(new, float), np.asarray(among, bool)
    change = sample.mean(after - before, chosen)
    return Row(name, before[chosen].mean(), after[chosen].mean(), change, judged_as) if change else None


def _in_words(verdict: Verdict) -> str:
    if not verdict.shortlist:
        return "refused"
    pattern = verdict.pattern and verdict.pattern.id + ("" if verdict.pattern.confident else "?")
    parts = pattern, verdict.label or f"{verdict.shortlist[0]}?", "self_care" if ends_in_self_care(verdict) else None
    return ", ".join(part for part in parts if part)
