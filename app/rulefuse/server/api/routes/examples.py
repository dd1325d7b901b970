"""Labelled examples."""

from typing import Annotated, Any, Self

from fastapi import Query
from pydantic import BaseModel, Field, model_validator
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.example import Example, ExampleOrigin, Mark, in_order
from rulefuse.data.validation import Name, StoredText, annotation_fault, validated
from rulefuse.errors import StaleRevision
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import Body, Id, Limit, Number, Offset, ProjectName, example, remarks
from rulefuse.server.api.service import Server
from rulefuse.server.services.examples import Conflicting, conflicts, take_over
from rulefuse.server.services.summaries import held_out
from rulefuse.server.store import examples
from rulefuse.server.store.tables import ExampleRow, ProjectRow

router = guarded("author", "examples", PROJECT)


class MarkBody(Body):
    """An entity at `text[start:end]`, in code points."""

    name: Name
    start: Id
    end: Id
    value: StoredText | None = None
    role: Name | None = None
    group: Name | None = None


Annotations = Annotated[tuple[MarkBody, ...], Field(max_length=limits.ANNOTATIONS, fail_fast=True)]


class ExampleBody(Body):
    text: StoredText
    intent: Name | None = Field(description="Null means out of scope.")
    test: bool = Field(False, description="A test is never trained on; new models are judged by it.")
    entities: Annotations = ()
    origin: ExampleOrigin = Field(
        "written",
        description="`traffic` and `sample` are real messages, picked for their doubt or at random.",
    )

    @model_validator(mode="after")
    def _annotations_fit(self) -> Self:
        for annotation in self._marks():
            if fault := annotation_fault(annotation, self.text):
                raise ValueError(f"The entity {annotation.name!r} {fault}.")
        return self

    def _marks(self) -> tuple[Mark, ...]:
        return in_order(Mark(**vars(annotation)) for annotation in self.entities) if self.entities else ()

    def plain(self) -> Example:
        return Example(self.text, self.intent, self.test, self._marks(), self.origin).trimmed()


class ExamplesBody(Body):
    model_config = example(
        {
            "examples": [
                {"text": "how much is a ticket to Denver", "intent": "airfare"},
                {"text": "what does the flight cost", "intent": "airfare"},
                {"text": "good morning", "intent": "greet"},
                {"text": "hello there", "intent": "greet"},
            ]
        }
    )

    examples: list[ExampleBody] = Field(max_length=limits.EXAMPLES, fail_fast=True)
    relabel: bool = Field(False, description="Each text leaves any other intent that it has.")


class ExampleFields(Body):
    text: StoredText = Field(default_factory=str)
    intent: Name | None = None
    test: bool = False
    entities: Annotations = ()
    origin: ExampleOrigin = "written"

    def describes(self, stored: Example) -> bool:
        given = vars(self) | {"entities": in_order(Mark(**vars(annotation)) for annotation in self.entities)}
        return all(given[name] == getattr(stored, name) for name in self.model_fields_set)


class ExampleChange(ExampleFields):
    """Fields left out keep their values. Annotations follow their words into a new text."""

    model_config = example({"test": True})

    was: ExampleFields | None = Field(None, description="Fields as you read them: a 412 if one has changed.")


class StoredExample(BaseModel):
    id: int
    text: str
    intent: str | None
    test: bool
    entities: list[dict[str, Any]] = Field(description="As they were sent: `name`, `start`, `end` and so on.")
    origin: ExampleOrigin
    held_out: bool = Field(
        False,
        description="Not trained on, since a test has the same words.",
        exclude_if=lambda held: not held,
    )

    @classmethod
    def of(cls, row: ExampleRow, held_out: bool = False) -> Self:
        fields = {
            "id": row.id,
            "text": row.text,
            "intent": row.intent,
            "test": row.test,
            "origin": row.origin,
        }
        return cls.model_validate({**fields, "entities": row.entities or [], "held_out": held_out})


CONFLICTS = remarks("Those of the texts that now stand under several intents.")


class ChangedExample(StoredExample):
    conflicts: list[Conflicting] = CONFLICTS


class Examples(BaseModel):
    examples: list[StoredExample]
    total: int


class Added(BaseModel):
    added: int
    duplicates: int
    conflicts: list[Conflicting] = CONFLICTS


class Deleted(BaseModel):
    deleted: int


@router.post("/examples", status_code=201)
async def add_examples(project: ProjectName, body: ExamplesBody, service: Server) -> Added:
    """Adds the pairs of text and intent that the project does not hold yet."""

    def add(session: Session, row: ProjectRow) -> Added:
        given = [example.plain() for example in body.examples]
        if body.relabel:
            take_over(session, row, given)
        added = examples.add(session, row, given)
        clashing = conflicts(session, row, (example.text for example in given))
        return Added(added=added, duplicates=len(given) - added, conflicts=clashing)

    return await service.change(project, add)


@router.get("/examples")
async def list_examples(
    project: ProjectName,
    service: Server,
    intent: Name | None = None,
    out_of_scope: bool = False,
    test: bool | None = None,
    origin: ExampleOrigin | None = None,
    search: Annotated[StoredText | None, Query(description="Part of the text.")] = None,
    text: Annotated[StoredText | None, Query(description="The whole text, in any case.")] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Examples:
    conditions = examples.matching(intent, out_of_scope, test, search, origin, text)

    def read(session: Session, row: ProjectRow) -> Examples:
        page = examples.page(session, row, conditions, limit, offset)
        total = examples.count(session, row, *conditions)
        held = held_out(session, row, page)
        return Examples(examples=[StoredExample.of(e, e.id in held) for e in page], total=total)

    return await service.read(project, read)


@router.patch("/examples/{id}")
async def change_example(
    project: ProjectName, id: Number, body: ExampleChange, service: Server
) -> ChangedExample:
    def change(session: Session, row: ProjectRow) -> ChangedExample:
        stored = examples.get(session, row, id)
        old = examples.plain(stored)
        if body.was and not body.was.describes(old):
            now = StoredExample.of(stored).model_dump()
            raise StaleRevision("The example was changed meanwhile. Read it, and edit again.", example=now)
        if "text" in body.model_fields_set and "entities" not in body.model_fields_set:
            old = old.reworded(body.text)
        fields = old.to_json() | body.model_dump(exclude_unset=True, exclude={"was"})
        examples.replace(session, row, stored, validated(ExampleBody, fields).plain())
        reply = ChangedExample.of(stored)
        reply.conflicts = conflicts(session, row, [stored.text])
        return reply

    return await service.change(project, change)


@router.delete("/examples/{id}", status_code=204)
async def delete_example(project: ProjectName, id: Number, service: Server) -> None:
    await service.change(project, lambda s, row: examples.remove(s, row, [examples.get(s, row, id).id]))


@router.delete("/examples")
async def delete_examples(
    project: ProjectName, intent: Annotated[Name, Query(examples=["greet"])], service: Server
) -> Deleted:
    """Deletes all examples of one intent."""

    def remove(session: Session, row: ProjectRow) -> Deleted:
        ids = examples.ids_of(session, row, intent)
        examples.remove(session, row, ids)
        return Deleted(deleted=len(ids))

    return await service.change(project, remove)
