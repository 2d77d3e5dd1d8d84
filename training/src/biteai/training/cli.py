"""The `biteai-train` command. Heavy imports wait until a command runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from biteai.shared.commands import needs_extra, new_command, one_line_errors

if TYPE_CHECKING:
    from biteai.training.job import Job

app = new_command("Train, calibrate and score model bundles. Run a stage again to resume it.")

Data = Annotated[list[Path], Option(help="A CSV of path,label,group,split,source. Repeat it for more.")]
Out = Annotated[Path, Option(help="The bundle to create or add to.")]
Work = Annotated[Path, Option(help="For checkpoints, logs and caches.")]
Epochs = Annotated[int, Option(min=1)]
Seed = Annotated[int, Option(min=0)]
Pretrained = Annotated[bool, Option(help="Start from ImageNet weights, downloaded once.")]
Expert = Annotated[Path | None, Option(help="The output of `biteai-train expert`, to distil.")]
WORK = Path("runs")


@app.command()
def gate(
    data: Data, out: Out, work: Work = WORK, epochs: Epochs = 12, seed: Seed = 0, pretrained: Pretrained = True
) -> None:
    """Train the skin check that runs on every photo."""
    with _stage("gate", data, out, work, seed, pretrained) as job:
        from biteai.training.stages.gate import train_gate

        train_gate(job, epochs)


@app.command()
def teacher(
    data: Data,
    out: Out,
    work: Work = WORK,
    expert: Expert = None,
    epochs: Epochs = 25,
    runs: Annotated[int, Option(min=1, help="Train this many, then distil their average into one.")] = 1,
    seed: Seed = 0,
    pretrained: Pretrained = True,
) -> None:
    """Train the default classifier, and export it as ONNX and TorchScript Lite."""
    with _stage("teacher", data, out, work, seed, pretrained) as job:
        from biteai.training.stages.teacher import train_teacher

        train_teacher(job, epochs, expert, runs)


@app.command()
def student(
    data: Data,
    out: Out,
    work: Work = WORK,
    expert: Expert = None,
    epochs: Epochs = 40,
    seed: Seed = 0,
    pretrained: Pretrained = True,
) -> None:
    """Distil the bundle's teacher into the int8 student."""
    with _stage("student", data, out, work, seed, pretrained) as job:
        from biteai.training.stages.student import train_student

        train_student(job, epochs, expert)


@app.command()
def expert(
    data: Data,
    out: Out,
    work: Work = WORK,
    backbone: Annotated[list[str] | None, Option(help="SigLIP or DINOv2 models, by hub name or folder.")] = None,
    lessons_only: Annotated[bool, Option("--lessons-only", help="Skip the 1 GB export; enough for --expert.")] = False,
) -> None:
    """Build the foundation-model classifier, to serve with --models or to distil with --expert."""
    with _stage(None if lessons_only else "expert", data, out, work) as job:
        from biteai.training.foundation import Backbone
        from biteai.training.stages.expert import BACKBONES, train_expert

        train_expert(job, [Backbone.named(name) for name in backbone] if backbone else BACKBONES, lessons_only)


@app.command()
def calibrate(data: Data, out: Out, model: Annotated[str, Option()] = "teacher") -> None:
    """Fit a model's thresholds again. Each stage does this as its last step."""
    with _stage(model, data, out, WORK):
        pass


@app.command()
def evaluate(
    data: Data,
    models: Annotated[
        Path | None, Option("--models", "--out", help="The bundle.", show_default="the shipped one")
    ] = None,
    split: Annotated[
        list[str] | None, Option(help="Repeat it for more.", show_default="outside and every test split")
    ] = None,
    model: Annotated[list[str] | None, Option(help="Repeat it for more.", show_default="all")] = None,
    runtime: Literal["onnx", "torchscript"] = "onnx",
    stability: Annotated[bool, Option(help="Also score each photo halved, mirrored and recompressed.")] = True,
    report: Annotated[Path, Option(help="The folder for report.json and report.html.")] = WORK / "report",
    record: Annotated[bool, Option("--record", help="Also write the figures into the bundle's manifest.")] = False,
) -> None:
    """Score a bundle through the product's own loader and runtime."""
    with needs_extra("train"):
        from biteai.shared.bundle import SHIPPED_BUNDLE, Bundle
        from biteai.training.data import Dataset
        from biteai.training.evaluation import evaluate as scoring
        from biteai.training.evaluation.report import print_figures, write_report
    with one_line_errors():
        bundle, dataset = Bundle.open(models or SHIPPED_BUNDLE), Dataset.read(data)
        evaluation = scoring.evaluate(bundle, dataset, split or dataset.final_splits, model or [], runtime, stability)
        write_report(evaluation, report)
        print_figures(evaluation)
        if record:
            scoring.record(bundle.folder, evaluation)
    print(f"The full report is {report / 'report.html'}")


@contextmanager
def _stage(
    model: str | None, data: list[Path], out: Path, work: Path, seed: int = 0, pretrained: bool = True
) -> Iterator["Job"]:
    """Sets a stage up, and afterwards calibrates the model that it made."""
    with needs_extra("train"):
        from biteai.training.calibration import calibrate_model
        from biteai.training.data import Dataset
        from biteai.training.job import Job
    with one_line_errors():
        job = Job(Dataset.read(data), out, work, seed, pretrained)
        yield job
        if model:
            calibrate_model(out, model, job.dataset)
