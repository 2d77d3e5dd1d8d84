"""How the command shows results to a person, in their language."""

from collections import Counter
from pathlib import Path

from rich.console import Console, Group
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from biteai.client.cli.batch import Outcome
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.languages import translator
from biteai.shared.commands import printable
from biteai.shared.errors import BiteAIError
from biteai.shared.schemas.advice import Advice
from biteai.shared.schemas.predictions import Prediction

_COLOURS = {"emergency": "bold red", "doctor_today": "dark_orange", "watch": "yellow", "self_care": "green"}
_BAR_WIDTH = 24

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


class Display:
    def __init__(self, language: str | None) -> None:
        self.guidance = load_guidance(language)
        self._ = _ = translator(language)
        self._titles = {
            "emergency": _("Emergency"),
            "doctor_today": _("See a doctor today"),
            "watch": _("Keep watch"),
            "self_care": _("Care at home"),
        }
        self._emergency_shown: Advice | None = None

    def emergency(self, advice: Advice | None) -> None:
        """On stderr, so that it is seen wherever the results go."""
        if advice and advice.urgency == "emergency" and advice != self._emergency_shown:
            err.print(self._next_step(advice))
            self._emergency_shown = advice

    def error(self, path: Path, error: BiteAIError) -> None:
        err.print(Text(printable(f"{path}: {error.detail}"), "red"), soft_wrap=True)

    def prediction(self, path: Path, prediction: Prediction, storage: str | None) -> None:
        _, advice = self._, prediction.advice
        out.print(Text(printable(str(path)), "bold"), soft_wrap=True)
        out.print(printable(prediction.summary))
        if pattern := prediction.pattern:
            line = _("Pattern: {name}") if pattern.confident else _("Pattern: {name} (not sure)")
            out.print(printable(line.format(name=pattern.name)))
        if prediction.probabilities:
            out.print(self._bars(prediction))
        if prediction.status == "not_skin":
            out.print(_("If it is skin, add --no-gate."))
        reasons = printable(" ".join(advice.reasons))
        out.print(Text(f"{self._titles[advice.urgency]}: {reasons}", _COLOURS[advice.urgency]))
        if storage:
            out.print(printable(storage), soft_wrap=True)
        out.print()

    def advice(self, advice: Advice, *, of_photo: bool = True) -> None:
        _ = self._
        if not (advice == self._emergency_shown and out.is_terminal and err.is_terminal):
            out.print(self._next_step(advice))
        lines = [
            " ".join(filter(None, [f"{it.name}: {it.number}", it.note and f"({it.note})"])) for it in advice.help_lines
        ]
        show_list(_("Who to call"), lines)
        for candidate in advice.candidates:
            fit = {True: _("Fits: {clue}"), False: _("Does not fit: {clue}")}
            clues = [fit[clue.fits].format(clue=clue.text) for clue in candidate.clues]
            about = [candidate.looks_like] if candidate.looks_like else []
            show_list(candidate.name, [*about, *clues, *candidate.first_aid, *candidate.watch_for])
        show_list(_("First aid"), advice.first_aid)
        number = advice.emergency_number or self.guidance.any_emergency_number
        show_list(_("Call {number} for any of these").format(number=number), advice.emergency_signs)
        show_list(_("Sources"), [f"{source.name} {source.url}" for source in advice.sources])
        notes = [advice.disclaimer, self.guidance.skin_tone_note] if of_photo else [advice.disclaimer]
        out.print(Text(printable(" ".join(notes)), "dim"))
        if not advice.help_lines:
            out.print(Text(_("For local phone numbers, give a country code, such as --region MX."), "dim"))
        if advice.next_questions:
            out.print(Text(_("More answers could change this advice. Add --ask to be asked."), "bold"))

    def tally_rows(self, outcome: Outcome) -> list[tuple[str, str]]:
        """The headings and names that a photo is counted under in the summary."""
        _ = self._
        if isinstance(outcome, BiteAIError):
            return [(_("Not classified"), _("Errors"))]
        rows = [(_("What to do"), self._titles[outcome.advice.urgency])]
        if not outcome.shortlist:
            return [*rows, (_("Not classified"), _("Not skin") if outcome.status == "not_skin" else _("Poor quality"))]
        if pattern := outcome.pattern:
            rows.append((_("Pattern"), pattern.name if pattern.confident else _("Not sure")))
        return [*rows, (_("Cause"), self.guidance.guide(outcome.label).name if outcome.label else _("Not sure"))]

    def tally(self, photos: int, tally: Counter[tuple[str, str]], console: Console) -> None:
        table = Table.grid(padding=(0, 2))
        for heading in dict.fromkeys(heading for heading, _ in tally):
            counts = (f"{name}: {count}" for (under, name), count in tally.most_common() if under == heading)
            table.add_row(f"  {heading}", printable("; ".join(counts)))
        console.print("", Text(self._("Summary of {count} photos").format(count=photos), "bold"), table, sep="\n")

    def _next_step(self, advice: Advice) -> Panel:
        styled = [(advice.next_step, "bold"), *((step, "") for step in advice.steps)]
        styled += [(reason, "dim") for reason in advice.reasons]
        lines = Group(*(Text(printable(text), style) for text, style in styled))
        title, colour = self._titles[advice.urgency], _COLOURS[advice.urgency]
        return Panel(lines, title=title, title_align="left", border_style=colour)

    def _bars(self, prediction: Prediction) -> Table:
        table = Table.grid(padding=(0, 1))
        block = "#" if out.options.ascii_only else "█"
        for label, probability in list(prediction.probabilities.items())[:5]:
            bar = Text((block * round(probability * _BAR_WIDTH)).ljust(_BAR_WIDTH), "cyan")
            name = printable(self.guidance.guide(label).name)
            table.add_row(f"  {name}", bar, f"{probability:4.0%}", style="" if label in prediction.shortlist else "dim")
        return table


def show_list(heading: str, items: list[str]) -> None:
    if items:
        table = Table.grid(padding=(0, 1))
        table.add_column()
        table.add_column(overflow="fold")
        for item in items:
            table.add_row(" -", printable(item))
        out.print(Text(printable(heading), "bold"), table, "", sep="\n")
