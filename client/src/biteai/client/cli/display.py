"""How the command shows results to a person."""

from collections import Counter
from pathlib import Path

from rich.console import Console, Group
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from biteai.client.cli.batch import Outcome
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.commands import printable
from biteai.shared.errors import BiteAIError
from biteai.shared.schemas.advice import Advice
from biteai.shared.schemas.predictions import Prediction

_URGENCY = {
    "emergency": ("Emergency", "bold red"),
    "doctor_today": ("See a doctor today", "dark_orange"),
    "watch": ("Keep watch", "yellow"),
    "self_care": ("Care at home", "green"),
}
_BAR_WIDTH = 24

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def show_brief(path: Path, outcome: Outcome) -> None:
    if isinstance(outcome, BiteAIError):
        err.print(Text(printable(f"{path}: {outcome.detail}"), "red"), soft_wrap=True)
        return
    out.print(Text(printable(str(path)), "bold"), soft_wrap=True)
    out.print(printable(outcome.summary))
    if pattern := outcome.pattern:
        doubt = "" if pattern.confident else " (not sure)"
        out.print(printable(f"What the photo shows: {pattern.name}{doubt}"))
    if outcome.probabilities:
        out.print(_bars(outcome))
    if outcome.status == "not_skin":
        out.print("If it is skin, add --no-gate.")
    title, style = _URGENCY[outcome.advice.urgency]
    out.print(Text(f"{title}: {' '.join(outcome.advice.reasons)}", style))
    _show_storage(outcome)
    out.print()


def show_advice(advice: Advice) -> None:
    out.print(next_step_panel(advice))
    for candidate in advice.candidates:
        clues = [f"{'Fits' if clue.fits else 'Does not fit'}: {clue.text}" for clue in candidate.clues]
        about = [candidate.looks_like] if candidate.looks_like else []
        _show_list(candidate.name, [*about, *clues, *candidate.first_aid, *candidate.watch_for])
    _show_list("First aid", advice.first_aid)
    _show_list(f"Call {advice.emergency_number or 'emergency services'} for any of these", advice.emergency_signs)
    _show_list("Sources", [f"{source.name} {source.url}" for source in advice.sources])
    out.print(Text(f"{advice.disclaimer} {load_guidance().skin_tone_note}", "dim"))


def show_emergency(advice: Advice | None) -> None:
    """On stderr, so that it is seen wherever the results go."""
    if advice and advice.urgency == "emergency":
        err.print(next_step_panel(advice))


def tally_rows(outcome: Outcome) -> list[tuple[str, str]]:
    """The headings and names that a photo is counted under in the summary."""
    if isinstance(outcome, BiteAIError):
        return [("Not classified", "Errors")]
    urgency = ("What to do", _URGENCY[outcome.advice.urgency][0])
    if not outcome.shortlist:
        return [urgency, ("Not classified", "Not skin" if outcome.status == "not_skin" else "Poor quality")]
    cause = ("Cause", load_guidance().guide(outcome.label).name if outcome.label else "Not sure")
    if outcome.pattern is None:
        return [urgency, cause]
    return [urgency, ("What the photo shows", outcome.pattern.name if outcome.pattern.confident else "Not sure"), cause]


def show_tally(photos: int, tally: Counter[tuple[str, str]], console: Console) -> None:
    table = Table.grid(padding=(0, 2))
    for heading in dict.fromkeys(heading for heading, _ in tally):
        counts = (f"{name}: {count}" for (under, name), count in tally.most_common() if under == heading)
        table.add_row(f"  {heading}", printable(", ".join(counts)))
    console.print("", Text(f"Summary of {photos} photos", "bold"), table, sep="\n")


def next_step_panel(advice: Advice) -> Panel:
    title, style = _URGENCY[advice.urgency]
    lines = [Text(advice.next_step, "bold"), *map(Text, advice.steps), *(Text(why, "dim") for why in advice.reasons)]
    return Panel(Group(*lines), title=title, title_align="left", border_style=style)


def _bars(prediction: Prediction) -> Table:
    table = Table.grid(padding=(0, 1))
    block = "#" if out.options.ascii_only else "█"
    for label, probability in list(prediction.probabilities.items())[:5]:
        bar = Text((block * round(probability * _BAR_WIDTH)).ljust(_BAR_WIDTH), "cyan")
        name = printable(load_guidance().guide(label).name)
        table.add_row(f"  {name}", bar, f"{probability:4.0%}", style="" if label in prediction.shortlist else "dim")
    return table


def _show_storage(prediction: Prediction) -> None:
    if prediction.stored:
        out.print(f"The server kept this photo. To erase it: biteai withdraw {prediction.id}", soft_wrap=True)
    elif prediction.not_stored_reason not in ("no_consent", "not_sent", None):
        out.print(f"The photo was not kept ({prediction.not_stored_reason}).")


def _show_list(heading: str, items: list[str]) -> None:
    table = Table.grid(padding=(0, 1))
    for item in items:
        table.add_row(" -", printable(item))
    out.print(Text(printable(heading), "bold"), table, "", sep="\n")
