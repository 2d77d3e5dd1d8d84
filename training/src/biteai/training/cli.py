"""The `biteai-train` command. Heavy imports wait until a command runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

from biteai.shared.commands import needs_extra, new_command, one_line_errors
from biteai.training.protocols import BALANCED_SIZE, SPLIT_SEED, Protocol

if TYPE_CHECKING:
    from biteai.training.job import Job

app = new_command("Prepare photos, and train, calibrate and score model bundles. Run a stage again to resume it.")

_SOURCES = "Zips or folders that hold a folder for each class."
_DATA = "A CSV of path,label,group,split,source. Repeat it for more."
Sources = Annotated[list[Path], Argument(help=_SOURCES)]
Data = Annotated[list[Path], Option(help=_DATA)]
Out = Annotated[Path, Option(help="The bundle to create or add to.")]
Folder = Annotated[Path, Option(help="A folder for the results.")]
Work = Annotated[Path, Option(help="For checkpoints, logs and caches.")]
Epochs = Annotated[int | None, Option(min=1, show_default="the recipe's")]
Seed = Annotated[int, Option(min=0)]
Pretrained = Annotated[bool, Option(help="Start from ImageNet weights, downloaded once.")]
Expert = Annotated[Path | None, Option(help="The output of `biteai-train expert`, to distil.")]
Short = Annotated[bool, Option("--short", help="The recipe's preset for two cores.")]
Balance = Annotated[int, Option(min=0, help="Fill each class up to this many training photos, with altered copies.")]
Backbones = Annotated[list[str] | None, Option(help="The expert's SigLIP or DINOv2 models, by hub name or folder.")]
WORK = Path("runs")


@app.command()
def prepare(
    sources: Sources,
    out: Folder,
    protocol: Protocol = "leak-free",
    balance: Balance = BALANCED_SIZE,
    seed: Seed = SPLIT_SEED,
) -> None:
    """Find copies, split and balance, and write a photos.csv to train on."""
    with needs_extra("train"), one_line_errors():
        from biteai.training.prepare.prepare import Survey

        print(Survey.of(sources, out).write(out, protocol, balance, seed))


@app.command()
def gate(
    data: Data, out: Out, work: Work = WORK, epochs: Epochs = None, seed: Seed = 0, pretrained: Pretrained = True
) -> None:
    """Train the skin check that runs on every photo."""
    with _job(data, out, work, seed, pretrained, epochs) as job:
        from biteai.training.stages.gate import train_gate

        _calibrate(job, train_gate(job))


@app.command()
def teacher(
    data: Data,
    out: Out,
    work: Work = WORK,
    recipe: Literal["shipped", "biteai"] = "shipped",
    short: Short = False,
    expert: Expert = None,
    epochs: Epochs = None,
    runs: Annotated[
        int | None,
        Option(min=1, help="Train this many, then distil their average into one.", show_default="the recipe's"),
    ] = None,
    seed: Seed = 0,
    pretrained: Pretrained = True,
) -> None:
    """Train the default classifier, and export it as ONNX and TorchScript Lite."""
    with _job(data, out, work, seed, pretrained, epochs) as job:
        from biteai.training.recipes import Recipe
        from biteai.training.stages.teacher import train_teacher

        _calibrate(job, train_teacher(job, Recipe.named(recipe, short), expert, runs))


@app.command()
def student(
    data: Data,
    out: Out,
    work: Work = WORK,
    expert: Expert = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    pretrained: Pretrained = True,
) -> None:
    """Distil the bundle's teacher into the int8 student, by the teacher's recipe."""
    with _job(data, out, work, seed, pretrained, epochs) as job:
        from biteai.training.stages.student import train_students

        _calibrate(job, train_students(job, expert))


@app.command()
def svd(
    data: Data,
    out: Out,
    work: Work = WORK,
    energy: Annotated[
        float | None,
        Option(min=0, max=1, help="The share of squared singular values to keep.", show_default="the recipe's"),
    ] = None,
    expert: Expert = None,
    epochs: Epochs = None,
    seed: Seed = 0,
) -> None:
    """Factorise the bundle's teacher, fine-tune it by its recipe, and export it in fp16."""
    with _job(data, out, work, seed, epochs=epochs) as job:
        from biteai.training.stages.svd import train_svd

        _calibrate(job, train_svd(job, expert, energy))


@app.command()
def ensemble(
    data: Data,
    out: Out,
    work: Work = WORK,
    short: Short = False,
    epochs: Epochs = None,
    seed: Seed = 0,
    pretrained: Pretrained = True,
) -> None:
    """Train the four CNNs of the end-to-end paper, and their stack."""
    with _job(data, out, work, seed, pretrained, epochs) as job:
        from biteai.training.recipes import Recipe
        from biteai.training.stages.ensemble import train_ensemble

        _calibrate(job, train_ensemble(job, Recipe.named("end-to-end", short)))


@app.command()
def expert(
    data: Data,
    out: Out,
    work: Work = WORK,
    backbone: Backbones = None,
    lessons_only: Annotated[bool, Option("--lessons-only", help="Skip the 1 GB export; enough for --expert.")] = False,
) -> None:
    """Build the foundation-model classifier, to serve with --models or to distil with --expert."""
    with _job(data, out, work) as job:
        from biteai.training.stages.expert import train_expert

        _calibrate(job, train_expert(job, backbone or [], lessons_only))


@app.command()
def calibrate(data: Data, out: Out, model: Annotated[str, Option()] = "teacher") -> None:
    """Fit a model's thresholds again. Each stage does this as its last step."""
    with _job(data, out, WORK) as job:
        _calibrate(job, [model])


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
    report: Annotated[Path, Option(help="The folder for the report and the attention overlays.")] = WORK / "report",
    record: Annotated[bool, Option("--record", help="Also write the figures into the bundle's manifest.")] = False,
) -> None:
    """Score a bundle through the product's own loader and runtime."""
    with needs_extra("train"), one_line_errors():
        from biteai.shared.inference.bundle import SHIPPED_BUNDLE, Bundle
        from biteai.training.data import Dataset
        from biteai.training.evaluation import evaluate as scoring
        from biteai.training.evaluation.report import print_figures, write_report

        bundle, dataset = Bundle.open(models or SHIPPED_BUNDLE), Dataset.read(data)
        evaluation = scoring.evaluate(bundle, dataset, split or dataset.final_splits, model or [], runtime, stability)
        write_report(evaluation, report, bundle, dataset)
        print_figures(evaluation)
        if record:
            scoring.record(bundle.folder, evaluation)
    print(f"The full report is {report / 'report.html'}")


@app.command("all")
def everything(
    out: Out,
    sources: Annotated[list[Path] | None, Argument(help=_SOURCES)] = None,
    data: Annotated[list[Path] | None, Option(help=_DATA)] = None,
    work: Work = WORK,
    recipe: Literal["shipped", "biteai", "end-to-end"] = "shipped",
    short: Short = False,
    backbone: Backbones = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    pretrained: Pretrained = True,
) -> None:
    """Run a recipe from photos to a bundle and its report. Finished stages are skipped."""
    if not (sources or data):
        raise BadParameter("Give zips or folders of photos, or --data.")
    data = data or []
    if sources:
        prepare(sources, work / "prepared", balance=BALANCED_SIZE if recipe == "biteai" else 0)
        data = [work / "prepared" / "photos.csv", *data]
    with _job(data, out, work, seed, pretrained, epochs) as job:
        from biteai.training.plan import run_recipe
        from biteai.training.recipes import Recipe

        run_recipe(job, Recipe.named(recipe, short), backbones=backbone or [])
    evaluate(data, out, stability=False, report=out / "report", record=True)


@app.command()
def reproduce(
    sources: Sources,
    out: Folder,
    work: Work = WORK,
    short: Short = False,
    balance: Balance = BALANCED_SIZE,
    backbone: Backbones = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    pretrained: Pretrained = True,
) -> None:
    """Run both papers' recipes under each protocol, and print their tables beside the published ones."""
    with _job([], out, work, seed, pretrained, epochs) as job:
        from biteai.training import reproduce as reproduction

        print(reproduction.reproduce(sources, job, short, balance, backbone or []))


@contextmanager
def _job(
    data: list[Path], out: Path, work: Path, seed: int = 0, pretrained: bool = True, epochs: int | None = None
) -> Iterator["Job"]:
    with needs_extra("train"), one_line_errors():
        from biteai.training.data import Dataset
        from biteai.training.job import Job

        yield Job(Dataset.read(data), out, work, seed, pretrained, epochs)


def _calibrate(job: "Job", names: list[str]) -> None:
    from biteai.training.calibration import calibrate_models

    calibrate_models(job.out, names, job.dataset)
