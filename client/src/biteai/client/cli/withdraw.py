"""`biteai withdraw`: lists donations, or erases them."""

import sys

from biteai.client.client import Client
from biteai.client.local_state import LocalState
from biteai.client.protocol import UnreachableError
from biteai.shared.commands import printable
from biteai.shared.errors import BiteAIError

_NOTES = {"unconfirmed": " (may have been kept)", "erasing": " (withdrawn; erasure not yet confirmed)"}


def run(ids: list[str], everything: bool, forget: bool) -> bool:
    """Whether it went well for every one. A damaged record or a dead server does not stop the others."""
    state, succeeded = LocalState(), True
    outages: dict[str, UnreachableError] = {}

    def withdraw(prediction_id: str) -> None:
        server = state.donation(prediction_id).server
        if server in outages:
            raise outages[server]
        try:
            client.withdraw(prediction_id)
        except UnreachableError as error:
            outages[server] = error
            raise

    with Client() as client:
        for prediction_id in state.donation_ids() if everything or not ids else ids:
            try:
                if forget:
                    client.forget(prediction_id)
                    print(f"Forgot {prediction_id}. Nothing was erased.")
                elif ids or everything:
                    withdraw(prediction_id)
                    print(f"Erased {prediction_id}")
                else:
                    donation = state.donation(prediction_id)
                    print(f"{donation.id} {donation.server}{_NOTES.get(donation.state or '', '')}")
            except BiteAIError as error:
                print(printable(f"Not confirmed: {prediction_id}: {error.detail}"), file=sys.stderr)
                succeeded = False
    return succeeded
