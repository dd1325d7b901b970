"""What traffic has to teach: the inbox, and suggested rules."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse.quality.inbox import Group, Topic, Unlabelled, review, with_entities
from rulefuse.quality.suggestions import MAX_SUGGESTIONS, Suggestion, suggest_rules
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import Limit, Offset, ProjectName
from rulefuse.server.api.service import Server
from rulefuse.server.store import examples, messages
from rulefuse.server.store.tables import ProjectRow
from rulefuse.training.data.background import background

router = guarded("author", "review", PROJECT)

REVIEWED = 5_000


class Inbox(BaseModel):
    groups: list[Group]
    topics: list[Topic] = Field(description="The refused messages by meaning, the largest group first.")
    total: int = Field(description="Groups among the messages reviewed.")
    messages: int = Field(description=f"Messages reviewed: the newest {REVIEWED:,} that are not examples.")


class Suggestions(BaseModel):
    suggestions: list[Suggestion]


@router.get("/inbox")
async def get_inbox(project: ProjectName, service: Server, limit: Limit = 50, offset: Offset = 0) -> Inbox:
    """Messages that would teach most come first, judged by the rules and the model that are live now."""

    def read(session: Session, row: ProjectRow) -> list[Unlabelled]:
        return [
            Unlabelled(m.id, m.text, m.times, m.uploaded) for m in messages.unlabelled(session, row, REVIEWED)
        ]

    waiting = await service.read(project, read)
    classifier = (await service.replica.current(project)).classifier
    found = review(classifier, waiting)
    page = slice(offset, offset + limit)
    groups, topics = (
        with_entities(classifier, found.groups[page]),
        with_entities(classifier, found.topics[page]),
    )
    return Inbox(groups=groups, topics=topics, total=len(found.groups), messages=len(waiting))


@router.get("/rules/suggestions")
async def get_suggestions(
    project: ProjectName,
    service: Server,
    limit: Annotated[int, Query(ge=1, le=MAX_SUGGESTIONS)] = 100,
) -> Suggestions:
    """Short patterns that are precise on the examples and cover what no rule does, best first."""
    labelled, unlabelled = await service.read(
        project, lambda s, row: (examples.everything(s, row), messages.texts(s, row))
    )
    rules = (await service.replica.current(project)).compiled.rules
    return Suggestions(suggestions=suggest_rules(labelled, unlabelled, rules, limit, background()))
