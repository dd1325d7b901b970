"""`keys`: API keys."""

from enum import StrEnum
from typing import Annotated

import typer

from rulefuse.cli import output
from rulefuse.cli.client import Client, segment
from rulefuse.cli.options import DEFAULT_URL, Json, Key, Project, Url, list_by_default
from rulefuse.errors import RulefuseError, Unavailable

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


@app.command()
def reconcile(
    replaced: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The database that the backup replaces. Only its keys stay valid."),
    ] = None,
    revoke_all: Annotated[
        bool, typer.Option("--revoke-all", help="If that database is lost: revoke all but the admin key.")
    ] = False,
) -> None:
    """After a restore, revoke again the keys that were revoked since the backup.

    It works on the restored database itself, which RULEFUSE_DATABASE_URL or RULEFUSE_DATA_DIR names.
    """
    from sqlalchemy.exc import DatabaseError

    from rulefuse.server.settings import load_settings
    from rulefuse.server.store import keys
    from rulefuse.server.store.database import Database

    if (replaced is not None) == revoke_all:
        raise typer.BadParameter("Give either --replaced or --revoke-all.")
    restored, kept = Database(load_settings().url), {}
    if replaced is not None:
        try:
            old = Database(replaced)
            with old.read() as session:
                kept = keys.unrevoked(session)
        except (RulefuseError, OSError, DatabaseError) as error:
            raise Unavailable(
                "The keys of the replaced database cannot be read. Give it as sqlite:///FILE or "
                "postgresql://USER@HOST/NAME, or use --revoke-all if it is lost."
            ) from error.__cause__ or error
        if old.url == restored.url:
            raise typer.BadParameter("--replaced names the restored database itself.")
    with restored.write() as session:
        revoked = keys.revoke_others(session, kept.keys())
    output.say(f"Revoked {output.count(len(revoked), 'key')}. {' '.join(revoked)}".strip())


list_by_default(app, list_keys)
