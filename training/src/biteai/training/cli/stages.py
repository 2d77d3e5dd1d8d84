"""The commands that each train one kind of model."""

from typing import Annotated, Literal

from typer import Option

from biteai.training.cli.options import (
    WORK,
    Backbones,
    Data,
    Epochs,
    Expert,
    Out,
    Pretrained,
    Seed,
    Short,
    Work,
    calibrate_job,
    open_job,
)


def gate(
    data: Data, out: Out, work: Work = WORK, epochs: Epochs = None, seed: Seed = 0, pretrained: Pretrained = True
) -> None:
    """Train the skin check that runs on every photo."""
    with open_job(data, out, work, seed, pretrained, epochs) as job:
        from biteai.training.stages.gate import train_gate

        calibrate_job(job, train_gate(job))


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
    with open_job(data, out, work, seed, pretrained, epochs) as job:
        from biteai.training.recipes import Recipe
        from biteai.training.stages.teacher import train_teacher

        calibrate_job(job, train_teacher(job, Recipe.named(recipe, short), expert, runs))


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
    with open_job(data, out, work, seed, pretrained, epochs) as job:
        from biteai.training.stages.student import train_students

        calibrate_job(job, train_students(job, expert))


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
    with open_job(data, out, work, seed, epochs=epochs) as job:
        from biteai.training.stages.svd import train_svd

        calibrate_job(job, train_svd(job, expert, energy))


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
    with open_job(data, out, work, seed, pretrained, epochs) as job:
        from biteai.training.recipes import Recipe
        from biteai.training.stages.ensemble import train_ensemble

        calibrate_job(job, train_ensemble(job, Recipe.named("end-to-end", short)))


def expert(
    data: Data,
    out: Out,
    work: Work = WORK,
    backbone: Backbones = None,
    soft_targets_only: Annotated[
        bool, Option("--soft-targets-only", "--lessons-only", help="Skip the large export; enough for --expert.")
    ] = False,
) -> None:
    """Build the foundation-model classifier, to serve with --models or to distil with --expert."""
    with open_job(data, out, work) as job:
        from biteai.training.stages.expert import train_expert

        calibrate_job(job, train_expert(job, backbone or [], soft_targets_only))
