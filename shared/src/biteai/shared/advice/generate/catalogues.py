"""Brings the gettext catalogues into step with the sentences that are in use."""

from io import BytesIO
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from biteai.shared.advice.guidance import DATA, read_rulebook
from biteai.shared.advice.languages import catalogue_path

_HEADER = """\
# Model-translated. No translator or clinician has checked it.
msgid ""
msgstr ""
"Language: {language}\\n"
"Content-Type: text/plain; charset=UTF-8\\n"

"""


def sentences_in_use(root: Path) -> dict[str, list[str]]:
    """By domain: those of the data files, and those that the client's source marks with `_()` or `N_()`."""
    advice: list[str] = []

    def record(text: str) -> str:
        advice.append(text)
        return text

    read_rulebook(DATA, translate=record)
    command = [str(message) for _, _, message, *_ in extract_from_dir(root / "client/src")]
    return {"advice": list(dict.fromkeys(advice)), "command": sorted(set(command))}


def read_catalogue(language: str, domain: str) -> Catalog:
    with catalogue_path(language, domain).open("rb") as file:
        return read_po(file, abort_invalid=True)


def updated_catalogue(language: str, domain: str, sentences: list[str]) -> str:
    """A changed sentence loses its translation, which could otherwise go on giving the old advice."""
    old, new = read_catalogue(language, domain), Catalog()
    for sentence in sentences:
        known = old.get(sentence)
        new.add(sentence, known.string if known and not known.fuzzy else "").flags.clear()
    body = BytesIO()
    write_po(body, new, width=0, omit_header=True)
    return _HEADER.format(language=language) + body.getvalue().decode()
