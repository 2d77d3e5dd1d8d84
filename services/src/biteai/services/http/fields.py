"""A form or a JSON object can give one name twice. To take the last value could hide an emergency."""

import json
from collections.abc import Iterable

Pairs = tuple[tuple[str, object], ...]


def json_pairs(text: str | bytes) -> object:
    """Parsed JSON in which every object is `Pairs`, repeats included. None if the text is not JSON."""
    try:
        return json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        return None


def merged(values: Iterable[object]) -> Pairs:
    """The pairs of all the JSON objects among `values`."""
    return tuple(pair for value in values if isinstance(value, tuple) for pair in value)


def conflict(fields: Iterable[tuple[str, object]], answers: Pairs) -> str | None:
    """The complaint about the first field or answer that has two values."""
    for prefix, pairs in (("", fields), ("answers.", answers)):
        seen: dict[str, object] = {}
        for name, value in pairs:
            if name in seen and seen[name] != value:
                return f"{prefix}{name}: it is sent twice, with different values. Send one."
            seen[name] = value
    return None
