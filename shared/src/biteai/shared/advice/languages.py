"""Which language to answer in, and the gettext catalogues that translate into it."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

ENGLISH = "en"
LANGUAGES = (ENGLISH, "es", "pt")
LOCALES = Path(__file__).with_name("locales")
_RANGE = re.compile(r"\s*([a-z]+)(?:[-_.@][\w.@-]*)?\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?)\s*)?")


def choose_language(*wishes: str | None) -> str:
    """The first wish that can be met, or English. Each is a tag such as `pt-BR`, or an `Accept-Language` header."""
    return next((found for wish in wishes if wish and (found := _best_match(wish[:200]))), ENGLISH)


@lru_cache(maxsize=256)
def _best_match(wish: str) -> str | None:
    ranges = [(match[1], float(match[2] or 1)) for match in map(_RANGE.fullmatch, wish.lower().split(",")) if match]
    known = [(language, weight) for language, weight in ranges if language in LANGUAGES and weight > 0]
    return max(known, key=lambda item: item[1])[0] if known else None


def catalogue_path(language: str, domain: str) -> Path:
    return LOCALES / language / "LC_MESSAGES" / f"{domain}.po"


def translator(language: str | None, domain: str = "command") -> Callable[[str], str]:
    """A gettext function. The domain `advice` holds the data files' sentences, and `command` the client's own."""
    messages = _messages(choose_language(language), domain)
    return lambda text: messages.get(text, text)


@cache
def _messages(language: str, domain: str) -> dict[str, str]:
    """Read from the `.po` file itself, so that there is no compiled copy to build or to go stale."""
    if language == ENGLISH:
        return {}
    from babel.messages.pofile import read_po  # slow to load, and English does without it

    with catalogue_path(language, domain).open("rb") as file:
        catalogue = read_po(file, abort_invalid=True)
    return {str(item.id): str(item.string) for item in catalogue if item.id and item.string and not item.fuzzy}
