"""A comparison as one HTML file, and as a few lines for the terminal."""

from collections.abc import Sequence
from pathlib import Path

from biteai.shared.commands import printable
from biteai.training.comparison.compare import Comparison
from biteai.training.evaluation.report import TEMPLATES


def report_comparison(comparison: Comparison, path: Path, notes: Sequence[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    page = TEMPLATES.get_template("comparison/report.html").render(comparison=comparison, notes=notes)
    path.write_text(page, encoding="utf-8")
    for model in comparison.models:
        for row in model.rows:
            if row.judged_as:
                print(printable(f"{model.name}: {row.name}: {row.old:.1%} -> {row.new:.1%}"))
    faults = "; ".join(comparison.faults)
    print(
        printable(
            f"Do not serve the new bundle. {faults}." if faults else "The new bundle is no worse on these photos."
        )
    )
    print(f"The full report, with what it cannot show, is {path}")
