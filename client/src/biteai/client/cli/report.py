"""The output of one `biteai classify`, photo by photo and then as a whole."""

from collections import Counter
from pathlib import Path
from typing import Literal

from biteai.client.cli import display, records
from biteai.client.cli.batch import Outcome
from biteai.shared.advice.rules import URGENCIES
from biteai.shared.errors import BiteAIError
from biteai.shared.schemas.advice import Advice

Format = Literal["text", "json", "csv"]


class Report:
    def __init__(self, output: Format) -> None:
        self._output = output
        self._write = {"text": display.show_brief, "json": records.write_json, "csv": records.write_csv}[output]
        self._tally: Counter[tuple[str, str]] = Counter()
        self._count = 0
        self._most_urgent: Advice | None = None
        self.failed = False
        if output == "csv":
            records.write_csv_header()

    def add(self, photo: Path, outcome: Outcome) -> None:
        self._write(photo, outcome)
        self._count += 1
        self._tally.update(display.tally_rows(outcome))
        self.failed |= isinstance(outcome, BiteAIError)
        advice = [advice for advice in (outcome.advice, self._most_urgent) if advice]
        self._most_urgent = max(advice, key=lambda advice: URGENCIES.index(advice.urgency), default=None)

    def fail_all(self, photos: list[Path], error: BiteAIError) -> None:
        """A person is told once. A program still gets its line for each photo."""
        if self._output != "text":
            for photo in photos:
                self._write(photo, error)
        elif error.advice:
            display.show_advice(error.advice)

    def finish(self) -> None:
        several = self._count > 1
        if self._output == "text" and (advice := self._most_urgent):
            display.show_advice(advice.model_copy(update={"candidates": []}) if several else advice)
        if several:
            display.show_tally(self._count, self._tally, display.out if self._output == "text" else display.err)
