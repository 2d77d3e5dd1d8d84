"""The output of one `biteai classify`, photo by photo and then as a whole."""

from collections import Counter
from pathlib import Path
from typing import Literal

from biteai.client.cli import records
from biteai.client.cli.batch import Outcome
from biteai.client.cli.display import Display, err, out
from biteai.client.local_state import LocalState
from biteai.shared.advice.languages import translator
from biteai.shared.errors import BiteAIError, NotFoundError, SetupError
from biteai.shared.schemas.advice import URGENCIES, Advice
from biteai.shared.schemas.predictions import Prediction

Format = Literal["text", "json", "csv"]


class Report:
    def __init__(self, output: Format, display: Display, donating: bool) -> None:
        self._output, self._display, self._donating = output, display, donating
        self._write = {"text": self._show, "json": records.write_json, "csv": records.write_csv}[output]
        self._tally: Counter[tuple[str, str]] = Counter()
        self._count = 0
        self._most_urgent: Advice | None = None
        self.failed = False
        if output == "csv":
            records.write_csv_header()

    def add(self, photo: Path, outcome: Outcome) -> None:
        self._write(photo, outcome)
        self._count += 1
        self._tally.update(self._display.tally_rows(outcome))
        self.failed |= isinstance(outcome, BiteAIError)
        advice = [advice for advice in (outcome.advice, self._most_urgent) if advice]
        self._most_urgent = max(advice, key=lambda advice: URGENCIES.index(advice.urgency), default=None)

    def fail_all(self, photos: list[Path], error: BiteAIError) -> None:
        """A person is told once. A program still gets its line for each photo."""
        if self._output != "text":
            for photo in photos:
                self._write(photo, error)
        elif error.advice:
            self._display.advice(error.advice)

    def finish(self) -> None:
        several = self._count > 1
        if self._output == "text" and (advice := self._most_urgent):
            self._display.advice(advice.model_copy(update={"candidates": []}) if several else advice)
        if several:
            self._display.tally(self._count, self._tally, out if self._output == "text" else err)

    def _show(self, photo: Path, outcome: Outcome) -> None:
        if isinstance(outcome, BiteAIError):
            self._display.error(photo, outcome)
        else:
            self._display.prediction(photo, outcome, self._storage(outcome))

    def _storage(self, prediction: Prediction) -> str | None:
        """The client holds a token exactly while the photo is kept, or may be."""
        _, command = translator(self._display.guidance.language), f"biteai withdraw {prediction.id}"
        if prediction.stored:
            return _("The server kept this photo. To erase it: {command}").format(command=command)
        try:
            LocalState().donation(prediction.id)
        except NotFoundError, SetupError:
            return _("The photo was not kept.") if self._donating else None
        return _("The server may have kept this photo. To erase it: {command}").format(command=command)
