"""`quality` and `feedback`: how the bot does on real messages."""

from typing import Annotated, Any

import typer

from rulefuse.cli import output
from rulefuse.cli.client import Client, Code, Failure
from rulefuse.cli.options import DEFAULT_URL, Json, Key, Project, Url
from rulefuse.cli.training import PANEL

app = typer.Typer()

_FIGURES = {
    "answers_right": "Answers right",
    "requests_answered": "Requests answered",
    "out_of_scope": "Out of scope",
}


@app.command(rich_help_panel=PANEL)
def quality(
    history: Annotated[bool, typer.Option("--history", help="Also list the earlier figures.")] = False,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Say how the live bot does on real messages, from the random samples labelled in the inbox."""
    found = Client(url, key, project).quality()
    if as_json:
        output.emit(found)
        return
    if history and found["history"]:
        output.table(
            ("Measured", "Model", "Samples", *_FIGURES.values()),
            (
                (output.when(p["at"]), p["model"], p["labelled"], *(_share(p[name]) for name in _FIGURES))
                for p in found["history"]
            ),
        )
    if found["needed"]:
        more = output.count(found["needed"], "more random sample")
        output.say(f"There are no figures yet. Label {more} in the inbox.", "yellow")
        return
    subject = f"Model {found['model']}" if found["model"] else "The rules alone"
    output.say(f"{subject}, on {output.count(found['labelled'], 'random sample')}, with 95% intervals:")
    for name, title in _FIGURES.items():
        output.say(f"  {title:18} {_share(found[name])}")


def _share(interval: dict[str, Any] | None) -> str:
    return "{value:.0%} ({low:.0%} to {high:.0%})".format(**interval) if interval else "-"


@app.command(rich_help_panel=PANEL)
def feedback(
    text: Annotated[str, typer.Argument(help="The message.")],
    right: Annotated[bool, typer.Option("--right/--wrong", help="Whether its answer was right.")],
    intent: Annotated[str | None, typer.Option(help="The intent that you suggest.")] = None,
    out_of_scope: Annotated[bool, typer.Option("--out-of-scope", help="Suggest that it has none.")] = False,
    user: Annotated[str | None, typer.Option(help="Your id for the sender.")] = None,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
) -> None:
    """Put a message first in the inbox, with your verdict on its answer."""
    if intent is not None and out_of_scope:
        raise Failure("Give --intent or --out-of-scope, not both.", Code.USAGE)
    suggestion = {"intent": intent} if intent is not None or out_of_scope else {}
    Client(url, key, project).feedback(text, right, user=user, **suggestion)
    output.say("It is first in the inbox, and teaches nothing until it is labelled.", "green")
