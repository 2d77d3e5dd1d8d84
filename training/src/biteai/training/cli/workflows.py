"""The commands that start from folders of photos."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from biteai.shared.commands import needs_extra, one_line_errors
from biteai.training.cli.options import (
    DATA_HELP,
    SOURCES_HELP,
    WORK,
    Backbones,
    Balance,
    Epochs,
    Folder,
    Out,
    Pretrained,
    Seed,
    Short,
    Sources,
    Work,
    open_job,
)
from biteai.training.cli.scoring import evaluate
from biteai.training.protocols import BALANCED_SIZE, SPLIT_SEED, Protocol


def prepare(
    sources: Sources,
    out: Folder,
    protocol: Protocol = "leak-free",
    balance: Balance = BALANCED_SIZE,
    seed: Seed = SPLIT_SEED,
) -> None:
    """Find copies, split and balance, and write a photos.csv to train on."""
    with needs_extra("train"), one_line_errors():
        from biteai.training.data.prepare.prepare import Survey

        print(Survey.of(sources, out).write(out, protocol, balance, seed))


def everything(
    out: Out,
    sources: Annotated[list[Path] | None, Argument(help=SOURCES_HELP)] = None,
    data: Annotated[list[Path] | None, Option(help=DATA_HELP)] = None,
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
    with open_job(data, out, work, seed, pretrained, epochs) as job:
        from biteai.training.recipes import Recipe
        from biteai.training.stages.runner import run_recipe

        run_recipe(job, Recipe.named(recipe, short), backbones=backbone or [])
    evaluate(data, out, stability=False, report=out / "report", record=True)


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
    with open_job([], out, work, seed, pretrained, epochs) as job:
        from biteai.training.papers import reproduce as reproduction

        print(reproduction.reproduce(sources, job, short, balance, backbone or []))
