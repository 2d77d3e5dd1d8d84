"""The `biteai` command. Heavy imports wait until a command runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from biteai.shared.commands import new_command, one_line_errors, quick_imports

app = new_command("What probably bit you, how far to trust that, and what to do next.")

Answer = Annotated[list[str] | None, Option(metavar="ID=VALUE", help="Such as fever=yes. Repeat it for more.")]
Ask = Annotated[bool, Option("--ask", help="Be asked the questions that can change the advice.")]
Region = Annotated[str | None, Option(metavar="CC", help="Country code, for phone numbers and local advice.")]
Language = Annotated[str | None, Option(metavar="LL", help="en (the default), es or pt.")]


@app.command()
def classify(
    paths: Annotated[list[Path], Argument(help="Photos, or folders of them.", readable=False)],
    server: Annotated[str | None, Option(help="A BiteAI service. Without it, nothing leaves this machine.")] = None,
    api_key: Annotated[str | None, Option(envvar="BITEAI_API_KEY", help="If the service needs one.")] = None,
    model: Annotated[str | None, Option(help="teacher (the default) or student.")] = None,
    models: Annotated[Path | None, Option(metavar="DIR", help="A model bundle of your own, to use offline.")] = None,
    as_json: Annotated[bool, Option("--json", help="One line of JSON a photo.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="One CSV row a photo.")] = False,
    answer: Answer = None,
    ask: Ask = False,
    region: Region = None,
    language: Language = None,
    min_confidence: Annotated[float, Option(help="Name a bite only above this probability.")] = 0,
    no_gate: Annotated[
        bool, Option("--no-gate", help="Classify even if the photo does not seem to show skin.")
    ] = False,
    contribute: Annotated[bool, Option("--contribute", help="Donate the photo: the server keeps it.")] = False,
    suggested_label: Annotated[str | None, Option(help="With --contribute: what you think it is.")] = None,
    how_known: Annotated[str | None, Option(help="With --contribute: saw_it, clinician or guess.")] = None,
) -> None:
    """Classify photos of a bite. Exits with 1 if any could not be classified."""
    with quick_imports():
        from biteai.client.cli.classify import Request, run

    fields = {"model": model, "min_confidence": min_confidence, "skip_gate": no_gate}
    donation = {"contribute": contribute, "suggested_label": suggested_label, "how_known": how_known}
    request = Request(
        paths, server, api_key, models, as_json, as_csv, answer or [], ask, region, language, fields | donation
    )
    with one_line_errors():
        raise typer.Exit(0 if run(request) else 1)


@app.command()
def advice(
    answer: Answer = None,
    ask: Ask = False,
    region: Region = None,
    language: Language = None,
    as_json: Annotated[bool, Option("--json", help="The advice as JSON.")] = False,
) -> None:
    """Find out what to do next, with no photo or network."""
    from biteai.client.cli.advice import run

    with one_line_errors():
        run(answer or [], ask, region, language, as_json)


@app.command()
def withdraw(
    ids: Annotated[list[str] | None, Argument(help="Prediction ids. With none, lists your donations.")] = None,
    everything: Annotated[bool, Option("--all", help="Every donation made from this machine.")] = False,
    forget: Annotated[bool, Option("--forget", help="Drop their tokens and erase nothing.")] = False,
) -> None:
    """Erase photos that you donated. Exits with 1 unless each is certainly gone."""
    if forget and (everything or not ids):
        raise typer.BadParameter("--forget needs the ids to forget.")
    from biteai.client.cli.withdraw import run

    with one_line_errors():
        raise typer.Exit(0 if run(ids or [], everything, forget) else 1)
