"""What to do next: the rules in `data/` applied to a person's answers and to what their photo shows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from biteai.shared.advice.answers import GivenAnswers, read_answers
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.rulebook import Rulebook
from biteai.shared.advice.triage import (
    Applied,
    Case,
    Facts,
    apply_rules,
    find_in_photo,
    gather_facts,
    next_screen,
    unknown_questions,
)
from biteai.shared.errors import BiteAIError, InvalidFieldError
from biteai.shared.schemas.advice import Advice, Pattern, Urgency

_REGION = re.compile(r"([A-Z]{2,3})(-[A-Z0-9]{1,3})?")


class _Decision(NamedTuple):
    """The part of the advice that is the same for any shortlist with the same findings."""

    fields: dict[str, Any]
    sources: list[str]
    facts: Facts


def advise(
    answers: GivenAnswers | None = None,
    region: str | None = None,
    labels: Sequence[str] = (),
    photo_pattern: Pattern | None = None,
    language: str | None = None,
) -> Advice:
    """Advice for these answers and this shortlist (most likely first). Needs no photo, model or server."""
    book = load_guidance(language)
    read, complaints = read_answers(answers or {})
    shortlist = list(dict.fromkeys(labels))
    code = country_code(region) or "unknown"
    case = Case(
        read,
        book.country_aliases.get(code, code),
        photo_pattern.id if photo_pattern and photo_pattern.id in book.patterns else None,
        tuple(find_in_photo(rule.photo, shortlist, photo_pattern) for rule in book.photo_rules),
    )
    fields, sources, facts = _decide(case, book.language)
    cited = dict.fromkeys(sources + [key for label in shortlist for key in book.guide(label).sources])
    # Validating copies the cached fields, so a caller may change what it is given.
    advice = Advice(
        **fields,
        candidates=[_candidate(book, label, case.country, facts) for label in shortlist],
        sources=[vars(book.official_sources[key]) for key in cited],
    )
    if complaints:
        error = InvalidFieldError(f"answers: {' '.join(complaints)}")
        # One misspelt or conflicting answer must not hide an emergency in another.
        error.advice = advice if advice.urgency != "self_care" else None
        raise error
    return advice


@contextmanager
def advice_on_error(answers: GivenAnswers | None, region: str | None, language: str | None = None) -> Iterator[None]:
    """Whatever goes wrong with the photo or the server, the error still says what the answers call for."""
    try:
        yield
    except BiteAIError as error:
        if error.advice is None:
            error.advice = advise(answers, region, language=language)
        raise


def country_code(region: str | None) -> str | None:
    """The country of an ISO 3166 code such as `au`, `AUS` or `AU-NSW`."""
    match = _REGION.fullmatch((region or "").strip().upper())
    return {"UK": "GB"}.get(match[1], match[1]) if match else None


@lru_cache(maxsize=1024)
def _decide(case: Case, language: str) -> _Decision:
    book = load_guidance(language)
    facts = gather_facts(book, case, assume_open=True)
    applied = apply_rules(book, case, facts)
    urgency, reasons = _urgency(book, case, facts, applied)
    facts[f"urgency={urgency}"] = None
    deciding = [(rule, causes) for rule, causes in applied if rule.urgency == urgency]
    lines = book.regions[case.country].lines if case.country in book.regions else []
    number = lines[0].number if lines else None

    def fill(text: str) -> str:
        return text.replace("{emergency_number}", number or book.any_emergency_number)

    steps = _steps_to_show(
        book,
        facts,
        steps=[key for rule, _ in applied for key in rule.steps] + book.general_steps,
        first_aid=book.first_aid,
        emergency_signs=book.emergency_signs,
    )
    heading, questions = next_screen(book, case)
    fields = {
        "urgency": urgency,
        "reasons": reasons,
        "set_by": list(dict.fromkeys(cause for _, causes in deciding for cause in causes)),
        "next_step": fill(next((rule.next_step for rule, _ in deciding if rule.next_step), book.next_step[urgency])),
        **{name: [fill(book.steps[key].text) for key in keys] for name, keys in steps.items()},
        "emergency_number": number,
        "help_lines": [line.model_dump() | {"name": book.help_line_names[line.kind]} for line in lines],
        "next_questions": questions,
        "next_heading": heading,
        "language": language,
        "disclaimer": book.disclaimer,
    }
    cited = (*(rule for rule, _ in applied), *(book.steps[key] for keys in steps.values() for key in keys), book)
    return _Decision(fields, [key for part in cited for key in part.sources], facts)


def _urgency(book: Rulebook, case: Case, facts: Facts, applied: Applied) -> tuple[Urgency, list[str]]:
    if applied:
        urgency = applied[0][0].urgency
        return urgency, list(dict.fromkeys(rule.reason for rule, _ in applied if rule.urgency == urgency))
    if unknown := unknown_questions(book, case, facts):
        danger = any(question.group == "danger" for question in unknown)
        return "watch", [book.unanswered_reason if danger else book.undescribed_reason]
    return "self_care", [book.all_clear_reason]


def _steps_to_show(book: Rulebook, facts: Facts, **lists: list[str]) -> dict[str, list[str]]:
    """Each list without the steps that do not suit these facts, or that a step in any of the lists replaces."""
    held = set(facts)

    def suits(key: str) -> bool:
        step = book.steps[key]
        return (not step.when or not held.isdisjoint(step.when)) and held.isdisjoint(step.unless)

    suited = {name: list(filter(suits, dict.fromkeys(keys))) for name, keys in lists.items()}
    replaced = {other for keys in suited.values() for key in keys for other in book.steps[key].replaces}
    return {name: [key for key in keys if key not in replaced] for name, keys in suited.items()}


def _candidate(book: Rulebook, label: str, country: str, facts: Facts) -> dict[str, Any]:
    guide = book.guide(label)
    return {
        "label": label,
        "name": guide.name,
        "looks_like": guide.looks_like,
        "first_aid": [] if "urgency=emergency" in facts else guide.first_aid + guide.local_first_aid.get(country, []),
        "watch_for": guide.watch_for,
        "clues": [
            {"question": facts[fact], "text": book.clue_texts[fact], "fits": fact in guide.fits}
            for fact in guide.fits + guide.does_not_fit
            if fact in facts
        ],
    }
