"""Loads the files in `data/`, in a language, and checks what they refer to."""

import tomllib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from biteai.shared.advice.languages import ENGLISH, choose_language, translator
from biteai.shared.advice.rulebook import Rulebook
from biteai.shared.errors import SetupError, describe
from biteai.shared.schemas.advice import URGENCIES

DATA = Path(__file__).with_name("data")


def load_guidance(language: str | None = None) -> Rulebook:
    return _load(choose_language(language) if language else ENGLISH)


@cache
def _load(language: str) -> Rulebook:
    return read_rulebook(DATA, language, translator(language, "advice"))


def read_rulebook(folder: Path, language: str = ENGLISH, translate: Callable[[str], str] = str) -> Rulebook:
    """`translate` is given every sentence that a person can be shown."""
    data: dict[str, Any] = {"language": language}
    for path in sorted(folder.glob("*.toml")):
        try:
            data |= tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except tomllib.TOMLDecodeError as error:
            raise SetupError(f"{path} is not valid TOML: {error}.") from error
    try:
        book = Rulebook.model_validate(data, context=translate)
        _check_names(book)
        _check_interview(book)
    except ValueError as error:
        mistake = describe(error) if isinstance(error, ValidationError) else error
        raise SetupError(f"The advice in {folder} has a mistake: {mistake}.") from error
    if language == ENGLISH:
        return book
    return book.model_copy(update={"disclaimer": f"{book.disclaimer} {book.translation_note}"})


def _check_names(book: Rulebook) -> None:
    raising = {f"region={code}" for code in (*book.regions, "unknown")}
    answers: set[str] = set()
    for key, question in book.questions.items():
        raising |= {f"{key}={choice.id}" for choice in question.choices} or {key}
        answers |= {f"{key}={answer}" for answer in (*question.answers, "unsure")}
    facts = raising | answers | {f"urgency={urgency}" for urgency in URGENCIES}

    _require(URGENCIES, book.next_step, "next_step lacks")
    _require(["not_skin", "tiny", "blank", "blurred", "no_colour"], book.refusals, "refusals lacks")
    _require(["ambulance", "nurse", "poison"], book.help_line_names, "help_line_names lacks")
    _require(book.general_steps + book.first_aid + book.emergency_signs, book.steps, "unknown step")
    for part in (book, *book.rules, *book.photo_rules, *book.steps.values(), *book.classes.values()):
        _require(part.sources, book.official_sources, "unknown source")
    for outcome in (*book.rules, *book.photo_rules):
        _require(outcome.steps, book.steps, f"{outcome.situation}: unknown step")
    for rule in book.rules:
        _require(rule.all + rule.any, raising, f"{rule.situation}: unknown fact")
    for floor in book.photo_rules:
        _require(floor.photo.classes, book.classes, f"{floor.situation}: unknown class")
        _require(floor.photo.patterns, book.patterns, f"{floor.situation}: unknown pattern")
    for key, step in book.steps.items():
        _require(step.when + step.unless, facts, f"{key}: unknown fact")
        _require(step.replaces, book.steps, f"{key}: unknown step")
    for key, question in book.questions.items():
        _require(question.ask_if, facts, f"{key}: unknown fact")
        _require(filter(None, [question.implies]), book.questions, f"{key}: unknown question")
        _require(filter(None, [question.if_open]), question.answers, f"{key}: unknown answer")
    for label, guide in book.classes.items():
        _require(guide.fits + guide.does_not_fit, book.clue_texts, f"{label}: unknown answer")
        _require(guide.local_first_aid, book.regions, f"{label}: unknown country")


def _check_interview(book: Rulebook) -> None:
    """A sign that is never asked, or that no rule acts on, would be a missed emergency."""
    used = {fact.partition("=")[0] for rule in book.rules for fact in rule.all + rule.any} - {"region"}
    danger = [key for key, question in book.questions.items() if question.group == "danger"]
    _require(book.interview, book.questions, "a screen has the unknown question")
    _require(used, book.interview, "no screen asks")
    _require(danger, used, "no rule acts on")
    alone = {rule.all[0] for rule in book.rules if len(rule.all) == 1 and not rule.any}
    alone.update(fact for rule in book.rules if not rule.all for fact in rule.any)
    _require((book.questions[key].implies or key for key in danger), alone, "no rule acts on a lone yes to")
    for screen in book.screens:
        is_choice = any(book.questions[key].choices for key in screen.questions)
        if is_choice and len(screen.questions) > 1:
            raise ValueError(f"a choice needs a screen of its own: {', '.join(screen.questions)}")


def _require(names: Iterable[str], known: Iterable[str], complaint: str) -> None:
    if missing := sorted(set(names) - set(known)):
        raise ValueError(f"{complaint} {', '.join(missing)}")
