"""Figures from verdicts. A refused photo is a miss in every one of them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.inference.verdict import Verdict
from biteai.training.data import Photo

REFUSED = "refused"
# A spider label is cautious enough to be safe for these, but missing a spider bite is not counted against it.
MUST_NOT_MISS = ("ticks", "other_skin")
REJECT_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)
_RESAMPLES = 2000


class Figure(BaseModel):
    """With its 95% interval, bootstrapped by group. `of` counts the photos that it is a share or mean of."""

    value: float
    low: float
    high: float
    of: int


class ClassScore(BaseModel):
    precision: float
    recall: float
    f1: float
    photos: int


class Point(BaseModel):
    confidence: float
    accuracy: float
    share: float


class Scores(BaseModel):
    figures: dict[str, Figure]
    per_class: dict[str, ClassScore] = {}
    confusion: dict[str, dict[str, int]] = {}
    calibration_curve: list[Point] = []
    risk_coverage: list[Point] = []
    reject_option: list[Point] = []


class Bootstrap:
    def __init__(self, photos: Sequence[Photo]) -> None:
        groups, self._group_of = np.unique([photo.group for photo in photos], return_inverse=True)
        draws = np.random.default_rng(0).multinomial(len(groups), np.full(len(groups), 1 / len(groups)), _RESAMPLES)
        # The first row is the sample itself.
        self._counts = np.vstack([np.ones(len(groups)), draws])
        self._labels = np.array([photo.label for photo in photos])

    def mean(self, values: ArrayLike, among: ArrayLike = True) -> Figure | None:
        chosen = np.broadcast_to(np.asarray(among, dtype=bool), self._labels.shape)
        return _figure(self._means(values, chosen), int(chosen.sum())) if chosen.any() else None

    def mean_per_class(self, values: ArrayLike) -> Figure:
        means = [self._means(values, self._labels == label) for label in np.unique(self._labels)]
        return _figure(np.nanmean(means, axis=0), len(self._labels))

    def _means(self, values: ArrayLike, among: NDArray[np.bool_]) -> NDArray[np.float64]:
        totals, sizes = (
            self._counts @ np.bincount(self._group_of, column) for column in (among * np.asarray(values), among)
        )
        return np.asarray(totals / np.where(sizes > 0, sizes, np.nan))


def score(photos: Sequence[Photo], verdicts: Sequence[Verdict]) -> Scores:
    truth = np.array([photo.label for photo in photos])
    ranked = [list(verdict.probabilities) for verdict in verdicts]
    best = np.array([labels[0] if labels else REFUSED for labels in ranked])
    confidence = np.array([max(verdict.probabilities.values(), default=0) for verdict in verdicts])
    right, answered = best == truth, best != REFUSED
    confident = np.array([verdict.label is not None for verdict in verdicts])
    in_top3 = [label in labels[:3] for label, labels in zip(truth, ranked, strict=True)]
    shortlisted = [label in verdict.shortlist for label, verdict in zip(truth, verdicts, strict=True)]
    harmless = np.array([not load_guidance().guide(label).serious for label in best])

    sample = Bootstrap(photos)
    figures = {
        "top1": sample.mean(right),
        "top3": sample.mean(in_top3),
        "top1_per_class": sample.mean_per_class(right),
        "top3_per_class": sample.mean_per_class(in_top3),
        "confident": sample.mean(confident),
        "right_when_confident": sample.mean(right, confident),
        "confident_and_wrong": sample.mean(confident & ~right),
        "serious_called_harmless": sample.mean(confident & harmless, np.isin(truth, MUST_NOT_MISS)),
        "shortlist_holds_truth": sample.mean(shortlisted),
        "shortlist_holds_truth_per_class": sample.mean_per_class(shortlisted),
        "shortlist_length": sample.mean([len(verdict.shortlist) for verdict in verdicts], answered),
        "other_skin_top1": sample.mean(right, truth == "other_skin"),
        "refused": sample.mean(~answered),
    }

    present, columns = sorted(set(truth)), sorted({*truth, *best})
    table = dict(zip(columns, confusion_matrix(truth, best, labels=[*columns, ""]).tolist(), strict=False))
    per_class = zip(
        present, *precision_recall_fscore_support(truth, best, labels=present, zero_division=0), strict=True
    )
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
    return Scores(
        figures={name: figure for name, figure in figures.items() if figure},
        per_class={label: ClassScore(precision=p, recall=r, f1=f1, photos=n) for label, p, r, f1, n in per_class},
        confusion={label: dict(zip(columns, table[label], strict=False)) for label in present},
        calibration_curve=points([answered & (bins == index) for index in range(5)]),
        risk_coverage=points([confidence >= cut for cut in cuts], cuts),
        reject_option=points([confidence >= cut for cut in REJECT_THRESHOLDS], REJECT_THRESHOLDS),
    )


def _figure(estimates: NDArray[np.float64], count: int) -> Figure:
    low, high = np.nanpercentile(estimates[1:], [2.5, 97.5])
    return Figure(value=round(estimates[0], 4), low=round(low, 4), high=round(high, 4), of=count)
