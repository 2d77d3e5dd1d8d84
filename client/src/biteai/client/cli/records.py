"""How the command gives results to a program: as JSON lines, or as CSV."""

import csv
import json
import sys
from pathlib import Path

from biteai.client.cli.batch import Outcome
from biteai.shared.commands import printable, spreadsheet_text
from biteai.shared.errors import BiteAIError

# Programs may read by position, so new columns go at the end.
CSV_COLUMNS = (
    *("path", "status", "label", "shortlist", "probability", "urgency", "model", "id", "stored", "error"),
    *("pattern", "pattern_confident"),
)


def write_json(path: Path, outcome: Outcome) -> None:
    fields = error_fields(outcome) if isinstance(outcome, BiteAIError) else outcome.model_dump()
    print(json.dumps({"path": str(path), **fields}), flush=True)


def error_fields(error: BiteAIError) -> dict[str, object]:
    return {"error": error.detail, "code": error.code, "advice": error.advice and error.advice.model_dump()}


def write_csv_header() -> None:
    print(",".join(CSV_COLUMNS))


def write_csv(path: Path, outcome: Outcome) -> None:
    row: dict[str, object] = {"path": path, "urgency": outcome.advice.urgency if outcome.advice else ""}
    if isinstance(outcome, BiteAIError):
        row["error"] = outcome.detail
    else:
        row |= outcome.model_dump(include={"status", "label", "id", "stored"}, exclude_none=True)
        row["shortlist"] = " ".join(outcome.shortlist)
        row["probability"] = f"{max(outcome.probabilities.values()):.3f}" if outcome.probabilities else ""
        row["model"] = outcome.model.name
        if outcome.pattern:
            row |= {"pattern": outcome.pattern.id, "pattern_confident": outcome.pattern.confident}
    cells = (spreadsheet_text(printable(str(row.get(column, "")))) for column in CSV_COLUMNS)
    csv.writer(sys.stdout, lineterminator="\n").writerow(cells)
