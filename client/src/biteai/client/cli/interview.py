"""The person's answers: from `--answer` options, and asked a screen at a time as `next_questions` says."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from rich.table import Table
from rich.text import Text

from biteai.client.cli.batch import Outcome
from biteai.client.cli.display import Display, err
from biteai.shared.advice.answers import UNSURE, read_answers
from biteai.shared.advice.languages import ENGLISH, LANGUAGES, choose_language, translator
from biteai.shared.advice.rules import advice_on_error, advise
from biteai.shared.commands import printable
from biteai.shared.errors import BiteAIError, InvalidFieldError
from biteai.shared.schemas.advice import Advice, Answers, Question
from biteai.shared.schemas.predictions import Prediction

PATTERN = "pattern"


class Interview:
    """It runs on this machine's rules, so no failure of a server can hold up an answer or its advice."""

    def __init__(self, region: str | None, language: str | None) -> None:
        self.answers: Answers = {}
        self.region, self.language = region, language
        self.display = Display(language)
        self._ = translator(language)
        self._over = False
        if language and choose_language(language) == ENGLISH and not language.strip().lower().startswith(ENGLISH):
            err.print(f"There is no translation into {language!r}. The languages are: {', '.join(LANGUAGES)}.")

    def read_options(self, options: list[str]) -> None:
        """An error in one answer still shows, and carries, the advice that the others call for."""
        parts = [[part.strip().lower() for part in option.partition("=")] for option in options]
        pairs = [(question, value) for question, equals, value in parts if equals]
        try:
            with advice_on_error(pairs, self.region, self.language):
                if bare := [option for option in options if "=" not in option]:
                    raise InvalidFieldError(f"--answer takes ID=VALUE, such as fever=yes, not {bare[0]!r}.")
                self.display.emergency(advise(pairs, self.region, language=self.language))
        except BiteAIError as error:
            self.display.emergency(error.advice)
            raise
        self.answers = dict(read_answers(pairs)[0])

    def advice(self, prediction: Prediction | None = None, pattern: Answers | None = None) -> Advice:
        labels, seen = (prediction.shortlist, prediction.pattern) if prediction else ([], None)
        return advise(self.answers | (pattern or {}), self.region, labels, seen, self.language)

    def ask_before_photo(self) -> None:
        """The emergency signs, and all else that comes before the pattern."""
        while (advice := self._open_advice()) and PATTERN not in advice.next_questions:
            self.answers |= self._ask_screen(advice)

    def ask_without_photo(self, why: Sequence[str] = ()) -> Advice:
        if why and self._open_advice():
            err.print("", *map(printable, why), self._("The questions go on without a photo."), sep="\n")
        while advice := self._open_advice():
            self.answers |= self._ask_screen(advice)
        return self.advice()

    def ask_about_photos(self, outcomes: Sequence[tuple[Path, Outcome]]) -> None:
        """Updates each outcome's advice. Each photo has a pattern of its own, and the other answers hold for all."""
        usable = [(path, item) for path, item in outcomes if isinstance(item, Prediction) and item.shortlist]
        patterns: dict[Path, Answers] = {path: {} for path, _ in outcomes}
        for path, prediction in usable:
            while advice := self._open_advice(prediction, patterns[path]):
                if PATTERN in advice.next_questions:
                    patterns[path] |= self._confirm_pattern(path, prediction)
                else:
                    self.answers |= self._ask_screen(advice)
        if not usable:
            self.ask_without_photo(
                [f"{path}: {item.summary if isinstance(item, Prediction) else item.detail}" for path, item in outcomes]
            )
        for path, item in outcomes:
            item.advice = self.advice(item if isinstance(item, Prediction) else None, patterns[path])

    def _open_advice(self, prediction: Prediction | None = None, pattern: Answers | None = None) -> Advice | None:
        """The advice so far, while there is more to ask. An emergency is shown even while it is provisional."""
        if self._over:
            return None
        advice = self.advice(prediction, pattern)
        self.display.emergency(advice)
        self._over = advice.urgency == "emergency" and not advice.next_questions
        return advice if advice.next_questions else None

    def _ask_screen(self, advice: Advice) -> Answers:
        questions = [self.display.guidance.questions[key] for key in advice.next_questions]
        if questions[0].choices:
            return self._ask_choice(questions[0])
        return self._ask_signs(advice.next_heading or "", questions)

    def _confirm_pattern(self, path: Path, prediction: Prediction) -> Answers:
        err.print("", Text(printable(str(path)), "bold"), printable(prediction.summary), sep="\n")
        seen = prediction.pattern
        return self._ask_choice(self.display.guidance.questions[PATTERN], seen.id if seen and seen.confident else None)

    def _ask_choice(self, question: Question, suggested: str | None = None) -> Answers:
        _ = self._
        numbered = {str(number): choice for number, choice in enumerate(question.choices, 1)}
        menu = {
            key: Text.assemble(choice.text, (f". {choice.description}" if choice.description else "", "dim"))
            for key, choice in numbered.items()
        }
        answers = {key: choice.id for key, choice in numbered.items()} | {"?": UNSURE}
        prompt = _("Type one number, or ?")
        if default := next((key for key, answer in answers.items() if answer == suggested), None):
            prompt = _("Press Enter to confirm {number}, or type another number, or ?").format(number=default)
        answer = self._prompt(question.text, menu, prompt, lambda typed: answers.get(typed or default or ""))
        return {question.id: answer} if answer else {}

    def _ask_signs(self, heading: str, questions: Sequence[Question]) -> Answers:
        _ = self._
        numbered = {str(number): question for number, question in enumerate(questions, 1)}

        def understand(typed: str) -> Answers | None:
            keys = set(re.findall(r"\?|[^\s,;?]+", typed))
            if keys != {"0"} and not (keys and keys <= {*numbered, "?"}):
                return None
            otherwise = UNSURE if "?" in keys else "no"
            return {question.id: "yes" if key in keys else otherwise for key, question in numbered.items()}

        menu = {key: Text(question.text) for key, question in numbered.items()} | {"0": Text(_("None of these"))}
        return self._prompt(heading, menu, _("Type every number that applies, or 0, or ?"), understand) or {}

    def _prompt[Reply](
        self, heading: str, menu: Mapping[str, Text], prompt: str, understand: Callable[[str], Reply | None]
    ) -> Reply | None:
        """Asks until it understands. When the input ends, so does the interview, and the rest stays open."""
        table = Table.grid(padding=(0, 2))
        for key, text in {**menu, "?": Text(self._("I am not sure"))}.items():
            table.add_row(Text(key.rjust(3), "cyan"), text)
        err.print("", Text(heading, "bold"), table, sep="\n")
        try:
            while (reply := understand(err.input(Text(f"{prompt} > ")).strip())) is None:
                err.print(self._("That is not one of the choices."))
        except EOFError:
            err.print()
            self._over = True
            return None
        return reply
