"""The commands that calibrate and score a bundle."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from biteai.shared.commands import needs_extra, one_line_errors
from biteai.training.cli.options import (
    WORK,
    Data,
    Out,
    calibrate_job,
    open_job,
)


def calibrate(data: Data, out: Out, model: Annotated[str, Option()] = "teacher") -> None:
    """Fit a model's thresholds again. Each stage does this as its last step."""
    with open_job(data, out, WORK) as job:
        calibrate_job(job, [model])


def evaluate(
    data: Data,
    models: Annotated[
        Path | None, Option("--models", "--out", help="The bundle.", show_default="the shipped one")
    ] = None,
    split: Annotated[
        list[str] | None,
        Option(help="Repeat it for more; a+b scores two as one.", show_default="outside and every test split"),
    ] = None,
    model: Annotated[list[str] | None, Option(help="Repeat it for more.", show_default="all")] = None,
    runtime: Literal["onnx", "torchscript"] = "onnx",
    stability: Annotated[
        bool, Option(help="Also score each photo mirrored, dimmed, cropped, in a screenshot and so on.")
    ] = True,
    report: Annotated[Path, Option(help="The folder for the report and the attention overlays.")] = WORK / "report",
    record: Annotated[bool, Option("--record", help="Also write the figures into the bundle's manifest.")] = False,
) -> None:
    """Score a bundle through the product's own loader and runtime."""
    with needs_extra("train"), one_line_errors():
        from biteai.shared.inference.bundle import SHIPPED_BUNDLE, Bundle
        from biteai.training.data.dataset import Dataset
        from biteai.training.evaluation import evaluate as scoring
        from biteai.training.evaluation.report import print_figures, write_report

        bundle, dataset = Bundle.open(models or SHIPPED_BUNDLE), Dataset.read(data)
        evaluation = scoring.evaluate(bundle, dataset, split or dataset.final_splits, model or [], runtime, stability)
        write_report(evaluation, report, bundle, dataset)
        print_figures(evaluation)
        if record:
            scoring.record(bundle.folder, evaluation)
    print(f"The full report is {report / 'report.html'}")
