"""One import, as `import`, `push` and `promote` make it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from rulefuse.cli import output
from rulefuse.cli.client import Client, Code, Failure
from rulefuse.cli.jobs import edit


@dataclass(frozen=True)
class Position:
    """A project's live revision, when it was made, and a number that changes with any edit.

    `pushed` has a digest of each file of the last push.
    """

    revision: int
    created: str
    state: int
    pushed: dict[str, str]


def position(client: Client) -> Position:
    history = client.call("GET", f"{client.path}/revisions", params={"limit": 1})
    return Position(history["total"], history["since"], history["state"], history["pushed"])


@contextmanager
def ensured_project(client: Client, keep: bool = True) -> Iterator[None]:
    """Creates the project if it is missing. A refusal or a dry run leaves no new project."""
    created = client.send("PUT", client.path, json={}).status_code == 201

    def undo() -> None:
        if created:
            with suppress(
                Failure
            ):  # Without `confirm`, the server deletes only a project that holds nothing.
                client.send("DELETE", client.path)

    try:
        yield
    except KeyboardInterrupt:
        output.note("Stopped. The server takes all of the upload or none of it, and it is safe to repeat.")
        raise
    except Failure as failure:
        if failure.code != Code.UNREACHABLE:
            undo()
        raise
    if not keep:
        undo()
    elif created:
        output.note(f"Created the project {client.project}.")


def upload(client: Client, data: bytes, **query: str | int | None) -> dict[str, Any]:
    """The import's report."""
    params = {name: value for name, value in query.items() if value is not None}
    return edit(client, "POST", "/import", content=data, params=params)


def show_report(client: Client, report: dict[str, Any], lacking: bool = True) -> None:
    read = output.counts(
        {name: report[name] for name in ("intents", "examples", "lists", "responses", "messages")}
    )
    if report.get("conversations"):
        read += f", in {output.count(report['conversations'], 'conversation')}"
    output.say(f"Read {read} ({report['format']}, language {report['language']}).")
    output.encoding(report["encoding"], report["encoding_sample"])
    if report["dry_run"]:
        rows = [(row["intent"] or "out of scope", row["text"]) for row in report["samples"]]
        if rows := rows + [("", text) for text in report["message_samples"]]:
            output.table(("Intent", "Text"), rows)
    verb = "Would add" if report["dry_run"] else "Added"
    added = (
        f"{verb} {output.counts(report['added'])}"
        if any(report["added"].values())
        else "No new rules or examples"
    )
    state = (
        "Nothing was stored" if report["dry_run"] else f"{client.project} is at revision {report['revision']}"
    )
    output.say(f"{added}. {state}.", "green")
    # Another tool's file is not expected to hold all that the project does.
    if lacking and report["format"] == "rulefuse":
        _show_lacking(report)
    _show_effects(report)
    if (entities := report["entities"])["annotated"]:
        output.say(
            f"The rules find {entities['found']:,} of the {entities['annotated']:,} annotated entities."
        )
    output.listing(
        "Texts that stand under several intents (all are kept):",
        [
            f"{conflict['text']}: {', '.join(name or 'out of scope' for name in conflict['intents'])}"
            for conflict in report["conflicts"]
        ],
    )
    output.skipped(report["skipped"])


def show_changes(report: dict[str, Any]) -> None:
    """All that a dry run says would change."""
    output.by_kind("New", report["new"], report["added"])
    if messages := report["added"]["messages"]:
        output.say(f"New: {output.count(messages, 'uploaded message')}.", "yellow")
    _show_lacking(report)
    _show_effects(report)
    settings = any(setting["applied"] for setting in report["settings"])
    switched = any(model["model"] != model["was_live"] for model in report["models"])
    if not (
        switched
        or settings
        or any(report[k] for k in ("new", "only_in_project", "changed_examples", "renamed"))
    ):
        output.say(
            "No rule, list, example, response, setting or model differs, unless in its order or comments."
        )


def _show_lacking(report: dict[str, Any]) -> None:
    deleted = "To delete" if report["dry_run"] else "Deleted"
    title = deleted if report["mode"] == "replace" else "Only in the project, and kept"
    output.by_kind(title, report["only_in_project"], report["removed"] | report["not_in_file"])


def _show_effects(report: dict[str, Any]) -> None:
    for title, applied in (
        ("Settings that change:", True),
        ("Settings of the file that are not taken:", False),
    ):
        settings = [s for s in report["settings"] if s["applied"] == applied]
        output.listing(title, [f"{s['name']}: {s['project']} -> {s['file']}" for s in settings], None)
    output.listing(
        "Renamed, in the models too:", [f"{old} -> {new}" for old, new in report["renamed"].items()]
    )
    if report["changed_examples"]:
        output.say(
            f"{output.count(report['changed_examples'], 'example')} with other entities or another test flag."
        )
    if report["relabelled"]:
        output.say(f"{output.count(report['relabelled'], 'example')} moved to another intent.")
    for model in report["models"]:
        name = (
            f"Sequence model {model['name']}, version {model['model']}"
            if model["name"]
            else f"Model {model['model']}"
        )
        if not model["live"]:
            output.say(f"{name} is kept aside, and the live one stays.", "yellow")
        elif model["model"] != model["was_live"]:
            output.say(
                f"{name} goes live" + (f", in place of {model['was_live']}." if model["was_live"] else ".")
            )
    output.listing("Until the next training, only rules answer for:", report["untrained_intents"])
    output.warnings(report)
