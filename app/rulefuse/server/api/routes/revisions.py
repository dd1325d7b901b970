"""The history of rules and lists."""

from datetime import datetime
from difflib import unified_diff
from itertools import pairwise
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse.server.api.access import PROJECT, Caller, guarded
from rulefuse.server.api.fields import Id, IfMatch, Limit, Number, Offset, ProjectName, moment
from rulefuse.server.api.routes.jobs import MAY_TAKE_LONG
from rulefuse.server.api.routes.rules import Revised
from rulefuse.server.api.service import Server
from rulefuse.server.services.edits import Restore
from rulefuse.server.services.lists import ListChange, list_change
from rulefuse.server.store import revisions
from rulefuse.server.store.tables import ProjectRow, PushRow, RevisionRow

router = guarded("author", "revisions", PROJECT)
edits = guarded("author", "revisions", PROJECT, light=True)


# difflib takes time for lines times changes. Beyond this, the file is shown as replaced.
_DIFFED_CHANGES = 1_000


class Revision(BaseModel):
    revision: int
    summary: str
    key: str = Field(description="The id of the key that made it; `admin` is the server's own.")
    rules: int
    created_at: datetime


class Revisions(BaseModel):
    revisions: list[Revision]
    total: int
    since: datetime = Field(description="When the project was made, as revision 0.")
    state: int = Field(description="Changes with any edit, also of examples, settings or the live model.")
    pushed: dict[str, str] = Field(description="A digest of each file of the last push, for `rulefuse pull`.")


class RevisionDetail(Revision):
    text: str
    lists: list[str]
    against: int
    changed_lists: list[str]
    list_changes: list[ListChange]
    diff: str = Field(description="A unified diff of the rule file from `against` to this revision.")


@router.get("/revisions")
async def list_revisions(
    project: ProjectName, service: Server, limit: Limit = 100, offset: Offset = 0
) -> Revisions:
    """Newest first."""

    def read(session: Session, row: ProjectRow) -> Revisions:
        history = revisions.history(session, row, limit, offset)
        return Revisions(
            revisions=list(map(_describe, history)),
            total=row.revision,
            since=moment(row.created_at),
            state=row.version,
            pushed=push.digests if (push := session.get(PushRow, row.id)) else {},
        )

    return await service.read(project, read)


@router.get("/revisions/{number}")
async def get_revision(
    project: ProjectName,
    number: Number,
    service: Server,
    against: Annotated[
        Id | None,
        Query(description="By default the revision before. The live one shows what a restore does."),
    ] = None,
) -> RevisionDetail:
    def read(session: Session, row: ProjectRow) -> RevisionDetail:
        revision = revisions.get(session, row, number)
        both = (number - 1 if against is None else against), number
        old, new = (revisions.source(session, row, n).text for n in both)
        sides = [revisions.list_digests(session, row, n) for n in both]
        changed = sorted({name for name, _ in sides[0].items() ^ sides[1].items()})
        return RevisionDetail(
            **_describe(revision).model_dump(),
            text=new,
            lists=list(sides[1]),
            against=both[0],
            changed_lists=changed,
            list_changes=[
                list_change(
                    name, *(revisions.entries(session, s[name]) if name in s else None for s in sides)
                )
                for name in changed
            ],
            diff=_diff(old.splitlines(), new.splitlines(), *both),
        )

    return await service.read(project, read)


@edits.post("/revisions/{number}/restore", responses=MAY_TAKE_LONG)
async def restore_revision(
    project: ProjectName, number: Number, service: Server, key: Caller, expected: IfMatch
) -> Revised:
    """Makes a new revision with that one's rules and lists."""
    return Revised(**await service.edit(project, key, Restore(number=number), expected))


def _diff(old: list[str], new: list[str], before: int, after: int) -> str:
    names = f"revision {before}", f"revision {after}"
    if len(set(pairwise(old)) ^ set(pairwise(new))) <= _DIFFED_CHANGES:
        return "\n".join(unified_diff(old, new, *names, lineterm=""))
    head = [f"--- {names[0]}", f"+++ {names[1]}", f"@@ -1,{len(old)} +1,{len(new)} @@"]
    return "\n".join([*head, *(f"-{line}" for line in old), *(f"+{line}" for line in new)])


def _describe(row: RevisionRow) -> Revision:
    return Revision(
        revision=row.number,
        summary=row.summary,
        key=row.key,
        rules=row.rules,
        created_at=moment(row.created_at),
    )
