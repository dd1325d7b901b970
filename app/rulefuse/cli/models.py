"""`models`: a project's model versions."""

from typing import Annotated

import typer

from rulefuse.cli import output
from rulefuse.cli.client import Client
from rulefuse.cli.options import DEFAULT_URL, Json, Key, Project, Url, list_by_default

app = typer.Typer(help="List model versions, and roll back or forward.")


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
            ("Model", "State", "Recipe", "Test accuracy", "Size", "Trained"),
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


list_by_default(app, list_models)
