"""The rulebook as one Markdown page, for a clinician to check."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from biteai.shared.advice.rulebook import Outcome, PhotoCondition, PhotoRule, QuestionGuide, Rule, Rulebook, Step
from biteai.shared.schemas.advice import URGENCIES

REVIEW_PAGE = Path("docs/advice-review.md")
_TITLES = {"emergency": "Emergency", "doctor_today": "Medical advice today", "watch": "Watch", "self_care": "Self-care"}
_INTRODUCTION = """\
# Advice for review

Every question, rule, step and source of BiteAI's [advice](advice.md), for a clinician to check. **No clinician has
done so yet.** This page is generated from the files that the program reads, so corrections go in
[those files](../shared/src/biteai/shared/advice/data).

Every rule whose conditions hold applies, and the most urgent one wins. No rule looks for a "no", and a photo can raise
the urgency but never lower it. People are shown a rule's links. Its basis is where the fact was read, often in a copy
or a report of an official page; "judgement" marks what no source says."""


def review_page(book: Rulebook) -> str:
    parts = [_INTRODUCTION, *_interview(book), *_paths(book), *_steps(book), *_causes(book), *_phone_numbers(book)]
    return "\n\n".join(parts).replace("{emergency_number}", "[the emergency number]") + "\n"


def _interview(book: Rulebook) -> Iterator[str]:
    yield "## Questions"
    yield (
        "The screens come in this order. A question is skipped if it could no longer raise the urgency, and the "
        'interview stops at a certain emergency. Any question can be answered "not sure", which never counts as no.'
    )
    for number, screen in enumerate(book.screens, 1):
        questions = [book.questions[key] for key in screen.questions]
        yield f"### Screen {number}: {screen.heading or questions[0].text}"
        rows = ([f"`{question.id}`", _wording(question), _notes(question)] for question in questions)
        yield _table(["Id", "Wording", "Notes"], rows)


def _wording(question: QuestionGuide) -> str:
    choices = [f"`{choice.id}`: {choice.description or choice.text}" for choice in question.choices]
    return "<br>".join(choices) or question.text


def _notes(question: QuestionGuide) -> str:
    stand_in = "the photo's pattern" if question.id == "pattern" else question.if_open and f"`{question.if_open}`"
    notes = [
        question.ask_if and f"Asked only with {_either(question.ask_if)}.",
        question.ask == "always" and "Always asked, short of an emergency.",
        question.ask == "alongside" and "Asked whenever this screen is shown.",
        question.implies and f"A yes is also a yes to `{question.implies}`.",
        stand_in and f"Open or not sure, it counts as {stand_in}.",
    ]
    return " ".join(note for note in notes if isinstance(note, str))


def _paths(book: Rulebook) -> Iterator[str]:
    rules: list[Rule | PhotoRule] = [*book.rules, *book.photo_rules]
    for urgency in reversed(URGENCIES):
        yield f"## {_TITLES[urgency]}"
        yield f"> {book.next_step[urgency]}"
        for rule in (rule for rule in rules if rule.urgency == urgency):
            yield f"### {rule.situation}"
            condition = _conditions(book, rule) if isinstance(rule, Rule) else [f"- **If** {_photo(rule.photo)}"]
            yield "\n".join([*condition, *_outcome(book, rule)])
    yield (
        "Only if no rule above applies, and every question on a screen has been answered, apart from those whose "
        '"asked only with" does not hold. If one is open or not sure, the urgency is watch.'
    )


def _conditions(book: Rulebook, rule: Rule) -> Iterator[str]:
    for index, fact in enumerate(rule.all):
        yield f"- **{'And' if index else 'If'}** {_fact(book, fact)}"
    if rule.any:
        yield f"- **{'And' if rule.all else 'If'} any of**"
        yield from (f"  - {_fact(book, fact)}" for fact in rule.any)


def _fact(book: Rulebook, fact: str) -> str:
    key, _, answer = fact.partition("=")
    if key == "region":
        return f"the country is {answer}"
    return f"{key}: {book.clue_texts[fact]}" if answer else f"yes to: {book.questions[key].text}"


def _photo(photo: PhotoCondition) -> str:
    if photo.classes:
        places = {None: "on the shortlist", 1: "first on the shortlist"}
        found = f"{_either(photo.classes)} is {places.get(photo.within_first, f'in the first {photo.within_first}')}"
    elif photo.least_probability is None:
        found = f"the photo's most likely pattern is {_either(photo.patterns)}"
    else:
        found = f"the photo's probability of {_either(photo.patterns)} is {100 * photo.least_probability:g}% or more"
    read = {None: "", True: ", and the photo's pattern was read", False: ", and no pattern was read"}
    return found + read[photo.pattern_read]


def _outcome(book: Rulebook, rule: Outcome) -> Iterator[str]:
    yield f"- **Says** {rule.reason}"
    if rule.next_step:
        yield f"- **Next step** {rule.next_step}"
    yield from (f"- **Step** `{key}`: {book.steps[key].text}" for key in rule.steps)
    if rule.sources or rule.basis:
        yield f"- {_evidence(book, rule.sources, rule.basis)}"


def _steps(book: Rulebook) -> Iterator[str]:
    def rows(keys: Iterable[str]) -> Iterator[list[str]]:
        for key in keys:
            step = book.steps[key]
            yield [f"`{key}`", step.text, f"{_shown(step)} {_evidence(book, step.sources, step.basis)}".strip()]

    yield "## Steps"
    yield f"All advice says: {book.disclaimer} {_evidence(book, book.sources, book.basis)}"
    lists = {"Whatever rule applies": book.general_steps, "First aid": book.first_aid}
    lists["Emergency signs, listed with all advice"] = book.emergency_signs
    for title, keys in lists.items():
        yield f"### {title}"
        yield _table(["Id", "Wording", "Notes"], rows(keys))
    yield "### Limits on the rules' steps"
    own = dict.fromkeys(key for rule in (*book.rules, *book.photo_rules) for key in rule.steps)
    yield _table(["Id", "Notes"], ([f"`{key}`", notes] for key in own if (notes := _shown(book.steps[key]))))


def _shown(step: Step) -> str:
    replaced = ", ".join(f"`{key}`" for key in step.replaces)
    notes = {"Only with": _either(step.when), "Not with": _either(step.unless), "Replaces": replaced}
    return " ".join(f"{lead} {names}." for lead, names in notes.items() if names)


def _causes(book: Rulebook) -> Iterator[str]:
    yield "## Possible causes"
    yield "Shown for each class on the photo's shortlist. Their first aid is left out in an emergency."
    rows = []
    for label, guide in book.classes.items():
        local = [f"In {country}: {text}" for country, texts in guide.local_first_aid.items() for text in texts]
        clues = [f"Fits: {book.clue_texts[fact]}." for fact in guide.fits]
        clues += [f"Does not fit: {book.clue_texts[fact]}." for fact in guide.does_not_fit]
        rows.append(
            [
                f"{guide.name} (`{label}`)",
                guide.looks_like or "",
                " ".join(guide.first_aid + local),
                " ".join(guide.watch_for),
                "<br>".join(clues),
                _evidence(book, guide.sources, guide.basis),
            ]
        )
    yield _table(["Cause", "Looks like", "First aid", "Watch for", "Clues", "Sources"], rows)


def _phone_numbers(book: Rulebook) -> Iterator[str]:
    yield "## Phone numbers"
    yield "None has been rung. A country with no basis is from Android's list, or has Europe's common 112."
    rows = []
    for code, region in sorted(book.regions.items()):
        numbers = [(line.kind, f"{line.number} ({line.note})" if line.note else line.number) for line in region.lines]
        columns = ["; ".join(text for kind, text in numbers if kind == wanted) for wanted in book.help_line_names]
        rows.append([code, *columns, "; ".join(region.basis)])
    yield _table(["Country", *book.help_line_names.values(), "Basis"], rows)


def _evidence(book: Rulebook, sources: list[str], basis: list[str]) -> str:
    links = [f"[{book.official_sources[key].name}]({book.official_sources[key].url})" for key in sources]
    read_at = [re.sub(r"https?://(?:www\.)?([^/\s]+)\S*", r"[\1](\g<0>)", item) for item in basis]
    parts = {"Links": links, "Basis": read_at}
    return " ".join(f"**{lead}** {'; '.join(items)}." for lead, items in parts.items() if items)


def _either(names: list[str]) -> str:
    return " or ".join(f"`{name}`" for name in names)


def _table(header: list[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
