"""Changes of many examples at once, and renaming intents."""

from typing import Self

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from rulefuse.data.example import Example, ExampleOrigin
from rulefuse.data.validation import Name, StoredText
from rulefuse.server.api.access import PROJECT, Caller, guarded
from rulefuse.server.api.fields import Body, Id, IfMatch, ProjectName, example, remarks
from rulefuse.server.api.routes.examples import CONFLICTS, Deleted
from rulefuse.server.api.routes.jobs import MAY_TAKE_LONG
from rulefuse.server.api.routes.rules import Revised
from rulefuse.server.api.service import Server
from rulefuse.server.services.edits import RenameIntent
from rulefuse.server.services.examples import Conflicting, change, conflicts, set_aside, untrained_intents
from rulefuse.server.store import examples
from rulefuse.server.store.tables import ExampleRow, ProjectRow

router = guarded("author", "examples", PROJECT)
edits = guarded("author", "examples", PROJECT, light=True)


class ExampleFilter(Body):
    """As in `GET P/examples`."""

    intent: Name | None = Field(None, description="Null means out of scope, as it does in an example.")
    out_of_scope: bool = False
    test: bool | None = None
    search: StoredText | None = None
    origin: ExampleOrigin | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        out_of_scope = self.out_of_scope or "intent" in self.model_fields_set
        return examples.matching(self.intent, out_of_scope, self.test, self.search, self.origin)


class ExampleSelection(Body):
    model_config = example({"where": {"search": "good night"}})

    ids: list[Id] | None = Field(None, max_length=10_000, fail_fast=True)
    where: ExampleFilter | None = Field(None, description="All examples that fit.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.ids is None) == (self.where is None):
            raise ValueError("Choose the examples with either `ids` or `where`.")
        return self

    def find(self, session: Session, project: ProjectRow) -> tuple[dict[int, Example], list[int]]:
        """The examples, and the ids that are gone."""
        conditions = self.where.conditions() if self.where else [ExampleRow.id.in_(self.ids or [])]
        found = examples.by_id(session, project, *conditions)
        return found, [wanted for wanted in self.ids or () if wanted not in found]


class BulkChange(ExampleSelection):
    """Fields left out keep their values."""

    model_config = example({"ids": [1], "test": False})

    intent: Name | None = Field(None, description="Null means out of scope.")
    test: bool = False

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.model_fields_set & {"intent", "test"}:
            raise ValueError("Give the new `intent`, `test`, or both.")
        return self


class BulkDeleted(Deleted):
    missing: list[int]


class BulkChanged(BaseModel):
    changed: int
    merged: int = Field(
        description="Of those, how many came to repeat another example, and became one with it."
    )
    missing: list[int]
    conflicts: list[Conflicting] = CONFLICTS
    untrained_intents: list[str] = remarks("The live model does not know these. Train, or rename instead.")


class SplitBody(Body):
    model_config = example({"share": 0.2})

    share: float = Field(0.2, gt=0, lt=1)
    seed: int = Field(0, ge=0, lt=2**32)


class SetAside(BaseModel):
    set_aside: int
    ids: list[int]
    tests: int = Field(description="In all, now.")
    too_small: list[str] = Field(description="Intents with too few examples to spare one.")


class RenameBody(Body):
    model_config = example({"from": "greet", "to": "greeting"})

    old: Name = Field(alias="from")
    new: Name = Field(alias="to")

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if self.old == self.new:
            raise ValueError("The new name is the same as the old one.")
        return self


class Renamed(Revised):
    merged: bool
    examples: int
    rules: int


@router.post("/examples/change")
async def change_examples(project: ProjectName, body: BulkChange, service: Server) -> BulkChanged:
    """Relabels examples, or makes them tests or ordinary ones."""

    def write(session: Session, row: ProjectRow) -> BulkChanged:
        chosen, missing = body.find(session, row)
        fields = body.model_dump(include={"intent", "test"}, exclude_unset=True)
        changed, merged = change(session, row, chosen, fields)
        return BulkChanged(
            changed=changed,
            merged=merged,
            missing=missing,
            conflicts=conflicts(session, row, (found.text for found in chosen.values())),
            untrained_intents=untrained_intents(session, row),
        )

    return await service.change(project, write)


@router.post("/examples/delete")
async def delete_selected_examples(
    project: ProjectName, body: ExampleSelection, service: Server
) -> BulkDeleted:
    def write(session: Session, row: ProjectRow) -> BulkDeleted:
        chosen, missing = body.find(session, row)
        examples.remove(session, row, list(chosen))
        return BulkDeleted(deleted=len(chosen), missing=missing)

    return await service.change(project, write)


@router.post("/examples/split")
async def split_examples(project: ProjectName, service: Server, body: SplitBody | None = None) -> SetAside:
    """Makes tests of each intent's examples, until they are that share of it. Train again before scoring."""
    asked = body or SplitBody()

    def write(session: Session, row: ProjectRow) -> SetAside:
        found = set_aside(session, row, asked.share, asked.seed)
        tests = examples.count(session, row, ExampleRow.test.is_(True))
        return SetAside(set_aside=len(found.chosen), ids=found.chosen, tests=tests, too_small=found.too_small)

    return await service.change(project, write)


@edits.post("/intents/rename", responses=MAY_TAKE_LONG)
async def rename_intent(
    project: ProjectName, body: RenameBody, service: Server, key: Caller, expected: IfMatch
) -> Renamed:
    """In the examples, the rules and the models at once. Onto an existing intent, it merges."""
    return Renamed(**await service.edit(project, key, RenameIntent(old=body.old, new=body.new), expected))
