"""Unlabelled messages, to learn from and to label."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Path, Query
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.validation import MessageText, Name, StoredText
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import Body, Limit, Offset, ProjectName, example, moment
from rulefuse.server.api.routes.examples import Added, Deleted
from rulefuse.server.api.service import Server
from rulefuse.server.services.erasure import erase_user as erase
from rulefuse.server.store import erasure, messages, projects
from rulefuse.server.store.sqlite_file import empty_log
from rulefuse.server.store.tables import ProjectRow

router = guarded("author", "messages", PROJECT)


class MessagesBody(Body):
    model_config = example({"texts": ["any cheap seats to Boston?", "hiya"]})

    texts: list[StoredText] = Field(max_length=limits.MESSAGES, fail_fast=True)


class StoredMessage(BaseModel):
    id: int
    text: str
    times: int
    seen_at: datetime
    feedback: dict[str, Any] | None = Field(description="`right` and `intent`, as they were last sent.")


class Messages(BaseModel):
    messages: list[StoredMessage]
    total: int


@router.post("/messages", status_code=201)
async def add_messages(project: ProjectName, body: MessagesBody, service: Server) -> Added:
    """Training learns from them, and the inbox offers them for labelling. They do not expire."""

    def add(session: Session, row: ProjectRow) -> Added:
        if added := messages.upload(session, row, body.texts):
            projects.mark_edited(row)
        return Added(added=added, duplicates=len(body.texts) - added)

    return await service.write(project, add)


@router.get("/messages")
async def list_messages(
    project: ProjectName,
    service: Server,
    search: Annotated[MessageText | None, Query(description="A part of the text, in any case.")] = None,
    user: Annotated[Name | None, Query(description="Only those that this user sent.")] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Messages:
    """Newest first."""

    def read(session: Session, row: ProjectRow) -> Messages:
        wanted = messages.matching(row, search, user)
        page = [
            StoredMessage(id=m.id, text=m.text, times=m.times, seen_at=moment(m.seen_at), feedback=m.feedback)
            for m in messages.newest(session, row, limit, offset, *wanted)
        ]
        return Messages(messages=page, total=messages.count(session, row, *wanted))

    return await service.read(project, read)


@router.delete("/messages")
async def delete_messages(project: ProjectName, service: Server) -> Deleted:
    """Deletes all of the project's messages and kept conversations."""
    deleted = await service.write(project, erasure.clear)
    await service.compute(lambda: empty_log(service.database, wait_seconds=1))
    return Deleted(deleted=deleted)


@router.delete("/users/{user:path}")
async def erase_user(project: ProjectName, user: Annotated[Name, Path()], service: Server) -> erasure.Erased:
    """Deletes the user's messages, feedback and conversations, and the examples that were made from them."""
    erased = await service.change(project, lambda session, row: erase(session, row, user))
    await service.compute(lambda: empty_log(service.database, wait_seconds=1))
    return erased
