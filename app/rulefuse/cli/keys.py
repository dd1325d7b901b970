"""`keys`: API keys."""

from enum import StrEnum
from typing import Annotated

import typer

from rulefuse.cli import output
from rulefuse.cli.client import Client, segment
from rulefuse.cli.options import DEFAULT_URL, Json, Key, Project, Url, list_by_default

app = typer.Typer(help="Create, list and revoke API keys.")


class Role(StrEnum):
    classify = "classify"
    author = "author"
    admin = "admin"


@app.command()
def create(
    role: Annotated[Role, typer.Option(help="What the key may do.")] = Role.classify,
    name: Annotated[str | None, typer.Option(help="A reminder of what it is for.")] = None,
    project: Annotated[
        str | None,
        typer.Option("--project", "-p", envvar="RULEFUSE_PROJECT", help="Tie the key to this project."),
    ] = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    client = Client(url, key, project)
    project = project or client.call("GET", "/keys/me")["project"]
    made = client.call("POST", "/keys", json={"role": role.value, "project": project, "name": name})
    if as_json:
        output.emit(made)
    else:
        output.note(f"Key {made['id']} has the role {role} for {project or 'every project'}. Keep it now:")
        output.say(made["key"])


@app.command("list")
def list_keys(
    project: Project = None, url: Url = DEFAULT_URL, key: Key = None, as_json: Json = False
) -> None:
    """List the keys, without their secrets; with --project, those that reach that project."""
    keys = Client(url, key).call("GET", "/keys")["keys"]
    keys = [k for k in keys if project is None or k["project"] in (None, project)]
    if as_json:
        output.emit({"keys": keys})
    elif not keys:
        output.say("There are no keys but the admin key. `rulefuse keys create` makes one.")
    else:
        output.table(
            ("Id", "Role", "Project", "Name", "Created", "Expires"),
            (
                (
                    *(k["id"], k["role"], k["project"] or "(all)", k["name"]),
                    *(output.when(k["created_at"]), output.when(k["expires_at"])),
                )
                for k in keys
            ),
        )


@app.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id, as `keys list` shows it.")],
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Make a key useless, at once."""
    Client(url, key).send("DELETE", f"/keys/{segment(id, 'key')}")
    if as_json:
        output.emit({"revoked": id})
    else:
        output.say(f"Revoked key {id}.")


list_by_default(app, list_keys)
