"""`push` and `pull`: a bot kept as a folder in git."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rulefuse.cli import output
from rulefuse.cli.check import compile_bot, show_diagnostics
from rulefuse.cli.client import Client, Code, Failure
from rulefuse.cli.options import BOT_PANEL, DEFAULT_URL, Json, Key, Project, Url
from rulefuse.cli.upload import ensured_project, position, show_report, upload
from rulefuse.errors import InvalidInput
from rulefuse.formats.disk import read_folder, write_whole

if TYPE_CHECKING:
    from rulefuse.formats.checkout import Pulled

app = typer.Typer()

_LOOKS_LIKE_DATA = (".rules", ".jsonl", ".csv", ".tsv", ".xlsx")
_BEHIND = (
    "Nothing was pushed. Run `rulefuse pull`; if you have edited the folder, do so on a branch from the "
    "commit that was last pushed, and merge that in git. Or overwrite the server's changes with --force."
)


@app.command(rich_help_panel=BOT_PANEL)
def push(
    path: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The bot's folder.")] = Path(),
    prune: Annotated[
        bool, typer.Option("--prune", help="Also delete the examples that the folder lacks.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite what was changed on the server.")] = False,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Make a project's rules, lists, responses and settings those of a folder, and add its examples."""
    from rulefuse.formats import archive, folder
    from rulefuse.formats.difference import surplus

    files = read_folder(path)
    local = folder.from_files(files)
    client = Client(url, key, project)
    _last_pull(client, files)
    with ensured_project(client):
        start = position(client)
        before = folder.from_files(_download(client))
        try:
            report = upload(
                client,
                archive.pack(files),
                filename="bot.zip",
                mode="sync",
                prune=prune,
                exact=True,
                fast_forward=not force,
            )
        except Failure as failure:
            if undone := failure.details.get("undone"):
                output.listing(
                    "The server has changes that this folder lacks. The push:", undone, None, err=True
                )
                raise Failure(_BEHIND) from None
            # Compiled again here, to show each error under its line.
            bot = local if prune or folder.LISTS in files else replace(local, lists=before.lists)
            if not failure.details.get("errors") or not (errors := compile_bot(bot)[1]):
                raise
            show_diagnostics(path / folder.RULES, local.rules, errors, err=True)
            raise Failure("The rules do not compile. Nothing was pushed.") from None
    after = folder.from_files(_download(client))

    for other in sorted(path.iterdir()):
        if other.suffix in _LOOKS_LIKE_DATA and other.name not in files:
            output.note(f"{other} is no part of a bot folder, and was not sent.", "yellow")
    deleted = surplus(replace(before, examples=before.examples if prune else []), after)
    report |= {"deleted": deleted, "only_on_server": surplus(after, local)}
    if as_json:
        output.emit({"project": client.project, **report})
    else:
        _show_push(client, report, start.revision)


def _show_push(client: Client, report: dict[str, Any], earlier_revision: int) -> None:
    show_report(client, report, lacking=False)
    output.by_kind("Deleted", report["deleted"])
    if report["deleted"].keys() - {"examples", "responses"}:
        output.say(
            f"`rulefuse history restore {earlier_revision}` brings back the rules and lists as they were."
        )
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
    """Write a project's settings, rules, lists, examples and responses into a folder."""
    from rulefuse.formats.checkout import SYNCED, Pulled, digests, with_note
    from rulefuse.formats.folder import EXAMPLES, MANIFEST

    client = Client(url, key, project)
    local = {name: (path / name).read_bytes() for name in SYNCED if (path / name).exists()}
    try:
        last = _last_pull(client, local) if MANIFEST in local else None
    except InvalidInput:  # Such a manifest counts as an edit.
        last = None
    start, remote = position(client), _download(client)
    held, wanted = digests(local), digests(remote)
    note = Pulled(
        project=client.project,
        since=datetime.fromisoformat(start.created),
        revision=start.revision,
        examples=remote[EXAMPLES].count(b"\n"),
        digests=wanted,
    )
    remote = with_note(remote, note)
    known = wanted, start.pushed, last.digests if last and last.since == note.since else {}
    edited = [n for n in held if local[n] and all(held[n] != state.get(n) for state in known)]
    # The note comes last, so that it never speaks of files that were not written.
    changed = [name for name in remote if name != MANIFEST and held.get(name) != wanted[name]]
    changed += [MANIFEST] * (local.get(MANIFEST, b"").replace(b"\r\n", b"\n") != remote[MANIFEST])
    if edited and not force:
        raise Failure(
            f"Nothing was written: {', '.join(str(path / name) for name in edited)} may hold edits that the "
            "server lacks. Push them first, or add --force to overwrite them."
        )
    path.mkdir(parents=True, exist_ok=True)
    for name in changed:
        write_whole(path / name, remote[name])
    if as_json:
        output.emit({"project": client.project, "folder": str(path), "written": changed})
    elif changed:
        output.say(f"Pulled {client.project} into {path}: {', '.join(changed)}.", "green")
    else:
        output.say(f"{path} is up to date with {client.project}.")


def _download(client: Client) -> dict[str, bytes]:
    from rulefuse.formats import archive
    from rulefuse.formats.checkout import SYNCED

    query = {"format": "zip", "models": "false"}
    files = archive.unpack(client.send("GET", f"{client.path}/export", params=query).content)
    return {name: files[name] for name in SYNCED if name in files}


def _last_pull(client: Client, files: dict[str, bytes]) -> "Pulled | None":
    from rulefuse.formats.checkout import pulled_from

    pulled = pulled_from(files)
    # A forgotten -p would mix this bot up with another.
    if pulled and client.named_project is None and pulled.project != client.project == "default":
        raise Failure(
            f"This folder was pulled from the project {pulled.project}, not {client.project}. "
            "Say which you mean with --project.",
            Code.USAGE,
        )
    return pulled
