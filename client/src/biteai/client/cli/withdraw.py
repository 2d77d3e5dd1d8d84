"""`biteai withdraw`: lists donations, or erases them."""

import sys

from biteai.client.client import Client
from biteai.shared.commands import printable
from biteai.shared.errors import BiteAIError


def run(ids: list[str], everything: bool) -> bool:
    """Whether every one of them is erased."""
    succeeded = True
    with Client() as client:
        if everything:
            ids = [donation.id for donation in client.contributions()]
        elif not ids:
            for donation in client.contributions():
                print(donation.id, donation.server)
        for prediction_id in ids:
            try:
                client.withdraw(prediction_id)
                print(f"Erased {prediction_id}")
            except BiteAIError as error:
                print(printable(f"Not erased: {prediction_id}: {error.detail}"), file=sys.stderr)
                succeeded = False
    return succeeded
