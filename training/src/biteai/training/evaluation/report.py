"""An evaluation as JSON, and as one HTML file with its plots inside. Neither holds a photo."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import PercentFormatter
from rich.console import Console
from rich.table import Table

from biteai.shared.inference.bundle import Bundle
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.schemas.models import GATE
from biteai.training.data.dataset import Dataset
from biteai.training.evaluation.bootstrap import Figure
from biteai.training.evaluation.evaluate import Evaluation
from biteai.training.evaluation.metrics import Breakdown, Scores
from biteai.training.evaluation.overlays import write_overlays

TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("biteai.training", "."), autoescape=True)


def write_report(evaluation: Evaluation, folder: Path, bundle: Bundle, dataset: Dataset) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in evaluation.scores.keys() - {GATE}:
        if photos := dataset.skin(*"+".join(evaluation.scores[name]).split("+")):
            write_overlays(Pipeline(bundle).model(name), photos, folder / f"attention-{name}.jpg")
    (folder / "report.json").write_text(evaluation.model_dump_json(indent=2), encoding="utf-8")
    template = TEMPLATES.get_template("evaluation/report.html")
    page = template.render(
        evaluation=evaluation, table=figure_table, breakdowns=_breakdowns, curves=_curves, confusion=_confusion
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def print_figures(evaluation: Evaluation) -> None:
    for name, splits in evaluation.scores.items():
        table = Table(name, *splits, box=None)
        for row in figure_table(splits):
            table.add_row(*row)
        Console(markup=False, highlight=False, width=140).print(table, "")


def figure_table(splits: Mapping[str, Scores]) -> list[list[str]]:
    """A row for each figure: its name, then its value in each split."""
    names = dict.fromkeys(name for scores in splits.values() for name in scores.figures)
    return [
        [name.replace("_", " "), *(format_figure(name, s.figures.get(name)) for s in splits.values())] for name in names
    ]


def format_figure(name: str, figure: Figure | None) -> str:
    if figure is None:
        return ""
    if name == "shortlist_length":
        return f"{figure.value:.1f} ({figure.low:.1f}-{figure.high:.1f})"
    return f"{figure.value:.1%} ({figure.low * 100:.0f}{' to ' if figure.low < 0 else '-'}{figure.high * 100:.0f})"


def _breakdowns(splits: Mapping[str, Scores]) -> dict[str, dict[str, Breakdown]]:
    patterns = {split: scores.patterns for split, scores in splits.items() if scores.patterns}
    return {"Patterns": patterns, "Species": {split: scores for split, scores in splits.items() if scores.confusion}}


def _curves(splits: Mapping[str, Breakdown]) -> str:
    canvas = Canvas(figsize=(10, 4), layout="constrained")
    calibration, risk = canvas.subplots(1, 2)
    calibration.plot([0, 1], [0, 1], color="lightgrey", linestyle="--")
    for split, scores in splits.items():
        if points := scores.calibration_curve:
            calibration.plot([p.confidence for p in points], [p.accuracy for p in points], marker="o", label=split)
            risk.plot([p.share for p in scores.risk_coverage], [1 - p.accuracy for p in scores.risk_coverage])
    _label(calibration, "Calibration", "Probability of the answer", "Right")
    _label(risk, "Risk and coverage", "Photos answered, surest first", "Wrong")
    if calibration.get_legend_handles_labels()[0]:
        calibration.legend(frameon=False, loc="lower right", fontsize=8)
    return _as_url(canvas)


def _label(axes: Axes, title: str, across: str, up: str) -> None:
    axes.set(title=title, xlabel=across, ylabel=up, xlim=(0, 1.02), ylim=(-0.02, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


def _confusion(scores: Breakdown) -> str:
    columns = list(next(iter(scores.confusion.values())))
    counts = np.array([list(row.values()) for row in scores.confusion.values()])
    shares = counts / counts.sum(axis=1, keepdims=True)
    canvas = Canvas(figsize=(6, 1.7 + 0.4 * len(counts)), layout="constrained")
    axes = canvas.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, str(count or ""), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(counts)), list(scores.confusion), parse_math=False)
    axes.set(xlabel="Answer", ylabel="Label")
    return _as_url(canvas)


def _as_url(canvas: Canvas) -> str:
    image = io.BytesIO()
    canvas.savefig(image, format="png", dpi=100)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
