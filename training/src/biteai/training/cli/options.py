"""The options that several commands share, and the job that they describe."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from biteai.shared.commands import needs_extra, one_line_errors

if TYPE_CHECKING:
    from biteai.training.job import Job

SOURCES_HELP = "Zips or folders that hold a folder for each class, or a CSV of photos."
DATA_HELP = "A CSV of path,label,group,split,source and perhaps pattern. Repeat it for more."
Sources = Annotated[list[Path], Argument(help=SOURCES_HELP)]
Data = Annotated[list[Path], Option(help=DATA_HELP)]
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


@contextmanager
def open_job(
    data: list[Path], out: Path, work: Path, seed: int = 0, pretrained: bool = True, epochs: int | None = None
) -> Iterator[Job]:
    with needs_extra("train"), one_line_errors():
        from biteai.training.data.dataset import Dataset
        from biteai.training.job import Job

        yield Job(Dataset.read(data), out, work, seed, pretrained, epochs)


def calibrate_job(job: Job, names: list[str]) -> None:
    from biteai.training.calibration.calibrate import calibrate_models

    calibrate_models(job.out, names, job.dataset)
