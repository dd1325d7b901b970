"""`import` and `export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rulefuse.cli import output
from rulefuse.cli.client import Client, Code, Failure
from rulefuse.cli.options import (
    BOT_PANEL,
    DEFAULT_URL,
    Encoding,
    Header,
    IntentColumn,
    Json,
    Key,
    Project,
    TextColumn,
    Url,
)
from rulefuse.cli.upload import ensured_project, show_report, upload
from rulefuse.formats.disk import read_source, write_whole

app = typer.Typer()


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    rasa = "rasa"
    zip = "zip"


class Mode(StrEnum):
    ADD = "add"
    REPLACE = "replace"


_BY_SUFFIX = {".yml": Format.rasa, ".yaml": Format.rasa} | {f".{format}": format for format in Format}


@app.command("import", rich_help_panel=BOT_PANEL)
def import_file(
    path: Annotated[
        Path, typer.Argument(exists=True, help="A file, or the folder of a Rasa project or Dialogflow agent.")
    ],
    language: Annotated[str | None, typer.Option(help="Set the project's language, such as `de`.")] = None,
    text_column: TextColumn = None,
    intent_column: IntentColumn = None,
    header: Header = None,
    encoding: Encoding = None,
    mode: Annotated[
        Mode, typer.Option(help="`replace` makes the project equal to an exported zip.")
    ] = Mode.ADD,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be read, and store nothing.")
    ] = False,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Add another tool's bot, a table of examples, a rule file or an export to a project."""
    client = Client(url, key, project)
    data, filename = read_source(path)
    with ensured_project(client, keep=not dry_run):
        report = upload(
            client,
            data,
            filename=filename,
            text_column=text_column,
            intent_column=intent_column,
            header=header,
            encoding=encoding,
            language=language,
            mode=mode.value,
            dry_run=dry_run,
        )
    if as_json:
        output.emit({"project": client.project, **report})
    else:
        show_report(client, report)


@app.command(rich_help_panel=BOT_PANEL)
def export(
    file: Annotated[Path | None, typer.Argument(dir_okay=False, help="By default standard output.")] = None,
    format: Annotated[Format | None, typer.Option(help="By default the file's ending, else jsonl.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    project: Project = None,
    url: Url = DEFAULT_URL,
    key: Key = None,
    as_json: Json = False,
) -> None:
    """Save the examples, or as a zip the whole project with its models."""
    format = format or (_BY_SUFFIX.get(file.suffix.lower()) if file else Format.jsonl)
    if format is None:
        raise Failure("The file's ending names no format. Give --format.", Code.USAGE)
    if (
        file is None
        and format != Format.jsonl
        and (as_json or (format == Format.zip and sys.stdout.isatty()))
    ):
        raise Failure(f"Name a file to save the {format} export in.", Code.USAGE)
    if file and file.exists() and not force:
        raise Failure(f"{file} exists. Add --force to replace it.")
    client = Client(url, key, project)
    content = client.send("GET", f"{client.path}/export", params={"format": format.value}).content
    if format == Format.csv and client.call("GET", f"{client.path}/entities")["entities"]:
        output.note("CSV holds no entity annotations. Export jsonl or zip to keep them.", "yellow")
    if file:
        write_whole(file, content)
        if as_json:
            output.emit(
                {"project": client.project, "file": str(file), "format": format, "bytes": len(content)}
            )
        else:
            output.say(f"Saved {client.project} as {file} ({output.count(len(content), 'byte')}).")
    elif sys.stdout.isatty():
        for line in content.splitlines():
            output.say(line.decode("utf-8-sig"))
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
