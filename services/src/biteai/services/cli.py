"""The `biteai-server` command. Heavy imports wait until a command runs."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from biteai.shared.commands import needs_extra, new_command, one_line_errors, quick_imports

if TYPE_CHECKING:
    from biteai.services.store.store import Store

app = new_command("Run the BiteAI service and look after its store. Settings are also BITEAI_* variables.")
token = new_command("Reviewers' tokens.")
app.add_typer(token, name="token")

Name = Annotated[str, Argument(help="The reviewer's name, recorded with each review.")]


@app.command()
def serve(
    host: Annotated[
        str | None, Option(help="0.0.0.0 lets phones on your network in.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, Option(show_default="8000")] = None,
    workers: Annotated[int | None, Option(help="Processes.", show_default="1")] = None,
    models: Annotated[Path | None, Option(help="A model bundle.", show_default="the shipped one")] = None,
    runtime: Annotated[
        Literal["onnx", "torchscript"] | None, Option(help="For the teacher.", show_default="onnx")
    ] = None,
) -> None:
    """Serve the API and the web app."""
    chosen = {"HOST": host, "PORT": port, "WORKERS": workers, "MODELS": models, "RUNTIME": runtime}
    # Through the environment, which is how worker processes learn them.
    os.environ.update({f"BITEAI_{name}": str(value) for name, value in chosen.items() if value is not None})
    with needs_extra("server"), quick_imports():
        from biteai.services import serve as serving
        from biteai.services.config import Config
    with one_line_errors():
        serving.serve(Config.from_environment())


@app.command()
def export(folder: Annotated[Path, Argument(help="Made if new. An earlier export in it is replaced.")]) -> None:
    """Write the approved photos as a data set for `biteai-train finetune`."""
    with _store(create=False) as store:
        from biteai.services.store.review.export import export as write_export

        counts = write_export(store, folder)
    print(f"{counts['donated'] + counts['kept_without_consent']} photos are listed in {folder / 'photos.csv'}")
    if kept := counts["kept_without_consent"]:
        print(f"{kept} of them were kept without consent, and are marked so.")
    if left_out := counts["in_conflict"]:
        print(f"{left_out} are left out: they are repeats whose reviews differ. Settle them under Conflicts in /admin.")


@app.command()
def check_store(wait: Annotated[float, Option(help="Seconds to keep trying.")] = 0) -> None:
    """Migrate the database and try real writes to the photo store."""
    with _store() as store:
        store.check(wait)
    print("The database and the photo store work.")


@token.command()
def create(name: Name) -> None:
    """Print a new token. It is shown only this once."""
    with _store() as store:
        from biteai.services.store.review import reviewers

        print(reviewers.create(store.database, name))


@token.command("list")
def list_tokens() -> None:
    """Show who has a token."""
    with _store(create=False) as store:
        from biteai.services.store.review import reviewers

        for row in reviewers.everyone(store.database):
            state = f"revoked {row['revoked_at']:%Y-%m-%d}" if row["revoked_at"] else "active"
            print(f"{row['name']}\tcreated {row['created_at']:%Y-%m-%d}\t{state}")


@token.command()
def revoke(name: Name) -> None:
    """Stop a token from working, at once and on every replica."""
    with _store(create=False) as store:
        from biteai.services.store.review import reviewers

        reviewers.revoke(store.database, name)


@contextmanager
def _store(create: bool = True) -> Iterator[Store]:
    with needs_extra("server"):
        from biteai.services.config import Config
        from biteai.services.store.store import Store
    with one_line_errors():
        store = Store(Config.from_environment(), create)
        with closing(store.database):
            yield store
