"""What is recorded of a prediction, and the id and delete token that its sender is given."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from biteai.shared.advice.rules import country_code
from biteai.shared.schemas.predictions import Prediction, PredictionOptions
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


@dataclass(frozen=True)
class Record:
    prediction: Prediction
    options: PredictionOptions
    receipt: Receipt
    install_id: str | None

    def row(self) -> dict[str, object]:
        prediction, pattern, now = self.prediction, self.prediction.pattern, datetime.now(UTC)
        return {
            "id": self.receipt.id,
            "created_at": now,
            "week": now.strftime("%G-W%V"),
            "model_name": prediction.model.name,
            "model_version": prediction.model.version,
            "status": prediction.status,
            "predicted": self._predicted,
            "result": {label: round(prediction.probabilities[label], 3) for label in prediction.shortlist},
            "predicted_pattern": pattern and pattern.id,
            "pattern_confidence": pattern and round(pattern.probabilities[pattern.id], 3),
            "install": sha256_hex(f"install {self.install_id}")[:16] if self.install_id else None,
            "region": country_code(self.options.region),
            "delete_hash": sha256_hex(self.receipt.delete_token),
        }

    def certainty(self) -> int:
        """A kept photo's place in the order `least_sure`: 0 to 1000 if it is disputed, and 2000 more if not."""
        sure, pattern = self.prediction.probabilities.get(self._predicted, 0), self.prediction.pattern
        if pattern:
            sure *= pattern.probabilities[pattern.id]
        return round(1000 * sure) + (0 if is_disputed(self.options.suggested_label, self._predicted) else 2000)

    @property
    def _predicted(self) -> str:
        return self.prediction.shortlist[0] if self.prediction.shortlist else self.prediction.status


def is_disputed(suggested_label: str | None, predicted: str) -> bool:
    return bool(suggested_label) and suggested_label != predicted
