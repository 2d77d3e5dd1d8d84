"""`biteai advice`: what to do next, with no photo."""

import json

from biteai.client.cli.display import show_list
from biteai.client.cli.interview import Interview
from biteai.client.cli.records import error_fields
from biteai.shared.advice.languages import translator
from biteai.shared.errors import BiteAIError


def run(options: list[str], ask: bool, region: str | None, language: str | None, as_json: bool) -> None:
    interview = Interview(region, language)
    try:
        interview.read_options(options)
    except BiteAIError as error:
        if as_json:
            print(json.dumps(error_fields(error)))
        elif error.advice:
            interview.display.advice(error.advice, of_photo=False)
        raise
    advice = interview.ask_without_photo() if ask else interview.advice()
    if as_json:
        print(json.dumps(advice.model_dump()))
        return
    interview.display.advice(advice, of_photo=False)
    _ = translator(language)
    questions = (interview.display.guidance.questions[key] for key in advice.next_questions)
    show_list(
        _("Or answer these with --answer"),
        [f"{question.id}={'|'.join(question.answers)}  {question.text}" for question in questions],
    )
