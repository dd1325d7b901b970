"""The history of rules and lists."""

from datetime import datetime
from difflib import unified_diff

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse.api.access import PROJECT, Caller, guarded
from rulefuse.api.fields import IfMatch, Limit, Number, Offset, ProjectName, moment
from rulefuse.api.routes.jobs import MAY_TAKE_LONG
from rulefuse.api.routes.rules import Revised
from rulefuse.api.service import Server
from rulefuse.jobs.edits import Restore
from rulefuse.store import revisions
from rulefuse.store.tables import ProjectRow, RevisionRow

router = guarded("author", "revisions", PROJECT)


class Revision(BaseModel):
    revision: int
    summary: str
    key: str = Field(description="The id of the key that made it; `admin` is the server's own.")
    rules: int
    created_at: datetime


class Revisions(BaseModel):
    revisions: list[Revision]
    total: int


class RevisionDetail(Revision):
    text: str
    lists: list[str]
    changed_lists: list[str]
    diff: str = Field(description="A unified diff of the rule file against the revision before.")


@router.get("/revisions")
async def list_revisions(
    project: ProjectName, service: Server, limit: Limit = 100, offset: Offset = 0
) -> Revisions:
    """Newest first."""

    def read(session: Session, row: ProjectRow) -> Revisions:
        history = revisions.history(session, row, limit, offset)
        return Revisions(revisions=[_describe(revision) for revision in history], total=row.revision)

    return await service.read(project, read)


@router.get("/revisions/{number}")
async def get_revision(project: ProjectName, number: Number, service: Server) -> RevisionDetail:
    def read(session: Session, row: ProjectRow) -> RevisionDetail:
        revision = revisions.get(session, row, number)
        old, new = (revisions.source(session, row, n).text for n in (number - 1, number))
        old_lists, lists = (revisions.list_digests(session, row, n) for n in (number - 1, number))
        names = f"revision {number - 1}", f"revision {number}"
        return RevisionDetail(
            **_describe(revision).model_dump(),
            text=new,
            lists=list(lists),
            changed_lists=sorted({name for name, _ in old_lists.items() ^ lists.items()}),
            diff="\n".join(unified_diff(old.splitlines(), new.splitlines(), *names, lineterm="")),
        )

    return await service.read(project, read)


@router.post("/revisions/{number}/restore", responses=MAY_TAKE_LONG)
async def restore_revision(
    project: ProjectName, number: Number, service: Server, key: Caller, expected: IfMatch
) -> Revised:
    """Makes a new revision with that one's rules and lists."""
    return Revised(**await service.edit(project, key, Restore(number=number), expected))


def _describe(row: RevisionRow) -> Revision:
    return Revision(
        revision=row.number,
        summary=row.summary,
        key=row.key,
        rules=row.rules,
        created_at=moment(row.created_at),
    )
