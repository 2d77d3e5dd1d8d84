"""`biteai classify`, from the questions to the last result."""

from collections.abc import Mapping
from pathlib import Path

from rich.progress import Progress

from biteai.client import display
from biteai.client.batch import classify_all, find_photos
from biteai.client.clients import Client
from biteai.client.interview import ask_questions, read_answers
from biteai.client.operations import validated
from biteai.shared.advice.rules import URGENCIES, advice_on_error, advise
from biteai.shared.errors import BiteAIError, InvalidFieldError, UnreadableFileError
from biteai.shared.inference.bundle import choose_model
from biteai.shared.schemas.advice import Advice, Answers
from biteai.shared.schemas.predictions import PredictionOptions


def run(
    paths: list[Path],
    server: str | None,
    api_key: str | None,
    pairs: list[str],
    ask: bool,
    fields: Mapping[str, object],
    style: str,
) -> bool:
    """Whether every photo got a prediction."""
    answers, advice = _take_answers(pairs, ask, str(fields["region"] or ""))
    options = validated(PredictionOptions, {**fields, "answers": answers})
    photos, others = find_photos(paths)
    if others:
        display.err.print(f"Passed over {others} file(s) that are not photos.")
    if not photos:
        raise UnreadableFileError("There are no photos there.")

    show = {"json": display.show_json, "csv": display.show_csv, "text": display.show_brief}[style]
    if style == "csv":
        display.show_csv_header()
    succeeded = True
    # The emergency is on the screen already.
    with Client(server, api_key=api_key, on_emergency=lambda _: None) as client:
        try:
            choose_model(client.settings().models, options.model)
        except BiteAIError as error:
            # Every photo would fail alike. A program still gets its line for each.
            error.advice = advice
            for photo in photos if style != "text" else ():
                show(photo, error)
            if style == "text":
                display.show_advice(advice)
            raise
        outcomes = classify_all(photos, lambda photo: client.classify(photo, **options.model_dump()))
        quiet = len(photos) == 1 or not display.err.is_terminal
        with Progress(
            console=display.err, transient=True, disable=quiet, redirect_stdout=display.out.is_terminal
        ) as bar:
            for photo, outcome in bar.track(outcomes, len(photos), description="Classifying"):
                show(photo, outcome)
                succeeded &= not isinstance(outcome, BiteAIError)
                if outcome.advice and URGENCIES.index(outcome.advice.urgency) >= URGENCIES.index(advice.urgency):
                    advice = outcome.advice
    if style == "text":
        display.show_advice(advice if len(photos) == 1 else advice.model_copy(update={"candidates": []}))
    return succeeded


def _take_answers(pairs: list[str], ask: bool, region: str) -> tuple[Answers, Advice]:
    """An emergency is shown here, before any photo is read or any server called."""
    answers: Answers = {}
    try:
        with advice_on_error(answers, region):
            for question, value in read_answers(pairs):
                if answers.setdefault(question, value) != value:
                    raise InvalidFieldError(f"{question} has two different answers. Give one.")
        if ask:
            answers = ask_questions(answers)
        advice = advise(answers, region)
    except InvalidFieldError as error:
        _show_emergency(error.advice)
        raise
    _show_emergency(advice)
    return answers, advice


def _show_emergency(advice: Advice | None) -> None:
    if advice and advice.urgency == "emergency":
        display.err.print(display.next_step_panel(advice))
