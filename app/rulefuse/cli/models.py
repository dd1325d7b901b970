"""`models`: a project's model versions."""

from typing import Annotated

import typer

from rulefuse.cli import output
from rulefuse.cli.client import Client
from rulefuse.cli.jobs import follow
from rulefuse.cli.options import DEFAULT_URL, Json, Key, Project, Url, list_by_default

app = typer.Typer(help="List model versions, and compare two, and roll back or forward.")


@app.command("list")
def list_models(
    project: Project = None, url: Url = DEFAULT_URL, key: Key = None, as_json: Json = False
) -> None:
    """List the versions, newest first."""
    client = Client(url, key, project)
    reply = client.call("GET", f"{client.path}/models")
    if as_json:
        output.emit(reply)
    elif not reply["models"]:
        output.say(f"{client.project} has no model yet. `rulefuse train` makes one.")
    else:
        output.table(
            ("Model", "State", "Recipe", "Test accuracy when trained", "Size", "Trained"),
            (
                (
                    version["model"],
                    "live" if version["active"] else "held back" if version["held_back"] else "",
                    version.get("recipe"),
                    output.percent(version.get("test_accuracy")),
                    f"{version['bytes'] / 2**20:.1f} MiB",
                    output.when(version["created_at"]),
                )
                for version in reply["models"]
            ),
        )


@app.command()
def activate(
    number: Annotated[int, typer.Argument(min=1, help="The version.")],
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Put a version live."""
    client = Client(url, key, project)
    version = client.call("POST", f"{client.path}/models/{number}/activate")
    if as_json:
        output.emit(version)
    else:
        output.say(f"Model {number} of {client.project} is live.", "green")


@app.command()
def compare(
    a: Annotated[int, typer.Argument(min=1, help="A version, such as the live one.")],
    b: Annotated[int, typer.Argument(min=1, help="Another.")],
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Score two versions, and list the tests and recent messages that they answer differently."""
    client = Client(url, key, project)
    result = follow(client, client.call("POST", f"{client.path}/models/compare", json={"a": a, "b": b}))
    if as_json:
        output.emit(result)
        return
    for kind in ("tests", "messages"):
        lines = [
            f"{row['text']}: {row['a'] or 'no intent'} -> {row['b'] or 'no intent'}"
            + (f" (labelled {row['expected'] or 'out of scope'})" if "expected" in row else "")
            for row in result[kind]
        ]
        output.listing(f"The {kind} that differ, from model {a} to model {b}:", lines)
    if result["a"]:
        figures = ("accuracy", "macro_f1", "fallback_rate", "out_of_scope_recall")
        output.table(
            ("Model", "Tests", "Accuracy", "Macro-F1", "Fallbacks", "Out of scope refused"),
            (
                (side["model"], side["examples"], *(output.percent(side[name]) for name in figures))
                for side in (result["a"], result["b"])
            ),
        )
    if result["left_out"]:
        output.say(f"Left out {output.count(result['left_out'], 'test')} that a model had learnt.", "yellow")
    compared = output.count(result["messages_compared"], "recent message")
    tests = output.count(len(result["tests"]), "test")
    output.say(f"They differ on {tests} and {len(result['messages']):,} of {compared}.")


list_by_default(app, list_models)
