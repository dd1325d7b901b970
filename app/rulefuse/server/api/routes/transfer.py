"""Import and export."""

from itertools import chain
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from rulefuse import limits
from rulefuse.data.settings import ProjectSettings
from rulefuse.data.validation import Name, validated
from rulefuse.errors import InvalidInput
from rulefuse.formats import archive
from rulefuse.formats.checkout import of_upload
from rulefuse.formats.read import read_bot
from rulefuse.formats.write import Format, write_bot
from rulefuse.server.api.access import PROJECT, Caller, guarded, runs_the_server
from rulefuse.server.api.fields import Id, IfMatch, ProjectName
from rulefuse.server.api.routes.jobs import MAY_TAKE_LONG
from rulefuse.server.api.service import Server
from rulefuse.server.services import exports
from rulefuse.server.services.import_report import ImportMode, ImportReport
from rulefuse.server.services.imports import plan_import, with_lessons_stored, with_usable_models
from rulefuse.server.store.keys import Key


def _body_limit(request: Request, key: Key) -> int:
    is_zip = request.query_params.get("filename", "").lower().endswith(".zip")
    return limits.ARCHIVE_BYTES if is_zip and runs_the_server(key) else limits.BODY_BYTES


router = guarded("author", "import and export", PROJECT, _body_limit)


_EXPORTS: dict[Format, tuple[str, str]] = {
    "jsonl": ("jsonl", "application/x-ndjson"),
    "csv": ("csv", "text/csv; charset=utf-8"),
    "rasa": ("yml", "application/yaml"),
    "zip": ("zip", "application/zip"),
}
_EXAMPLE = "text,intent\nwhen does the flight leave,flight_time\nwhat time is departure,flight_time\n"
_MODES = (
    "`add` changes no setting and no live model of a project that holds data. For its own zip, `sync` "
    "makes the rules, lists and settings those of the zip, and `replace` also examples and live model."
)
_FILE = {"schema": {"type": "string", "format": "binary"}, "example": _EXAMPLE}


@router.post(
    "/import",
    responses=MAY_TAKE_LONG,
    openapi_extra={"requestBody": {"content": {"application/octet-stream": _FILE}}},
)
async def import_file(
    project: ProjectName,
    request: Request,
    service: Server,
    key: Caller,
    expected: IfMatch,
    filename: Annotated[str, Query(max_length=1000, examples=["examples.csv"])] = "",
    text_column: Annotated[Name | None, Query(description="A header, or a number from 1.")] = None,
    intent_column: Annotated[Name | None, Query(description="A header, or a number from 1.")] = None,
    header: Annotated[bool | None, Query(description="Whether a table's first row holds names.")] = None,
    encoding: Annotated[Name | None, Query(description="By default detected.", examples=["utf-8"])] = None,
    mode: Annotated[ImportMode, Query(description=_MODES)] = "add",
    prune: Annotated[
        bool, Query(description="As `sync`, and also deletes the examples that the zip lacks.")
    ] = False,
    exact: Annotated[
        bool,
        Query(
            description="The file's texts keep no other intent, annotation or test flag than it gives them."
        ),
    ] = False,
    language: Annotated[Name | None, Query(description="Also sets the project's.", examples=["en"])] = None,
    if_state: Annotated[
        Id | None, Query(description="The `state` of `GET P/revisions`: a 412 if anything has changed since.")
    ] = None,
    fast_forward: Annotated[
        bool, Query(description="With `sync`: a 409 if it would undo a change that the folder has not seen.")
    ] = False,
    dry_run: Annotated[bool, Query(description="Gives the report, and stores nothing.")] = False,
) -> ImportReport:
    """Adds the file's contents, all or nothing. Importing it again changes nothing."""
    if "multipart" in request.headers.get("content-type", ""):
        raise InvalidInput("Send the file itself as the body, not a form: with curl, `--data-binary @FILE`.")
    if language:
        validated(ProjectSettings, {"language": language})
    own = await service.read(project, lambda _, row: row.settings)
    data = await request.body()
    bot = read_bot(
        data,
        filename,
        text_column=text_column,
        intent_column=intent_column,
        header=header,
        encoding=encoding,
        language=language or own.get("language"),
    )
    is_push = mode == "sync" and bot.format == "rulefuse"
    checkout = of_upload(archive.unpack(data), bot) if is_push else None
    bot = with_usable_models(bot, service.replica.runtime if runs_the_server(key) else None)
    if own.get("instant_learning") is False:
        bot = with_lessons_stored(bot, service.replica.runtime)
    action, attached = plan_import(
        bot,
        mode,
        prune,
        dry_run=dry_run,
        exact=exact,
        if_state=if_state,
        language=language,
        checkout=checkout,
        fast_forward=fast_forward,
    )
    return ImportReport(**await service.edit(project, key, action, expected, attached))


@router.get(
    "/export",
    response_class=Response,
    responses={200: {"content": {kind.split(";")[0]: {} for _, kind in _EXPORTS.values()}}},
)
async def export_project(
    project: ProjectName,
    service: Server,
    format: Format = "jsonl",
    models: Annotated[bool, Query(description="Whether a zip also holds the live models.")] = True,
) -> Response:
    """The examples as `jsonl` or `csv`, with the lists as `rasa`, or the whole project as `zip`."""
    extension, media_type = _EXPORTS[format]
    headers = {"Content-Disposition": f'attachment; filename="{project}.{extension}"'}
    if format in ("jsonl", "csv"):
        parts = exports.streamed(service.database, project, format)
        first = next(parts, b"")  # An unknown project is a 404, which must come before the headers.
        return StreamingResponse(chain([first], parts), headers=headers, media_type=media_type)
    bot = await service.read(
        project, lambda session, row: exports.as_contents(session, row, models and format == "zip")
    )
    return Response(write_bot(bot, format), headers=headers, media_type=media_type)
