"""One photo on its way to a server. If the server may keep it, the means to withdraw it is saved first."""

import uuid

from biteai.client.donations import Donation, keeps, stricter
from biteai.client.local_state import LocalState
from biteai.client.protocol import Attempt, Requests, last_response, parse, was_turned_away
from biteai.shared.advice.guidance import load_guidance
from biteai.shared.advice.languages import choose_language
from biteai.shared.advice.rules import advise
from biteai.shared.errors import BiteAIError, InvalidFieldError, SetupError
from biteai.shared.inference.verdict import Verdict, summarize
from biteai.shared.schemas.advice import Advice, Pattern
from biteai.shared.schemas.predictions import Prediction, PredictionOptions
from biteai.shared.schemas.settings import Settings


def takes_secrets(settings: Settings) -> bool:
    """Older servers do not have the field, and refuse `withdrawal_secret`, `store_id` and `told_keep`."""
    return "store_id" in settings.model_fields_set


def store_is_unknown(settings: Settings) -> bool:
    return takes_secrets(settings) and settings.store_id is None


def _within_reach(options: PredictionOptions, settings: Settings) -> dict[str, object]:
    """An older server would refuse the whole request for a question that it does not know, or for `language`."""
    known = {question.id for question in settings.questions}
    return {
        "answers": {key: answer for key, answer in options.answers.items() if key in known},
        "language": options.language if "language" in settings.model_fields_set else None,
    }


class Upload:
    def __init__(
        self, jpeg: bytes, options: PredictionOptions, settings: Settings, requests: Requests, state: LocalState
    ) -> None:
        self.settings = settings
        self._options, self._server, self._state = options, requests.url, state
        key = str(uuid.uuid4())
        self._donation, fields = self._with_secret() if takes_secrets(settings) else self._without_secret(key, jpeg)
        self._sent = options.model_copy(update=fields | _within_reach(options, settings))
        self.request = requests.prediction(jpeg, self._sent, state.install_id, key)
        try:
            if self._donation:
                state.save_donation(self._donation)
        except SetupError as error:
            raise SetupError(f"{error.detail} The photo was not sent.") from error

    def receive(self, attempts: list[Attempt]) -> Prediction:
        """The donation's record is dropped only when no attempt can have left a photo behind."""
        try:
            prediction = parse(Prediction, last_response(attempts))
        except BiteAIError as error:
            if self._left_something_out:
                error.advice = self._advise([], None)
            if self._donation and all(map(was_turned_away, attempts)):
                self._state.remove_donation(self._donation.id)
            elif self._donation:
                error.detail += f" The server may have kept the photo. To erase it: biteai withdraw {self._donation.id}"
                error.args = (error.detail,)
            raise
        self._record(prediction, only_attempt=all(map(was_turned_away, attempts[:-1])))
        if store_is_unknown(self.settings) and keeps(self.settings.upload.keep, self._options.contribute):
            prediction.not_stored_reason = "database_unavailable"
        if self._left_something_out:
            self._reword(prediction)
        return prediction

    @property
    def _left_something_out(self) -> bool:
        wanted, sent = self._options, self._sent
        return sent.answers != wanted.answers or choose_language(sent.language) != choose_language(wanted.language)

    def _reword(self, prediction: Prediction) -> None:
        """The server read the photo, and this machine's rules and words do the rest."""
        guidance = load_guidance(self._options.language)
        prediction.advice = self._advise(prediction.shortlist, prediction.pattern)
        prediction.caveat = guidance.skin_tone_note
        if prediction.shortlist:
            verdict = Verdict(prediction.label, prediction.shortlist, prediction.probabilities, prediction.pattern)
            prediction.summary = summarize(verdict, guidance.language)
        else:
            refusal = next((key for key, text in self.settings.texts.items() if text == prediction.summary), "")
            prediction.summary = guidance.refusals.get(refusal, prediction.summary)

    def _advise(self, labels: list[str], pattern: Pattern | None) -> Advice:
        return advise(self._options.answers, self._options.region, labels, pattern, self._options.language)

    def _with_secret(self) -> tuple[Donation | None, dict[str, object]]:
        """The request lets the server keep only what can then be withdrawn, from a store that is known."""
        settings, options = self.settings, self._options
        policy = stricter(options.told_keep or "all", settings.upload.keep) if settings.store_id else "none"
        if not keeps(policy, options.contribute):
            return None, {"told_keep": policy}
        donation = Donation.with_new_secret(self._server, settings.store_id)
        return donation, {"told_keep": policy, **donation.model_dump(include={"withdrawal_secret", "store_id"})}

    def _without_secret(self, key: str, jpeg: bytes) -> tuple[Donation | None, dict[str, object]]:
        """Such a server goes by its own policy of the moment, whatever the person was told."""
        policy, options = self.settings.upload.keep, self._options
        if keeps(policy, options.contribute) and not keeps(options.told_keep or "all", options.contribute):
            raise InvalidFieldError("told_keep: this server would keep the photo all the same, so it was not sent.")
        if not (options.contribute or policy == "all"):
            return None, {"told_keep": None}
        return Donation.of_request(self._server, key, self._state.install_id, options.model, jpeg), {"told_keep": None}

    def _record(self, prediction: Prediction, only_attempt: bool) -> None:
        donation = self._donation
        if not prediction.stored:
            # A store that is said to be unavailable may only have been slow.
            if donation and only_attempt and prediction.not_stored_reason in ("no_consent", "disabled"):
                self._state.remove_donation(donation.id)
        elif donation and donation.id == prediction.id:
            self._state.update_donation(donation.model_copy(update={"state": "stored"}))
        elif token := prediction.delete_token:
            # An older server that began to keep every photo after its settings were read.
            self._state.save_donation(Donation(id=prediction.id, server=self._server, delete_token=token))
