"""`push` and `pull`: a bot kept as a folder in git."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from rulefuse.cli import output
from rulefuse.cli.check import compile_bot, show_diagnostics
from rulefuse.cli.client import Client, Failure
from rulefuse.cli.options import BOT_PANEL, DEFAULT_URL, Json, Key, Project, Url
from rulefuse.cli.upload import ensured_project, position, show_report, upload
from rulefuse.formats.disk import read_folder, write_whole

app = typer.Typer()

_LOOKS_LIKE_DATA = (".rules", ".jsonl", ".csv", ".tsv", ".xlsx")


@app.command(rich_help_panel=BOT_PANEL)
def push(
    path: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The bot's folder.")] = Path(),
    prune: Annotated[
        bool, typer.Option("--prune", help="Also delete the examples that the folder lacks.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite what was changed on the server, instead of merging.")
    ] = False,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Make a project's rules, lists and settings those of a folder, and add its examples. All or nothing."""
    from rulefuse.cli.ledger import Ledger, taken_whole
    from rulefuse.cli.merging import merged, undone, with_listed_examples
    from rulefuse.formats import archive, folder
    from rulefuse.formats.difference import surplus

    files = read_folder(path)
    local = folder.from_files(files)
    client = Client(url, key, project)
    with ensured_project(client):
        start = position(client)
        ledger = Ledger.open(path, client, start.created)
        before = folder.from_files(_download(client))
        base = None if force else ledger.state("folder")
        if base and prune and (seen := ledger.state("server")):
            base = with_listed_examples(base, seen)
        # A missing file says nothing of its part, where an empty one says that there is none.
        bot = replace(
            local,
            rules=local.rules if prune or folder.RULES in files else (base or before).rules,
            lists=local.lists if prune or folder.LISTS in files else (base or before).lists,
        )
        if base:
            bot, conflicts = merged(client, base, bot, before, prune)
            _stop_at(conflicts, "Changed both here and on the server:")
        elif not (force or prune):
            _stop_at(undone(client, bot, before, start.revision), "This would undo changes on the server:")
        try:
            report = upload(
                client,
                archive.pack(folder.to_files(bot)),
                filename="bot.zip",
                mode="sync",
                prune=prune,
                # Unmerged, the folder may only be behind on annotations and tests.
                exact=force or base is not None,
                if_state=start.state,
            )
        except Failure as failure:
            # Compiled again here, to show each error under its line.
            if not failure.details.get("errors") or not (
                errors := compile_bot(replace(bot, rules=local.rules))[1]
            ):
                raise
            show_diagnostics(path / folder.RULES, local.rules, errors, err=True)
            raise Failure("The rules do not compile. Nothing was pushed.") from None
    report["skipped"] += map(asdict, local.skipped)
    after = folder.from_files(_download(client))
    ledger.record(taken_whole(files, local), local, after, start.created)

    for other in sorted(path.iterdir()):
        if other.suffix in _LOOKS_LIKE_DATA and other.name not in files:
            output.note(f"{other} is no part of a bot folder, and was not sent.", "yellow")
    deleted = surplus(replace(before, examples=before.examples if prune else []), after)
    report |= {
        "deleted": deleted,
        "only_on_server": surplus(after, local),
        "only_in_folder": surplus(local, after),
    }
    if as_json:
        output.emit({"project": client.project, **report})
    else:
        _show_push(client, report, start.revision)


def _show_push(client: Client, report: dict[str, Any], earlier_revision: int) -> None:
    show_report(client, report, lacking=False)
    output.by_kind("Deleted", report["deleted"])
    if report["deleted"].keys() - {"examples"}:
        output.say(
            f"`rulefuse history restore {earlier_revision}` brings back the rules and lists as they were."
        )
    output.by_kind("Changed or deleted on the server, and not brought back", report["only_in_folder"])
    output.by_kind("Only on the server", extra := report["only_on_server"])
    if extra:
        advice = "; `push --prune` deletes the examples" if "examples" in extra else ""
        output.say(f"These still count. `pull` brings them into the folder{advice}.")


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
    from rulefuse.cli.ledger import Ledger, digest, same
    from rulefuse.formats.folder import from_files

    client = Client(url, key, project)
    created = position(client).created
    ledger = Ledger.open(path, client, created)
    remote = _download(client)
    local = {name: (path / name).read_bytes() for name in remote if (path / name).exists()}
    changed = [name for name in remote if name not in local or digest(local[name]) != digest(remote[name])]
    edited = [
        name
        for name in changed
        if local.get(name) and not (ledger.knows(name, local[name]) or same(name, local[name], remote[name]))
    ]
    if edited and not force:
        raise Failure(
            f"Nothing was written: {', '.join(str(path / name) for name in edited)} may hold edits that the "
            "server lacks. Push them first, or add --force to overwrite them."
        )
    path.mkdir(parents=True, exist_ok=True)
    for name in changed:
        write_whole(path / name, remote[name])
    bot = from_files(remote)
    ledger.record(remote, bot, bot, created)
    if as_json:
        output.emit({"project": client.project, "folder": str(path), "written": changed})
    elif changed:
        output.say(f"Pulled {client.project} into {path}: {', '.join(changed)}.", "green")
    else:
        output.say(f"{path} is up to date with {client.project}.")


def _download(client: Client) -> dict[str, bytes]:
    from rulefuse.cli.ledger import SYNCED
    from rulefuse.formats import archive

    query = {"format": "zip", "models": "false"}
    files = archive.unpack(client.send("GET", f"{client.path}/export", params=query).content)
    return {name: files[name] for name in SYNCED if name in files}


def _stop_at(conflicts: list[str], title: str) -> None:
    if conflicts:
        output.listing(title, conflicts, None, err=True)
        raise Failure(
            "Nothing was pushed. Make the folder agree (commit, `pull --force`, and merge in git), "
            "or overwrite the server's changes with `push --force`."
        )
