"""From answers to facts, from facts to the rules that apply, and from those to what is still worth asking.

`client/web/src/triage` does the same in the browser, and a test holds the two together.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from biteai.shared.advice.answers import UNSURE, ReadAnswers
from biteai.shared.advice.rulebook import Outcome, PhotoCondition, QuestionGuide, Rulebook
from biteai.shared.schemas.advice import URGENCIES, Pattern

# Each fact that holds, with the name that `set_by` gives it; none for one that is assumed.
Facts = dict[str, str | None]
Applied = list[tuple[Outcome, Sequence[str]]]
_ROUNDING = 1e-9


class Case(NamedTuple):
    """All that the urgency depends on."""

    answers: ReadAnswers
    country: str
    photo_pattern: str | None
    # For each photo rule, what in the photo makes it apply.
    findings: tuple[tuple[str, ...], ...]


def find_in_photo(photo: PhotoCondition, labels: list[str], pattern: Pattern | None) -> tuple[str, ...]:
    if photo.pattern_read not in (None, pattern is not None):
        return ()
    if photo.classes:
        return tuple(label for label in labels[: photo.within_first] if label in photo.classes)
    if pattern is None:
        return ()
    if photo.least_probability is None:
        return (pattern.id,) if pattern.id in photo.patterns else ()
    shares = [pattern.probabilities.get(name, 0) for name in photo.patterns]
    return (photo.patterns[shares.index(max(shares))],) if sum(shares) + _ROUNDING >= photo.least_probability else ()


def gather_facts(book: Rulebook, case: Case, *, assume_open: bool) -> Facts:
    """An unsure answer takes its stand-in for good. An open one does so only with `assume_open`."""
    facts: Facts = {f"region={case.country}": None}

    def add(key: str, answer: str, cause: str | None) -> None:
        facts[f"{key}={answer}"] = cause
        if answer == "yes":
            facts[key] = cause
            if (implied := book.questions[key].implies) and implied not in facts:
                add(implied, "yes", implied)

    sure = {key for key, answer in case.answers if answer != UNSURE}
    for key, answer in case.answers:
        if key in sure:
            add(key, answer, key)
    for key, question in book.questions.items():
        if key in sure:
            continue
        stand_in = case.photo_pattern if key == "pattern" else question.if_open
        unsure = (key, UNSURE) in case.answers
        if stand_in and (unsure or assume_open) and is_relevant(question, facts):
            add(key, stand_in, f"photo:{stand_in}" if key == "pattern" else None)
        elif unsure:
            add(key, UNSURE, None)
    return facts


def is_relevant(question: QuestionGuide, facts: Facts) -> bool:
    return not question.ask_if or not facts.keys().isdisjoint(question.ask_if)


def apply_rules(book: Rulebook, case: Case, facts: Facts) -> Applied:
    """The rules that apply, most urgent first, each with its causes."""
    held = set(facts)
    applied: Applied = [
        (rule, [cause for fact in rule.all + rule.any if (cause := facts.get(fact))])
        for rule in book.rules
        if held.issuperset(rule.all) and (not rule.any or not held.isdisjoint(rule.any))
    ]
    for floor, found in zip(book.photo_rules, case.findings, strict=True):
        if found:
            applied.append((floor, [f"photo:{name}" for name in found]))
    return sorted(applied, key=lambda item: -URGENCIES.index(item[0].urgency))


def unknown_questions(book: Rulebook, case: Case, facts: Facts) -> list[QuestionGuide]:
    """Those that stand in the way of `self_care`."""
    sure = {key for key, answer in case.answers if answer != UNSURE}
    questions = (book.questions[key] for key in book.interview if key not in sure)
    return [question for question in questions if is_relevant(question, facts)]


def next_screen(book: Rulebook, case: Case) -> tuple[str | None, list[str]]:
    """The heading and questions of the first screen that could raise the urgency above what is already certain."""
    facts = gather_facts(book, case, assume_open=False)
    applied = apply_rules(book, case, facts)
    certain = applied[0][0].urgency if applied else "self_care"
    if certain == "emergency":
        return None, []
    answered = {key for key, _ in case.answers}
    still_open = {key: book.questions[key] for key in book.interview if key not in answered and key not in facts}

    def to_reach_one(options: Iterable[str]) -> set[str] | None:
        """What to ask now so that one of these facts may come to hold; None if none can."""
        ways = [way for fact in options if (way := to_reach(fact)) is not None]
        return None if not ways else set.union(*ways) if all(ways) else set()

    def to_reach(fact: str) -> set[str] | None:
        if fact in facts:
            return set()
        question = still_open.get(fact.partition("=")[0])
        if question is None:
            return None
        return {question.id} if is_relevant(question, facts) else to_reach_one(question.ask_if)

    askable = {key: question.ask for key, question in still_open.items() if is_relevant(question, facts)}
    wanted = {key for key, ask in askable.items() if ask == "always"}
    for rule in book.rules:
        if URGENCIES.index(rule.urgency) > URGENCIES.index(certain):
            needs = [*map(to_reach, rule.all), to_reach_one(rule.any) if rule.any else set()]
            if None not in needs:
                wanted.update(*filter(None, needs))
    for screen in book.screens:
        if not wanted.isdisjoint(screen.questions):
            return screen.heading, [key for key in screen.questions if key in wanted or askable.get(key) == "alongside"]
    return None, []
