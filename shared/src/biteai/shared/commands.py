"""What the three commands have in common."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from biteai.shared.errors import BiteAIError


def new_command(summary: str) -> typer.Typer:
    # Tracebacks stay plain: the pretty ones can print tokens and answers held in local variables.
    return typer.Typer(help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except BiteAIError as error:
        print(f"Error: {printable(error.detail)}", file=sys.stderr)
        raise typer.Exit(1) from error


@contextmanager
def quick_imports() -> Iterator[None]:
    """For the heavy imports of a command that classifies, in a process of its own."""
    # NumPy would start a thread a core, which spin for a tenth of a second and are then never used.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nothing that is imported is garbage, so the collector need not look at it: now, later or at exit.
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise SystemExit(
            f'Error: this needs {error.name}. In the project folder, run: pip install ".[{extra}]"'
        ) from error


def printable(text: str) -> str:
    """A file name must not be able to drive the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run a cell that starts with one of these as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
