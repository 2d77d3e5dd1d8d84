"""`biteai classify`, from the questions to the last result."""

from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import typer
from rich.progress import Progress

from biteai.client.base import validated
from biteai.client.cli import display
from biteai.client.cli.batch import Outcome, classify_all, find_photos
from biteai.client.cli.interview import ask_questions, read_answers
from biteai.client.cli.report import Format, Report
from biteai.client.client import Client
from biteai.shared.advice.rules import advice_on_error, advise
from biteai.shared.errors import BiteAIError, UnreadableFileError
from biteai.shared.inference.bundle import SHIPPED_BUNDLE, choose_model
from biteai.shared.schemas.advice import Answers
from biteai.shared.schemas.predictions import PredictionOptions


@dataclass(frozen=True)
class Request:
    paths: list[Path]
    server: str | None
    api_key: str | None
    models: Path | None
    as_json: bool
    as_csv: bool
    answers: list[str]
    ask: bool
    region: str | None
    fields: Mapping[str, object]


def run(request: Request) -> bool:
    """Whether every photo got a prediction. An emergency is shown before any photo is read or any server called."""
    output: Format = "json" if request.as_json else "csv" if request.as_csv else "text"
    try:
        answers = read_answers(request.answers, request.region)
    except BiteAIError as error:
        display.show_emergency(error.advice)
        Report(output).fail_all(find_photos(request.paths)[0] or request.paths, error)
        raise
    if request.ask:
        answers = ask_questions(answers)
    display.show_emergency(advise(answers, request.region))
    _check_usage(request)

    photos, others = find_photos(request.paths)
    if others:
        display.err.print(f"Passed over {others} file(s) that are not photos.")
    report = Report(output)
    try:
        with advice_on_error(answers, request.region), closing(_classify(request, photos, answers)) as outcomes:
            for photo, outcome in outcomes:
                report.add(photo, outcome)
    except BiteAIError as error:
        report.fail_all(photos or request.paths, error)
        raise
    report.finish()
    return not report.failed


def _check_usage(request: Request) -> None:
    if request.as_json and request.as_csv:
        raise typer.BadParameter("choose --json or --csv, not both.")
    if request.fields["contribute"] and request.server is None:
        raise typer.BadParameter("--contribute needs --server.")
    if request.models and request.server:
        raise typer.BadParameter("choose --models or --server, not both: a server uses its own models.")


def _classify(request: Request, photos: list[Path], answers: Answers) -> Generator[tuple[Path, Outcome], None, None]:
    """Raises, before the first outcome, what would fail every photo alike."""
    options = validated(PredictionOptions, {**request.fields, "answers": answers, "region": request.region})
    if not photos:
        raise UnreadableFileError("There are no photos there.")
    models, fields = request.models or SHIPPED_BUNDLE, options.model_dump(exclude_defaults=True)
    # The emergency is on the screen already.
    with Client(request.server, api_key=request.api_key, models=models, on_emergency=lambda _: None) as client:
        choose_model(client.settings().models, options.model)
        quiet = len(photos) == 1 or not display.err.is_terminal
        bar = Progress(console=display.err, transient=True, disable=quiet, redirect_stdout=display.out.is_terminal)
        with bar, closing(classify_all(photos, lambda photo: client.classify(photo, **fields))) as outcomes:
            yield from bar.track(outcomes, len(photos), description="Classifying")
