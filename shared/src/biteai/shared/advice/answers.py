"""Reads a person's answers, as forgivingly as is safe."""

import difflib
from collections.abc import Iterable, Mapping

from biteai.shared.advice.guidance import load_guidance

UNSURE = "unsure"
_YES_OR_NO = dict.fromkeys(["yes", "y", "true", "1"], "yes") | dict.fromkeys(["no", "n", "false", "0"], "no")
_MOST_COMPLAINTS = 5

# Pairs can answer a question twice, as a command line or a JSON text can.
GivenAnswers = Mapping[str, object] | Iterable[tuple[str, object]]
# Each question with `yes`, `no`, `unsure` or a choice.
ReadAnswers = frozenset[tuple[str, str]]


def read_answers(answers: GivenAnswers) -> tuple[ReadAnswers, list[str]]:
    """The readable answers, and complaints about the rest. Both sides of a conflict are kept, so the worse counts."""
    questions = load_guidance().questions
    first: dict[str, str] = {}
    read, unsure = set(), set()
    complaints: list[str] = []
    for key, value in answers.items() if isinstance(answers, Mapping) else answers:
        word = "" if value is None else str(value).strip().lower()
        question = questions.get(key)
        if question is None:
            if len(complaints) < _MOST_COMPLAINTS:
                close = difflib.get_close_matches(key[:60].lower(), questions, n=1)
                hint = f"Did you mean {close[0]!r}?" if close else f"The questions are: {', '.join(questions)}."
                complaints.append(f"There is no question {key[:60]!r}. {hint}")
        elif word in (UNSURE, "unknown"):
            unsure.add(key)
        elif (answer := word if question.choices else _YES_OR_NO.get(word, word)) in question.answers:
            read.add((key, answer))
            if first.setdefault(key, answer) != answer:
                complaints.append(f"{key!r} has two different answers. Give one.")
        elif word:
            complaints.append(f"{word[:60]!r} does not answer {key!r}. Use {', '.join(question.answers)} or unsure.")
    return frozenset(read | {(key, UNSURE) for key in unsure - first.keys()}), complaints[:_MOST_COMPLAINTS]
