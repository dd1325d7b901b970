"""`push` and `pull`: a bot kept as a folder in git."""

from pathlib import Path
from typing import Annotated

import typer

from rulefuse.cli import output
from rulefuse.cli.check import compile_bot, show_diagnostics
from rulefuse.cli.client import Client, Failure
from rulefuse.cli.options import BOT_PANEL, DEFAULT_URL, Json, Key, Project, Url
from rulefuse.cli.upload import ensured_project, show_report, upload
from rulefuse.formats.disk import read_folder, write_whole

app = typer.Typer()

_LOOKS_LIKE_DATA = (".rules", ".jsonl", ".csv", ".tsv", ".xlsx")


@app.command(rich_help_panel=BOT_PANEL)
def push(
    path: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The bot's folder.")] = Path(),
    prune: Annotated[
        bool, typer.Option("--prune", help="Also delete the rules, lists and examples that the folder lacks.")
    ] = False,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Send a bot folder to the server, all or nothing."""
    from rulefuse.cli.compare import surplus, taken_whole
    from rulefuse.cli.ledger import Ledger
    from rulefuse.formats import archive, folder

    files = read_folder(path)
    bot = folder.from_files(files)
    client = Client(url, key, project)
    ledger = Ledger.open(path, client)
    with ensured_project(client):
        extra = surplus(folder.from_files(_download(client)), bot)
        try:
            report = upload(client, archive.pack(files), filename="bot.zip", prune="true" if prune else None)
        except Failure as failure:
            # Compiled again here, to show each error under its line.
            if not failure.details.get("errors") or not (errors := compile_bot(bot)[1]):
                raise
            show_diagnostics(path / folder.RULES, bot.rules, errors, err=True)
            raise Failure("The rules do not compile. Nothing was pushed.") from None
    ledger.record(taken_whole(files, bot, merged=not prune and bool({"rules", "definitions"} & set(extra))))

    for other in sorted(path.iterdir()):
        if other.suffix in _LOOKS_LIKE_DATA and other.name not in files:
            output.note(f"{other} is no part of a bot folder, and was not sent.", "yellow")
    if as_json:
        output.emit({"project": client.project, **report, "deleted" if prune else "only_on_server": extra})
        return
    show_report(client, report)
    for kind, lines in extra.items():
        where = "Deleted" if prune else "Only on the server"
        output.listing(f"{where}, {kind.replace('_', ' ')} ({len(lines):,}):", lines)
    if extra and not prune:
        output.say("These still count. `push --prune` deletes them; `pull` brings them into the folder.")


@app.command(rich_help_panel=BOT_PANEL)
def pull(
    path: Annotated[
        Path, typer.Argument(file_okay=False, help="The bot's folder; made if missing.")
    ] = Path(),
    force: Annotated[bool, typer.Option("--force", help="Overwrite edits that were not pushed.")] = False,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Write a project's settings, rules, lists and examples into a folder."""
    from rulefuse.cli.ledger import Ledger, digest

    client = Client(url, key, project)
    ledger = Ledger.open(path, client)
    remote = _download(client)
    local = {name: (path / name).read_bytes() for name in remote if (path / name).exists()}
    changed = [name for name in remote if name not in local or digest(local[name]) != digest(remote[name])]
    edited = [name for name in changed if local.get(name) and not ledger.knows(name, local[name])]
    if edited and not force:
        raise Failure(
            f"Nothing was written: {', '.join(str(path / name) for name in edited)} may hold edits that the "
            "server lacks. Push them first, or add --force to overwrite them."
        )
    path.mkdir(parents=True, exist_ok=True)
    for name in changed:
        write_whole(path / name, remote[name])
    ledger.record(remote)
    if as_json:
        output.emit({"project": client.project, "folder": str(path), "written": changed})
    elif changed:
        output.say(f"Pulled {client.project} into {path}: {', '.join(changed)}.", "green")
    else:
        output.say(f"{path} is up to date with {client.project}.")


def _download(client: Client) -> dict[str, bytes]:
    """Without the messages, which may be users' own words and do not belong in git."""
    from rulefuse.formats import archive, folder

    query = {"format": "zip", "models": "false"}
    files = archive.unpack(client.send("GET", f"{client.path}/export", params=query).content)
    names = (folder.MANIFEST, folder.RULES, folder.LISTS, folder.EXAMPLES)
    return {name: files[name] for name in names if name in files}
