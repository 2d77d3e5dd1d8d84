"""The `biteai` command."""

from biteai.client.cli.commands import app

__all__ = ["app"]
