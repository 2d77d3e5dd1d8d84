"""The person's answers, from `--answer` options or asked one by one."""

from rich.prompt import Prompt
from rich.text import Text

from biteai.client.cli.display import err
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rules import advice_on_error, advise
from biteai.shared.errors import InvalidFieldError
from biteai.shared.schemas.advice import Answers


def read_answers(options: list[str], region: str | None) -> Answers:
    """An error in one answer still carries the advice that the others call for."""
    parts = [[part.strip().lower() for part in option.partition("=")] for option in options]
    pairs = [(question, value) for question, equals, value in parts if equals]
    with advice_on_error(pairs, region):
        if bare := [option for option in options if "=" not in option]:
            raise InvalidFieldError(f"--answer takes a question and its answer, such as fever=yes, not {bare[0]!r}.")
        advise(pairs, region)
    # "unsure" beside an answer is no conflict, and must not replace it.
    return dict(sorted(pairs, key=lambda pair: pair[1] not in ("", "unknown", "unsure")))


def ask_questions(given: Answers) -> Answers:
    """Stops at the first sign of an emergency: nobody should have to finish a form first."""
    answers = dict(given)
    err.print("Press Enter to skip a question.")
    for question in load_guidance().questions.values():
        if advise(answers).urgency == "emergency":
            break
        if question.id in answers:
            continue
        hint = "/".join(choice.id for choice in question.choices) or "y/n"
        while question.id not in answers:
            try:
                answer = Prompt.ask(Text(f"{question.text} [{hint}]"), console=err)
                advise({question.id: answer})
                answers[question.id] = answer
            except InvalidFieldError as error:
                err.print(error.detail)
            except EOFError:
                return answers
    return answers
