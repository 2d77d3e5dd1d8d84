"""Figures from verdicts. A refused photo is a miss in every one of them."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.inference.verdict import CLEAR, NO_BITES, Verdict
from biteai.training.data.dataset import Photo
from biteai.training.evaluation.bootstrap import Bootstrap, Figure

REFUSED = "refused"
# A spider label is cautious enough to be safe for these, but missing a spider bite is not counted against it.
MUST_NOT_MISS = ("ticks", "other_skin")
REJECT_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)
SKIN_TONES = {"tones_1_2": (1, 2), "tones_3_4": (3, 4), "tones_5_6": (5, 6)}


class ClassScore(BaseModel):
    precision: float
    recall: float
    f1: float
    photos: int


class Point(BaseModel):
    confidence: float
    accuracy: float
    share: float


class Breakdown(BaseModel):
    """Of the species, or of the patterns."""

    per_class: dict[str, ClassScore] = {}
    confusion: dict[str, dict[str, int]] = {}
    calibration_curve: list[Point] = []
    risk_coverage: list[Point] = []
    reject_option: list[Point] = []


class Scores(Breakdown):
    """Its own breakdown is of the species."""

    figures: dict[str, Figure]
    patterns: Breakdown | None = None


def score(photos: Sequence[Photo], verdicts: Sequence[Verdict]) -> Scores:
    """The species where a photo has a label, and the pattern where it has one and the model has a head."""
    pairs = list(zip(photos, verdicts, strict=True))
    labelled = [(photo, verdict) for photo, verdict in pairs if photo.label]
    figures: dict[str, Figure | None] = {}
    species, patterns = Breakdown(), None
    if labelled:
        figures |= _species_figures(*zip(*labelled, strict=True))
        species = _break_down([(photo.label, verdict.probabilities) for photo, verdict in labelled])
    patterned = [(photo, verdict) for photo, verdict in pairs if photo.pattern]
    if any(verdict.pattern for _, verdict in patterned):
        figures |= _pattern_figures(*zip(*patterned, strict=True))
        patterns = _break_down([(p.pattern, v.pattern.probabilities if v.pattern else {}) for p, v in patterned])
    figures["false_all_clear"] = false_all_clear(photos, verdicts)
    figures["refused"] = Bootstrap(photos).mean([not verdict.shortlist for verdict in verdicts])
    return Scores(figures=present(figures), patterns=patterns, **dict(species))


def present(figures: Mapping[str, Figure | None]) -> dict[str, Figure]:
    return {name: figure for name, figure in figures.items() if figure}


def has_mark(photo: Photo) -> bool:
    return photo.label != NO_BITES and CLEAR not in photo.pattern_votes


def is_all_clear(verdict: Verdict) -> bool:
    pattern = verdict.pattern
    return verdict.label == NO_BITES or bool(pattern and pattern.id == CLEAR and pattern.confident)


def false_all_clear(photos: Sequence[Photo], verdicts: Sequence[Verdict]) -> Figure | None:
    return Bootstrap(photos).mean(list(map(is_all_clear, verdicts)), list(map(has_mark, photos)))


def skin_tone_masks(photos: Sequence[Photo]) -> dict[str, NDArray[np.bool_]]:
    return {name: np.array([photo.skin_tone in tones for photo in photos]) for name, tones in SKIN_TONES.items()}


def _species_figures(photos: Sequence[Photo], verdicts: Sequence[Verdict]) -> dict[str, Figure | None]:
    truth = np.array([photo.label for photo in photos])
    best = np.array([next(iter(verdict.probabilities), REFUSED) for verdict in verdicts])
    right, confident = best == truth, np.array([verdict.label is not None for verdict in verdicts])
    in_top3 = [label in list(verdict.probabilities)[:3] for label, verdict in zip(truth, verdicts, strict=True)]
    shortlisted = [label in verdict.shortlist for label, verdict in zip(truth, verdicts, strict=True)]
    harmless = np.array([not load_guidance().guide(label).serious for label in best])
    sample = Bootstrap(photos)
    return {
        "top1": sample.mean(right),
        "top3": sample.mean(in_top3),
        "commonest_class": sample.mean(truth == Counter(truth).most_common(1)[0][0]),
        "top1_per_class": sample.mean_per_class(right),
        "top3_per_class": sample.mean_per_class(in_top3),
        "confident": sample.mean(confident),
        "right_when_confident": sample.mean(right, confident),
        "confident_and_wrong": sample.mean(confident & ~right),
        "serious_called_harmless": sample.mean(confident & harmless, np.isin(truth, MUST_NOT_MISS)),
        "shortlist_holds_truth": sample.mean(shortlisted),
        "shortlist_holds_truth_per_class": sample.mean_per_class(shortlisted),
        "shortlist_length": sample.mean([len(verdict.shortlist) for verdict in verdicts], best != REFUSED),
        "other_skin_top1": sample.mean(right, truth == "other_skin"),
    }


def _pattern_figures(photos: Sequence[Photo], verdicts: Sequence[Verdict]) -> dict[str, Figure | None]:
    truth = np.array([photo.pattern for photo in photos])
    right = np.array([verdict.pattern.id if verdict.pattern else REFUSED for verdict in verdicts]) == truth
    confident = np.array([bool(verdict.pattern and verdict.pattern.confident) for verdict in verdicts])
    sample, tones = Bootstrap(photos), skin_tone_masks(photos)
    return {
        "pattern_right": sample.mean(right),
        "commonest_pattern": sample.mean(truth == Counter(truth).most_common(1)[0][0]),
        "pattern_confident": sample.mean(confident),
        "pattern_right_when_confident": sample.mean(right, confident),
        **{f"pattern_right_{name}": sample.mean(right, among) for name, among in tones.items()},
        "pattern_gap_light_to_dark": sample.gap(right, tones["tones_1_2"], tones["tones_5_6"]),
        "clear_told_clear": sample.mean(right, truth == CLEAR),
        "clear_told_confidently": sample.mean(right & confident, truth == CLEAR),
    }


def _break_down(rows: Sequence[tuple[str, Mapping[str, float]]]) -> Breakdown:
    """Each row is the truth, and the probabilities from the highest down."""
    truth = np.array([name for name, _ in rows])
    best = np.array([next(iter(probabilities), REFUSED) for _, probabilities in rows])
    confidence = np.array([max(probabilities.values(), default=0) for _, probabilities in rows])
    right, answered = best == truth, best != REFUSED
    names, columns = sorted(set(truth)), sorted({*truth, *best})
    table = dict(zip(columns, confusion_matrix(truth, best, labels=[*columns, ""]).tolist(), strict=False))
    scores = precision_recall_fscore_support(truth, best, labels=names, average=None, zero_division=0)
    per_class = zip(names, *scores, strict=True)
    bins = np.minimum(confidence * 5, 4).astype(int)

    def points(masks: Sequence[NDArray[np.bool_]], marks: Sequence[float] | None = None) -> list[Point]:
        return [
            Point(
                confidence=marks[n] if marks else confidence[mask].mean(),
                accuracy=right[mask].mean(),
                share=mask.mean(),
            )
            for n, mask in enumerate(masks)
            if mask.any()
        ]

    cuts = np.unique(np.quantile(confidence, np.linspace(0, 0.96, 25))).tolist()
    return Breakdown(
        per_class={label: ClassScore(precision=p, recall=r, f1=f1, photos=n) for label, p, r, f1, n in per_class},
        confusion={label: dict(zip(columns, table[label], strict=False)) for label in names},
        calibration_curve=points([answered & (bins == index) for index in range(5)]),
        risk_coverage=points([confidence >= cut for cut in cuts], cuts),
        reject_option=points([confidence >= cut for cut in REJECT_THRESHOLDS], REJECT_THRESHOLDS),
    )
