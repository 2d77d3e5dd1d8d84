"""A donor's secret gives the delete token, and the token gives the prediction's id, before anything is uploaded.

Since the id follows from the token, a service can verify a withdrawal for an upload that it has not yet seen.
"""

import hashlib
import secrets


def new_withdrawal_secret() -> str:
    return secrets.token_hex(32)


def delete_token_of(secret: str) -> str:
    return sha256_hex(f"delete {secret}")[:48]


def prediction_id_of(delete_token: str) -> str:
    return sha256_hex(f"id {delete_token}")[:32]


def sha256_hex(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
