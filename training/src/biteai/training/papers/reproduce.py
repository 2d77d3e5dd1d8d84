"""Both papers' tables: their figures beside ours, with and without copies between training and test."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from biteai.shared.inference.bundle import Bundle
from biteai.training.data.dataset import Dataset
from biteai.training.data.prepare.prepare import Survey
from biteai.training.evaluation.evaluate import Evaluation, evaluate
from biteai.training.evaluation.report import format_figure, write_report
from biteai.training.job import Job
from biteai.training.protocols import Protocol
from biteai.training.recipes import Recipe
from biteai.training.stages.runner import run_recipe

# Test accuracy in percent, and size in MB: table 3 and 4 of BiteAI, and tables 10 to 14 of the end-to-end paper.
PUBLISHED = {
    "teacher": ("93.75", "2.35"),
    "svd": ("92.66", "2.84"),
    "student-alone": ("67.50", "3.71"),
    "student-logits": ("", ""),
    "student-three-level": ("", ""),
    "student": ("83.75", "0.992"),
    "mobilenetv2": ("73", ""),
    "vgg16": ("76", ""),
    "inception": ("77", ""),
    "densenet": ("78", ""),
    "ensemble": ("86", ""),
    "expert": ("", ""),
}
# Table 5 of BiteAI: for each threshold, the percentages answered and right.
PUBLISHED_REJECTS = {0.5: (89.5, 97.2), 0.6: (89.1, 97.4), 0.7: (85.5, 98.4), 0.8: (78.4, 98.6), 0.9: (52.0, 98.8)}
_BITEAI_STAGES: dict[Protocol, tuple[str, ...]] = {
    "leak-free": ("teacher", "student", "svd", "expert"),
    "as-published": ("teacher", "expert"),
    "augment-then-split": ("teacher", "student", "svd"),
}


def reproduce(sources: Sequence[Path], job: Job, short: bool, per_class: int, backbones: Sequence[str]) -> str:
    """Each protocol gets its photos, bundle and report in a folder of `job.out`. Returns the tables as Markdown."""
    survey, results = Survey.of(sources, job.out), {}
    for protocol, stages in _BITEAI_STAGES.items():
        folder = job.out / protocol
        run = replace(job, dataset=Dataset.read([survey.write(folder, protocol, per_class)]), out=folder / "bundle")
        run_recipe(run, Recipe.named("biteai", short), stages, backbones)
        if protocol != "augment-then-split":
            run_recipe(run, Recipe.named("end-to-end", short))
        bundle = Bundle.open(run.out)
        results[protocol] = evaluate(bundle, run.dataset, run.dataset.final_splits)
        write_report(results[protocol], folder / "report", bundle, run.dataset)
    tables = _accuracy_table(results, Bundle.open(job.out / "leak-free" / "bundle")) + _reject_table(results)
    (job.out / "tables.md").write_text(tables, encoding="utf-8")
    return tables


def _accuracy_table(results: Mapping[Protocol, Evaluation], bundle: Bundle) -> str:
    def top1(evaluation: Evaluation, name: str) -> str:
        scores = evaluation.scores.get(name, {}).get("test")
        return format_figure("top1", scores.figures["top1"] if scores else None)

    rows = [["Model", "Paper", *results, "Paper's MB", "MB", "ms", "Epochs"]]
    for entry in sorted(bundle.classifiers, key=lambda entry: list(PUBLISHED).index(entry.name)):
        (accuracy, size), cost = PUBLISHED[entry.name], results["leak-free"].costs[entry.name]
        ours = [f"{cost.megabytes:.2f}", f"{cost.milliseconds:.1f}", str(entry.training.get("epochs", ""))]
        rows.append([entry.name, accuracy, *(top1(result, entry.name) for result in results.values()), size, *ours])
    return _markdown(rows)


def _reject_table(results: Mapping[Protocol, Evaluation]) -> str:
    def cell(evaluation: Evaluation, threshold: float) -> str:
        for point in evaluation.scores["teacher"]["test"].reject_option:
            if point.confidence == threshold:
                return f"{point.share * 100:.1f} / {point.accuracy * 100:.1f}"
        return "none answered"

    rows = [["Teacher rejects below", "Paper: answered / right", *results]]
    for threshold, (answered, right) in PUBLISHED_REJECTS.items():
        cells = [cell(result, threshold) for result in results.values()]
        rows.append([str(threshold), f"{answered} / {right}", *cells])
    return _markdown(rows)


def _markdown(rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])) + "\n"
