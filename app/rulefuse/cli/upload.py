"""One import, as `import` and `push` both make it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rulefuse.cli import output
from rulefuse.cli.client import Client, Code, Failure
from rulefuse.cli.jobs import follow


@contextmanager
def ensured_project(client: Client, language: str | None = None) -> Iterator[None]:
    """Creates the project if it is missing. A refused upload leaves no new project or language behind."""
    before = None
    if language and client.project in client.call("GET", "/projects")["projects"]:
        before = client.call("GET", client.path)["language"]
    created = _put_project(client, language)
    try:
        yield
    except KeyboardInterrupt:
        output.note("Stopped. The server takes all of the upload or none of it, and it is safe to repeat.")
        raise
    except Failure as failure:
        with suppress(Failure):
            if failure.code == Code.FAILED and created:
                # Without `confirm`, the server deletes only a project that holds nothing.
                client.send("DELETE", client.path)
            elif failure.code == Code.FAILED and before:
                _put_project(client, before)
        raise
    if created:
        output.note(f"Created the project {client.project}.")


def _put_project(client: Client, language: str | None) -> bool:
    """Whether the project is new."""
    response = client.send("PUT", client.path, json={"language": language} if language else {})
    if response.status_code == 202:
        follow(client, client.parse(response))
    return response.status_code == 201


def upload(client: Client, data: bytes, **query: str | bool | None) -> dict[str, Any]:
    """The import's report."""
    params = {name: value for name, value in query.items() if value is not None}
    response = client.send("POST", f"{client.path}/import", content=data, params=params)
    report: dict[str, Any] = client.parse(response)
    return follow(client, report) if response.status_code == 202 else report


def note_encoding(encoding: str, sample: str | None) -> None:
    if sample is not None:
        output.note(f"Read as {encoding}. If this line looks wrong, give --encoding: {sample}", "yellow")


def show_report(client: Client, report: dict[str, Any]) -> None:
    read = output.counts({name: report[name] for name in ("intents", "examples", "lists")})
    output.say(f"Read {read} ({report['format']}, language {report['language']}).")
    note_encoding(report["encoding"], report["encoding_sample"])
    added = (
        f"Added {output.counts(report['added'])}"
        if any(report["added"].values())
        else "No new rules or examples"
    )
    output.say(f"{added}. {client.project} is at revision {report['revision']}.", "green")
    if (entities := report["entities"])["annotated"]:
        output.say(f"The rules find {entities['found']:,} of the {entities['annotated']:,} marked entities.")
    output.listing(
        "Texts that stand under several intents (all are kept):",
        [
            f"{conflict['text']}: {', '.join(name or 'out of scope' for name in conflict['intents'])}"
            for conflict in report["conflicts"]
        ],
    )
    output.skipped(report["skipped"])
