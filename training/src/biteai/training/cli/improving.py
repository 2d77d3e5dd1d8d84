"""The commands that turn donations into a new bundle, and judge it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from biteai.shared.commands import needs_extra, one_line_errors
from biteai.training.cli.options import WORK, Data, Seed

if TYPE_CHECKING:
    from biteai.shared.inference.bundle import Bundle
    from biteai.training.data.dataset import Photo

_BUNDLE_HELP = "A bundle's folder, or the word shipped."


def finetune(
    export: Annotated[Path, Argument(help="The folder that `biteai-server export` wrote.")],
    out: Annotated[Path, Option(help="A new folder for the new bundle.")],
    models: Annotated[Path | None, Option(help="The bundle to start from.", show_default="the shipped one")] = None,
    seed: Seed = 0,
) -> None:
    """Improve a bundle with reviewed donations, then compare the two. Exits with 1 if the new one is worse."""
    with needs_extra("train"), one_line_errors():
        from biteai.training.finetuning import finetune as finetuning

        base = _open(models)
        held_out, notes = finetuning.finetune(export, base, out, seed)
        _judge(base, _open(out), held_out, out / "comparison.html", notes)


def compare(
    old: Annotated[Path, Argument(help=_BUNDLE_HELP)],
    new: Annotated[Path, Argument(help=_BUNDLE_HELP)],
    data: Data,
    report: Annotated[Path, Option(help="The HTML file to write.")] = WORK / "comparison.html",
) -> None:
    """Score two bundles side by side. Exits with 1 if the new one is worse, or misses more danger."""
    with needs_extra("train"), one_line_errors():
        from biteai.training.data.dataset import is_final, read_rows

        listed = [photo for file in data for photo in read_rows(file)]
        final = [photo for photo in listed if is_final(photo.split)]
        notes = (
            []
            if final
            else ["The list has no test split, so all of it was used. A model that trained on it is flattered."]
        )
        _judge(_open(old), _open(new), final or listed, report, notes)


def _open(folder: Path | None) -> Bundle:
    from biteai.shared.inference.bundle import Bundle

    return (
        Bundle.open() if folder is None or (str(folder) == "shipped" and not folder.exists()) else Bundle.open(folder)
    )


def _judge(old: Bundle, new: Bundle, photos: Sequence[Photo], report: Path, notes: Sequence[str]) -> None:
    from biteai.training.comparison import compare as comparing
    from biteai.training.comparison.report import report_comparison

    comparison = comparing.compare(old, new, photos)
    report_comparison(comparison, report, notes)
    raise Exit(1 if comparison.faults else 0)
