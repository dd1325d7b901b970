"""`intents`, `examples` and `history`."""

from typing import Annotated

import typer

from rulefuse.cli import output
from rulefuse.cli.client import Client
from rulefuse.cli.jobs import edit
from rulefuse.cli.options import DEFAULT_URL, Json, Key, Project, Url, list_by_default

PANEL = "Change a bot"

intents = typer.Typer(name="intents", help="List, rename and merge intents.")
examples = typer.Typer(name="examples", help="Set examples aside as tests.", no_args_is_help=True)
history = typer.Typer(name="history", help="List and restore revisions of the rules and lists.")


@intents.command("list")
def list_intents(
    project: Project = None, url: Url = DEFAULT_URL, key: Key = None, as_json: Json = False
) -> None:
    """List the intents, with their numbers of examples and rules."""
    client = Client(url, key, project)
    reply = client.call("GET", f"{client.path}/intents")
    if as_json:
        output.emit(reply)
    else:
        output.table(
            ("Intent", "Examples", "Rules"),
            ((i["name"], i["examples"], i["rules"]) for i in reply["intents"]),
        )


@intents.command()
def rename(
    old: Annotated[str, typer.Argument(help="The intent.")],
    new: Annotated[str, typer.Argument(help="Its new name. If that is an intent already, the two merge.")],
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Rename an intent in the examples, the rules and the live model at once."""
    client = Client(url, key, project)
    reply = edit(client, "POST", "/intents/rename", json={"from": old, "to": new})
    if as_json:
        output.emit(reply)
        return
    done = f"Merged {old} into {new}" if reply["merged"] else f"Renamed {old} to {new}"
    output.say(f"{done}: {output.counts({kind: reply[kind] for kind in ('examples', 'rules')})}.", "green")
    output.warnings(reply)


@examples.command()
def split(
    share: Annotated[float, typer.Option(min=0, max=1, help="Of each intent's examples.")] = 0.2,
    seed: Annotated[int, typer.Option(min=0, help="The same seed picks the same examples.")] = 0,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Set a share of each intent's examples aside as tests. Those that are tests already count."""
    client = Client(url, key, project)
    reply = client.call("POST", f"{client.path}/examples/split", json={"share": share, "seed": seed})
    if as_json:
        output.emit(reply)
        return
    output.listing("Too small to spare a test:", reply["too_small"])
    advice = " Train again before you evaluate." if reply["set_aside"] else ""
    tests = output.count(reply["tests"], "test")
    output.say(f"Set {reply['set_aside']:,} aside; {client.project} has {tests}.{advice}", "green")


@history.command("list")
def list_revisions(
    project: Project = None, url: Url = DEFAULT_URL, key: Key = None, as_json: Json = False
) -> None:
    """List the newest 100 revisions."""
    client = Client(url, key, project)
    reply = client.call("GET", f"{client.path}/revisions")
    if as_json:
        output.emit(reply)
    else:
        output.table(
            ("Revision", "Change", "Rules", "Key", "Made"),
            (
                (r["revision"], r["summary"], r["rules"], r["key"], output.when(r["created_at"]))
                for r in reply["revisions"]
            ),
        )


@history.command()
def restore(
    number: Annotated[int, typer.Argument(min=0, help="The revision.")],
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Make a new revision with that one's rules and lists."""
    client = Client(url, key, project)
    reply = edit(client, "POST", f"/revisions/{number}/restore")
    if as_json:
        output.emit(reply)
    else:
        output.say(f"Restored revision {number} as revision {reply['revision']}.", "green")
        output.warnings(reply)


list_by_default(intents, list_intents)
list_by_default(history, list_revisions)
