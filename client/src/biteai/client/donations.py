"""A donation's record, and what each reply proves about it. Nothing here does I/O."""

import hashlib
import json
from typing import Literal, Self

import httpx
from pydantic import BaseModel, Field

from biteai.client.protocol import checked
from biteai.shared.errors import NotFoundError, UnavailableError
from biteai.shared.schemas.settings import KeepUploads
from biteai.shared.withdrawal import delete_token_of, new_withdrawal_secret, prediction_id_of, sha256_hex

_STRICTEST_FIRST: tuple[KeepUploads, ...] = ("none", "consented", "all")


class ErasureUnconfirmedError(UnavailableError):
    """The server answered, but the photo is not certainly gone. Its token is kept."""

    code = "erasure_unconfirmed"


class Donation(BaseModel):
    """The means to withdraw a photo that a server has, or may have."""

    id: str = Field(pattern=r"^[\w-]+$")
    server: str
    delete_token: str = Field(repr=False)
    withdrawal_secret: str | None = Field(None, repr=False)
    store_id: str | None = None
    state: Literal["unconfirmed", "stored", "erasing"] | None = None

    @classmethod
    def with_new_secret(cls, server: str, store_id: str | None) -> Self:
        secret = new_withdrawal_secret()
        token = delete_token_of(secret)
        return cls(
            id=prediction_id_of(token),
            server=server,
            delete_token=token,
            withdrawal_secret=secret,
            store_id=store_id,
            state="unconfirmed",
        )

    @classmethod
    def of_request(cls, server: str, idempotency_key: str, install_id: str, model: str | None, jpeg: bytes) -> Self:
        """A server that takes no secret derives the id and the token from these, so they too are known ahead."""
        seed = json.dumps([idempotency_key, install_id, model, hashlib.sha256(jpeg).hexdigest()])
        prediction_id, token = sha256_hex(f"id {seed}")[:32], sha256_hex(f"delete {seed}")[:48]
        return cls(id=prediction_id, server=server, delete_token=token, state="unconfirmed")


def stricter(first: KeepUploads, second: KeepUploads) -> KeepUploads:
    return min(first, second, key=_STRICTEST_FIRST.index)


def keeps(policy: KeepUploads, contribute: bool) -> bool:
    return policy == "all" or (policy == "consented" and contribute)


def after_withdrawal(donation: Donation, response: httpx.Response) -> tuple[Donation, str] | None:
    """None if the photo is certainly gone; otherwise the record to keep, and what is known."""
    if response.status_code not in (202, 204):
        try:
            checked(response)
            return donation, f"{donation.server} did not answer as a BiteAI service does. Try again later."
        except NotFoundError:
            pass
    store_id = response.headers.get("X-Store-Id")
    if store_id and donation.store_id and store_id != donation.store_id:
        return donation, f"{donation.server} now has another store than the one that was sent the photo."
    if response.status_code == 202:
        erasing = donation.model_copy(update={"state": "erasing", "store_id": donation.store_id or store_id})
        return erasing, "The server is still erasing the photo, and will finish by itself. Ask again later to be sure."
    if response.status_code == 204 or (store_id and store_id == donation.store_id):
        return None
    known = "took the withdrawal earlier and no longer lists the photo" if donation.state == "erasing" else None
    return donation, (
        f"The server {known or 'does not know the photo, which may have expired or been erased'}, "
        "but nothing shows that this is the store that it was sent to."
    )
