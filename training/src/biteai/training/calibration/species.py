"""When a species may be named, and how long the shortlist is."""

from collections.abc import Sequence

import numpy as np

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.inference.verdict import NO_BITES
from biteai.shared.schemas.models import Calibration, ModelSpec
from biteai.training.calibration.temperature import fit_temperature
from biteai.training.calibration.thresholds import Answer, earned_threshold, hundredths
from biteai.training.data.sampling import class_weights
from biteai.training.evaluation.observe import Observation

# For a lower bound, which leaves a margin over the share itself.
AIM_RIGHT = 0.85
AIM_SHORTLISTED = 0.94
LOWEST_THRESHOLD = 0.7
MIN_RIGHT_ELSEWHERE = 10
MAX_SERIOUS = 0.1


def fit_species(model: ModelSpec, validation: Sequence[Observation], elsewhere: Sequence[Observation]) -> None:
    """Each class earns a threshold of its own, or is never named. Classes count alike: a user's photo may be any."""
    validation, elsewhere = (
        [item for item in seen if item.outputs and item.photo.label in model.classes]
        for seen in (validation, elsewhere)
    )
    seen = [*validation, *elsewhere]
    if not seen:
        return
    weights = class_weights([item.photo for item in seen]).tolist()
    logits = [item.outputs.logits for item in seen if item.outputs]
    guides = {label: load_guidance().guide(label) for label in model.classes}
    model.threshold = LOWEST_THRESHOLD
    model.calibration = calibration = Calibration(
        temperature=fit_temperature(logits, [model.classes.index(item.photo.label) for item in seen], weights),
        shortlist_mass=1,
        serious=[label for label, guide in guides.items() if guide.serious],
        max_serious=MAX_SERIOUS,
    )

    verdicts = [item.verdict(model) for item in seen]
    for label, guide in guides.items():
        answers = [
            Answer(verdict.probabilities[label], item.photo.label == label, weight, item.photo.source)
            for item, verdict, weight in zip(seen, verdicts, weights, strict=True)
            if verdict.label == label
        ]
        threshold = earned_threshold(answers, AIM_RIGHT, max(LOWEST_THRESHOLD, guide.least_confidence))
        proven = (
            threshold is not None
            and sum(
                item.photo.label == label and verdict.probabilities[label] >= threshold
                for item, verdict in zip(elsewhere, verdicts[len(validation) :], strict=True)
            )
            >= MIN_RIGHT_ELSEWHERE
        )
        # A pattern head has its own word for no mark.
        if threshold and proven and not guide.never_confident and not (model.pattern_head and label == NO_BITES):
            calibration.least_confidence[label] = threshold
        else:
            calibration.never_confident.append(label)

    def holds_truth(mass: float) -> bool:
        calibration.shortlist_mass = mass
        held = [item.photo.label in item.verdict(model).shortlist for item in seen]
        return bool(np.average(held, weights=weights) >= AIM_SHORTLISTED)

    calibration.shortlist_mass = next(filter(holds_truth, hundredths(0.7, 0.95)), 0.95)
