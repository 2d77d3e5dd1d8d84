"""The person's answers, from `--answer` options or asked one by one."""

from collections.abc import Iterable, Iterator

from rich.prompt import Prompt
from rich.text import Text

from biteai.client.display import err
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rules import advise
from biteai.shared.errors import InvalidFieldError
from biteai.shared.schemas.advice import Answers


def read_answers(pairs: Iterable[str]) -> Iterator[tuple[str, str]]:
    """One at a time, so that the caller still has the others when one is unreadable."""
    for pair in sorted(pairs, key=lambda pair: "=" not in pair):
        question, equals, value = (part.strip().lower() for part in pair.partition("="))
        if not equals:
            raise InvalidFieldError(f"--answer takes a question and its answer, such as fever=yes, not {pair!r}.")
        yield question, value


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
