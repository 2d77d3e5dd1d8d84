"""Progress goes to stderr: bars on a terminal, plain lines anywhere."""

from collections.abc import Iterable

from rich import progress
from rich.console import Console

_console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def track[Item](items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    return progress.track(
        items, description, total=total, console=_console, transient=True, disable=not _console.is_terminal
    )


def say(message: str) -> None:
    _console.print(message)
