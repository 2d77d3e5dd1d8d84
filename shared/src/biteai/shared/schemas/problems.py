"""The body of every error."""

from pydantic import BaseModel

from biteai.shared.schemas.advice import Advice


class Problem(BaseModel):
    """An error, as RFC 9457 problem details."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    advice: Advice | None = None
