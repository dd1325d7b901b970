"""`promote`: makes one project equal to another, on the same server or across two."""

import sys
from typing import Annotated

import typer

from rulefuse.cli import output
from rulefuse.cli.client import Client, Code, Failure
from rulefuse.cli.options import BOT_PANEL, DEFAULT_URL, Json, Key, Url
from rulefuse.cli.upload import ensured_project, position, show_changes, upload

app = typer.Typer()


@app.command(rich_help_panel=BOT_PANEL)
def promote(
    source: Annotated[str, typer.Argument(help="The project to copy, such as staging.")],
    target: Annotated[str, typer.Argument(help="The project to make equal to it.")],
    to_url: Annotated[
        str | None, typer.Option(envvar="RULEFUSE_TO_URL", help="The target's server, if it is another.")
    ] = None,
    to_key: Annotated[
        str | None, typer.Option(envvar="RULEFUSE_TO_KEY", help="The key for the target.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the difference.")] = False,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Show how two projects differ, then give the target the source's rules, examples, settings and model."""
    origin = Client(url, key, source)
    # One server's key is never offered to another.
    client = Client(to_url or url, to_key or (key if to_url in (None, url) else None), target)
    if (origin.url, source) == (client.url, target):
        raise Failure("The source and the target are the same project.", Code.USAGE)
    data = origin.send("GET", f"{origin.path}/export", params={"format": "zip"}).content
    with ensured_project(client, keep=not dry_run):
        shown = position(client)
        report = upload(client, data, filename="bot.zip", mode="replace", dry_run="true")
        # New rules and examples with the old model would be a bot that nobody has tested.
        if refused := [item for item in report["skipped"] if item["place"].startswith("model")]:
            raise Failure(f"Nothing was promoted. {refused[0]['reason']}", Code.DENIED)
        if not as_json:
            show_changes(report)
        if not dry_run:
            if not yes and not sys.stdin.isatty():
                raise Failure("Nothing was promoted. Add --yes to go on without being asked.")
            if not yes and not typer.confirm(f"Make {target} equal to {source}?", err=True):
                raise Failure("Nothing was promoted.")
            report = upload(client, data, filename="bot.zip", mode="replace", if_state=shown.state)
    if as_json:
        output.emit({"source": source, "project": target, **report})
    elif dry_run:
        output.say("This was a dry run: nothing has changed.")
    else:
        output.say(f"Promoted {source} to {target}, which is at revision {report['revision']}.", "green")
