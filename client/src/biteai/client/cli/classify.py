"""`biteai classify`, from the questions to the last result."""

import logging
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import typer
from rich.progress import Progress

from biteai.client.base import validated
from biteai.client.cli.batch import Outcome, classify_here, classify_remotely, find_photos
from biteai.client.cli.display import err, out
from biteai.client.cli.interview import Interview
from biteai.client.cli.report import Format, Report
from biteai.client.client import Client
from biteai.shared.advice.languages import translator
from biteai.shared.advice.rules import advice_on_error
from biteai.shared.errors import BiteAIError, UnreadableFileError
from biteai.shared.inference.bundle import SHIPPED_BUNDLE, Bundle, choose_model
from biteai.shared.inference.pipeline import Pipeline
from biteai.shared.schemas.advice import Answers
from biteai.shared.schemas.predictions import PredictionOptions

# The command says for itself, in the person's language, what the client would log.
logging.getLogger("biteai").addHandler(logging.NullHandler())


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
    language: str | None
    fields: Mapping[str, object]


def run(request: Request) -> bool:
    """Whether every photo got a prediction. An emergency is shown before any photo is read or any server called."""
    output: Format = "json" if request.as_json else "csv" if request.as_csv else "text"
    interview = Interview(request.region, request.language)
    new_report = partial(Report, output, interview.display, bool(request.fields["contribute"]))
    try:
        interview.read_options(request.answers)
    except BiteAIError as error:
        new_report().fail_all(find_photos(request.paths)[0] or request.paths, error)
        raise
    _check_usage(request)
    if request.ask:
        interview.ask_before_photo()

    photos, others = find_photos(request.paths)
    if others:
        _ = translator(request.language)
        err.print(_("Files passed over, since they are not photos: {count}").format(count=others))
    report = new_report()
    try:
        with (
            advice_on_error(interview.answers, request.region, request.language),
            closing(_classify(request, photos, interview.answers)) as coming,
        ):
            outcomes: Iterable[tuple[Path, Outcome]] = coming
            if request.ask:
                # Each photo is sent once. Later answers change its advice on this machine.
                outcomes = list(coming)
                interview.ask_about_photos(outcomes)
            for photo, outcome in outcomes:
                report.add(photo, outcome)
    except BiteAIError as error:
        if request.ask:
            error.advice = interview.ask_without_photo([error.detail])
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


def _classify(request: Request, photos: list[Path], answers: Answers) -> Generator[tuple[Path, Outcome]]:
    """Raises, before the first outcome, what would fail every photo alike."""
    _ = translator(request.language)
    person = {"answers": answers, "region": request.region, "language": request.language}
    options = validated(PredictionOptions, {**request.fields, **person})
    if not photos:
        raise UnreadableFileError("There are no photos there.")
    models, fields = request.models or SHIPPED_BUNDLE, options.model_dump(exclude_defaults=True)
    # The emergency is on the screen already.
    with Client(request.server, api_key=request.api_key, models=models, on_emergency=lambda _: None) as client:
        settings = client.settings()
        choose_model(settings.models, options.model)
        fields["told_keep"] = settings.upload.keep
        if settings.upload.keep == "all":
            err.print(_("This server keeps every photo that is sent to it."))
        quiet = len(photos) == 1 or not err.is_terminal
        bar = Progress(console=err, transient=True, disable=quiet, redirect_stdout=out.is_terminal)
        if request.server is None:
            outcomes = classify_here(photos, Pipeline(Bundle.open(models)), options)
        else:
            outcomes = classify_remotely(photos, partial(client.classify, **fields))
        with bar, closing(outcomes):
            yield from bar.track(outcomes, len(photos), description=_("Classifying"))
