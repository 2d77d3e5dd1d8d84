"""The fields of a request, however its sender encodes them. To drop one, or a repeat, could hide an emergency."""

import json
import re
from collections.abc import Iterable

from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.languages import choose_language
from biteai.shared.advice.rules import advise
from biteai.shared.errors import InvalidFieldError
from biteai.shared.schemas.advice import Advice

Pairs = tuple[tuple[str, object], ...]
# As Dart, PHP, Rails and .NET write a map.
_ONE_ANSWER = re.compile(r"answers(?:\[([^\[\]]+)\]|\.(.+))")


def json_pairs(text: str | bytes) -> object:
    """Parsed JSON in which every object is `Pairs`, repeats included. None if the text is not JSON."""
    try:
        return json.loads(text, object_pairs_hook=tuple)
    except ValueError, RecursionError:
        return None


def merged(values: Iterable[object]) -> Pairs:
    """The pairs of all the JSON objects among `values`."""
    return tuple(pair for value in values if isinstance(value, tuple) for pair in value)


def unquoted(text: str) -> str:
    """Retrofit writes every field as JSON, so that GB arrives as "GB"."""
    return inner if text.startswith('"') and isinstance(inner := json_pairs(text), str) else text


def answer_key(name: str) -> str | None:
    """The question that a field such as `answers[fever]` answers."""
    return (match[1] or match[2]) if (match := _ONE_ANSWER.fullmatch(name)) else None


def conflict(fields: Iterable[tuple[str, object]], answers: Pairs) -> str | None:
    """The complaint about the first field or answer that has two values."""
    for prefix, pairs in (("", fields), ("answers.", answers)):
        seen: dict[str, object] = {}
        for name, value in pairs:
            if name in seen and seen[name] != value:
                return f"{prefix}{name}: it is sent twice, with different values. Send one."
            seen[name] = value
    return None


def salvaged_advice(fields: Iterable[tuple[str, object]], accept_language: str | None) -> Advice | None:
    """For a request that is refused: what its answers call for, under whatever name they were sent.

    None if it has no answers that can be read, or they are harmless, since the part that was not read may not be.
    """
    fields = tuple(fields)
    texts = {name: value for name, value in fields if isinstance(value, str)}
    values = [json_pairs(value) if isinstance(value, str) else value for _, value in fields]
    nested = merged(item for value in values for item in (value if isinstance(value, list) else [value]))
    questions = load_guidance().questions
    answers = [
        (word, value)
        for name, value in (*fields, *nested)
        for word in re.findall(r"\w+", name.lower())[-1:]
        if word in questions
    ]
    if not answers:
        return None
    language = choose_language(texts.get("language"), accept_language)
    try:
        advice = advise(answers, texts.get("region"), language=language)
    except InvalidFieldError as error:
        return error.advice
    return None if advice.urgency == "self_care" else advice
