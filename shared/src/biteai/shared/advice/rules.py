"""What to do next: the rules of `advice.toml` applied to a person's answers and the photo's shortlist."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import get_args

from biteai.shared.advice.guidance import RegionGuide, Rule, load_guidance
from biteai.shared.errors import BiteAIError, InvalidFieldError
from biteai.shared.schemas.advice import Advice, Answers, Candidate, Clue, Pattern, Question, Urgency

URGENCIES: tuple[Urgency, ...] = get_args(Urgency)
_YES_OR_NO = {"yes": True, "y": True, "true": True, "1": True, "no": False, "n": False, "false": False, "0": False}
_UNKNOWN = ("", "unknown", "unsure")

# Pairs can answer a question twice, as a command line or a JSON text can.
GivenAnswers = Mapping[str, object] | Iterable[tuple[str, object]]


def advise(
    answers: GivenAnswers | None = None,
    region: str | None = None,
    labels: Sequence[str] = (),
    photo_pattern: Pattern | None = None,
) -> Advice:
    """Advice for these answers and this shortlist (most likely first). Needs no photo, model or server."""
    known, complaints = _read_answers(answers or {})
    advice = _apply_rules(
        known, _find_region(region), list(dict.fromkeys(labels)), [photo_pattern.id] if photo_pattern else []
    )
    if complaints:
        error = InvalidFieldError(f"answers: {' '.join(complaints[:5])}")
        # One misspelt or conflicting answer must not hide an emergency in another.
        error.advice = advice if advice.urgency != "self_care" else None
        raise error
    return advice


@contextmanager
def advice_on_error(answers: GivenAnswers | None, region: str | None) -> Iterator[None]:
    """Whatever goes wrong with the photo or the server, the error still says what the answers call for."""
    try:
        yield
    except BiteAIError as error:
        if error.advice is None:
            error.advice = advise(answers, region)
        raise


def country_code(region: str | None) -> str | None:
    """The country of an ISO 3166 code such as `au`, `AUS` or `AU-NSW`."""
    match = re.fullmatch(r"([A-Z]{2,3})(-[A-Z0-9]{1,3})?", (region or "").strip().upper())
    return {"UK": "GB"}.get(match[1], match[1]) if match else None


def _find_region(region: str | None) -> RegionGuide:
    code = country_code(region)
    return next((guide for guide in load_guidance().regions if code in guide.codes), RegionGuide())


def _read_answers(answers: GivenAnswers) -> tuple[Answers, list[str]]:
    questions = load_guidance().questions
    known: Answers = {}
    complaints: list[str] = []
    for key, value in answers.items() if isinstance(answers, Mapping) else answers:
        word = "" if value is None else str(value).strip().lower()
        if key not in questions:
            close = difflib.get_close_matches(key[:60].lower(), questions, n=1) if len(complaints) < 5 else []
            hint = f"Did you mean {close[0]!r}?" if close else f"The questions are: {', '.join(questions)}."
            complaints.append(f"There is no question {key[:60]!r}. {hint}")
        elif word not in _UNKNOWN:
            allowed = _allowed_answers(questions[key])
            if word in allowed:
                if known.setdefault(key, allowed[word]) != allowed[word]:
                    complaints.append(f"{key!r} has two different answers. Give one.")
                    known[key] = known[key] or allowed[word]
            else:
                choices = ", ".join(choice.id for choice in questions[key].choices) or "yes or no"
                complaints.append(f"{word[:60]!r} does not answer {key!r}. Use {choices}.")
    return known, complaints


def _allowed_answers(question: Question) -> Mapping[str, bool | str]:
    return _YES_OR_NO if question.type == "boolean" else {choice.id: choice.id for choice in question.choices}


def _causes(rule: Rule, yes: set[str], labels: list[str], patterns: list[str]) -> list[str]:
    """The answers and findings that make the rule apply; none if it does not."""
    if not yes.issuperset(rule.all_yes):
        return []
    causes = list(rule.all_yes)
    for wanted, present, prefix in (
        (rule.any_yes, yes, ""),
        (rule.photo_may_show, labels, "photo:"),
        (rule.photo_most_like, labels[:1], "photo:"),
        (rule.photo_pattern, patterns, "photo:"),
    ):
        found = [prefix + name for name in wanted if name in present]
        if wanted and not found:
            return []
        causes += found
    return causes


def _apply_rules(answers: Answers, region: RegionGuide, labels: list[str], patterns: list[str]) -> Advice:
    guidance = load_guidance()
    yes = {key for key, value in answers.items() if value is True}
    applied = [(rule, causes) for rule in guidance.rules if (causes := _causes(rule, yes, labels, patterns))]
    applied.sort(key=lambda item: URGENCIES.index(item[0].urgency), reverse=True)

    urgency: Urgency
    if applied:
        urgency = applied[0][0].urgency
        reasons = [rule.reason for rule, _ in applied if rule.urgency == urgency]
    elif answers.keys() >= guidance.danger_questions.keys():
        urgency, reasons = "self_care", [guidance.all_clear_reason]
    else:
        urgency, reasons = "watch", [guidance.unanswered_reason]

    def localize(text: str) -> str:
        text = text.replace("{emergency_number}", region.emergency_number or guidance.anywhere.emergency_number)
        return text.replace("{tick_removal}", region.tick_removal or guidance.anywhere.tick_removal)

    cited = (guidance, region, *(rule for rule, _ in applied), *map(guidance.guide, labels))
    return Advice(
        urgency=urgency,
        reasons=reasons,
        set_by=list(dict.fromkeys(cause for rule, causes in applied if rule.urgency == urgency for cause in causes)),
        next_step=localize(guidance.next_step[urgency]),
        steps=[localize(step) for rule, _ in applied for step in rule.steps],
        first_aid=[localize(step) for step in guidance.first_aid],
        emergency_signs=guidance.emergency_signs,
        emergency_number=region.emergency_number,
        candidates=[_candidate(label, answers, region) for label in labels],
        sources=[guidance.official_sources[key] for key in dict.fromkeys(k for part in cited for k in part.sources)],
        disclaimer=guidance.disclaimer,
    )


def _candidate(label: str, answers: Answers, region: RegionGuide) -> Candidate:
    guidance = load_guidance()
    guide = guidance.guide(label)
    clues = []
    for key, question in guidance.setting_questions.items():
        value = answers.get(key)
        answer = ("yes" if value else "no") if isinstance(value, bool) else value
        for fits, table in ((True, guide.fits), (False, guide.does_not_fit)):
            if answer is not None and answer in table.get(key, ()):
                clues.append(Clue(question=key, text=question.answers[answer], fits=fits))
    return Candidate(
        label=label,
        name=guide.name,
        looks_like=guide.looks_like,
        first_aid=guide.first_aid + region.extra_first_aid.get(label, []),
        watch_for=guide.watch_for,
        clues=clues,
    )
