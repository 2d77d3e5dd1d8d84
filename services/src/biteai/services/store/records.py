"""What is recorded of a prediction, and the id and delete token that its sender is given."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

from biteai.shared.advice.rules import country_code
from biteai.shared.schemas.predictions import Prediction, PredictionOptions, Status
from biteai.shared.withdrawal import delete_token_of, new_withdrawal_secret, prediction_id_of, sha256_hex


@dataclass(frozen=True)
class Receipt:
    id: str
    delete_token: str

    @classmethod
    def issue(
        cls, options: PredictionOptions, idempotency_key: str | None, install_id: str | None, upload: bytes
    ) -> Self:
        """A retry gets the same receipt on any replica. Nothing is looked up, so nobody can be handed another's:
        that would take their secret, or their key, their install id and the very bytes of their photo.
        """
        if idempotency_key and not options.withdrawal_secret:
            seed = json.dumps([idempotency_key, install_id, options.model, hashlib.sha256(upload).hexdigest()])
            # Stored rows have ids of this form, so a retry that spans an upgrade still finds its own.
            return cls(sha256_hex(f"id {seed}")[:32], delete_token_of(seed))
        token = delete_token_of(options.withdrawal_secret or new_withdrawal_secret())
        return cls(prediction_id_of(token), token)


class Findings(NamedTuple):
    """The part of a prediction that is stored and counted."""

    model_name: str
    model_version: str
    status: Status
    # With the probability of each, most likely first.
    shortlist: dict[str, float]
    pattern: str | None
    pattern_probability: float | None

    @classmethod
    def of(cls, prediction: Prediction) -> Self:
        model, pattern = prediction.model, prediction.pattern
        shortlist = {label: prediction.probabilities[label] for label in prediction.shortlist}
        seen = (pattern.id, pattern.probabilities[pattern.id]) if pattern else (None, None)
        return cls(model.name, model.version, prediction.status, shortlist, *seen)

    @property
    def top_class(self) -> str:
        """Empty for a refused photo."""
        return next(iter(self.shortlist), "")


@dataclass(frozen=True)
class Record:
    findings: Findings
    options: PredictionOptions
    receipt: Receipt
    install_id: str | None

    def row(self) -> dict[str, object]:
        findings, now = self.findings, datetime.now(UTC)
        return {
            "id": self.receipt.id,
            "created_at": now,
            "week": now.strftime("%G-W%V"),
            "model_name": findings.model_name,
            "model_version": findings.model_version,
            "status": findings.status,
            "predicted": self._predicted,
            "result": {label: round(probability, 3) for label, probability in findings.shortlist.items()},
            "predicted_pattern": findings.pattern,
            "pattern_confidence": findings.pattern_probability and round(findings.pattern_probability, 3),
            "install": sha256_hex(f"install {self.install_id}")[:16] if self.install_id else None,
            "region": country_code(self.options.region),
            "delete_hash": sha256_hex(self.receipt.delete_token),
        }

    def certainty(self) -> int:
        """A kept photo's place in the order `least_sure`: 0 to 1000 if it is disputed, and 2000 more if not."""
        sure = self.findings.shortlist.get(self._predicted, 0) * (self.findings.pattern_probability or 1)
        return round(1000 * sure) + (0 if is_disputed(self.options.suggested_label, self._predicted) else 2000)

    @property
    def _predicted(self) -> str:
        return self.findings.top_class or self.findings.status


def is_disputed(suggested_label: str | None, predicted: str) -> bool:
    return bool(suggested_label) and suggested_label != predicted
