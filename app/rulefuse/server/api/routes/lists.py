"""Word lists."""

from typing import Annotated

from fastapi import Path, Query, Request, Response
from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.example import Entry
from rulefuse.data.validation import Name, StoredText
from rulefuse.errors import InvalidInput
from rulefuse.formats.word_list import ListFile, read_word_list
from rulefuse.patterns import is_name
from rulefuse.server.api.access import PROJECT, Caller, guarded
from rulefuse.server.api.fields import Body, IfMatch, ProjectName, etag, example
from rulefuse.server.api.routes.jobs import MAY_TAKE_LONG
from rulefuse.server.api.routes.rules import Revised
from rulefuse.server.api.service import Server
from rulefuse.server.services.edits import EditList, PutList, RemoveList, missing_list
from rulefuse.server.store import revisions
from rulefuse.server.store.tables import ProjectRow
from rulefuse.values import KINDS

router = guarded("author", "lists", PROJECT)
edits = guarded("author", "lists", PROJECT, light=True)

ListName = Annotated[str, Path(max_length=limits.NAME_CHARS, examples=["city"])]
_FILE = {"schema": {"type": "string", "format": "binary"}, "example": "city,synonym\nNew York,nyc\n"}


class EntryBody(Body):
    value: StoredText
    synonyms: tuple[StoredText, ...] = Field((), fail_fast=True)

    def plain(self) -> Entry:
        return Entry(self.value, self.synonyms)


def _spelled_out(entry: object) -> object:
    return {"value": entry} if isinstance(entry, str) else entry


Entries = Annotated[
    list[Annotated[EntryBody, BeforeValidator(_spelled_out, json_schema_input_type=EntryBody | str)]],
    Field(max_length=limits.LIST_ENTRIES, fail_fast=True),
]


class ListBody(Body):
    model_config = example({"entries": ["boston", {"value": "New York", "synonyms": ["nyc"]}]})

    entries: Entries


class ListEdit(Body):
    model_config = example({"remove": ["boston"], "add": ["Boston", "Denver"]})

    remove: list[EntryBody | StoredText] = Field(
        [],
        max_length=limits.LIST_ENTRIES,
        fail_fast=True,
        description="Values; or whole entries as you read them, for a 412 if one has changed since.",
    )
    add: Entries = Field([], description="One with the words of an existing value adds its synonyms to it.")


class ListEdited(Revised):
    added: int
    removed: int


class StoredList(Revised):
    name: str
    entries: list[Entry]


class ListSummary(BaseModel):
    name: str
    entries: int


class Lists(Revised):
    lists: list[ListSummary]
    built_in: list[str] = Field(description="The built-in values, which a list of the same name would hide.")


@router.get("/lists")
async def list_lists(project: ProjectName, service: Server) -> Lists:
    compiled = await service.replica.compiled(project)
    lists = sorted(compiled.rules.lists.items())
    sizes = [ListSummary(name=name, entries=len(words.entries)) for name, words in lists]
    return Lists(revision=compiled.number, lists=sizes, built_in=list(KINDS))


@router.post("/lists/parse", openapi_extra={"requestBody": {"content": {"application/octet-stream": _FILE}}})
async def parse_list(
    project: ProjectName,
    request: Request,
    filename: Annotated[str, Query(max_length=1000, examples=["city.csv"])] = "",
    header: Annotated[bool | None, Query(description="Whether the first row holds names.")] = None,
    encoding: Annotated[Name | None, Query(description="By default detected.", examples=["utf-8"])] = None,
) -> ListFile:
    """The entries of a table or a text file, with a value and its synonyms in each row. Stores nothing."""
    data = await request.body()
    return read_word_list(data, filename, encoding=encoding, header=header)


@router.get("/lists/{name}")
async def get_list(project: ProjectName, name: ListName, service: Server, response: Response) -> StoredList:
    def read(session: Session, row: ProjectRow) -> StoredList:
        digest = revisions.list_digests(session, row, row.revision).get(name)
        if digest is None:
            raise missing_list(name)
        response.headers.update(etag(row.revision))
        return StoredList(revision=row.revision, name=name, entries=revisions.entries(session, digest))

    return await service.read(project, read)


@edits.put("/lists/{name}", responses=MAY_TAKE_LONG)
async def put_list(
    project: ProjectName, name: ListName, body: ListBody, service: Server, key: Caller, expected: IfMatch
) -> Revised:
    """Creates or replaces the list that rules call `@name`."""
    _check_name(name)
    entries = [entry.plain() for entry in body.entries]
    return Revised(**await service.edit(project, key, PutList(name=name, entries=entries), expected))


@edits.patch("/lists/{name}", responses=MAY_TAKE_LONG)
async def edit_list(
    project: ProjectName, name: ListName, body: ListEdit, service: Server, key: Caller, expected: IfMatch
) -> ListEdited:
    """Removes and adds entries, and leaves the others as they are now. Adding creates a missing list."""
    _check_name(name)
    remove = [entry if isinstance(entry, str) else entry.plain() for entry in body.remove]
    action = EditList(name=name, remove=remove, add=[entry.plain() for entry in body.add])
    return ListEdited(**await service.edit(project, key, action, expected))


@edits.delete("/lists/{name}", responses=MAY_TAKE_LONG)
async def delete_list(
    project: ProjectName, name: ListName, service: Server, key: Caller, expected: IfMatch
) -> Revised:
    """Refused while a rule uses the list."""
    return Revised(**await service.edit(project, key, RemoveList(name=name), expected))


def _check_name(name: str) -> None:
    if not is_name(name):
        raise InvalidInput(f"A rule could not write @{name}. Use letters, digits and _ in a list's name.")
