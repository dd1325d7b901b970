"""What traffic has to teach: the inbox, and suggested rules."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Self

from fastapi import Query
from pydantic import BaseModel, Field

from rulefuse.data.answer import Entity, Origin, Ranked
from rulefuse.quality.inbox import Doubt, Group, Topic, Unlabelled, review, tagged
from rulefuse.quality.suggestions import MAX_SUGGESTIONS, Suggestion, suggest_rules
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import Limit, Offset, ProjectName, moment
from rulefuse.server.api.routes.labels import ServedAnswer
from rulefuse.server.api.service import Server
from rulefuse.server.store import examples, messages, turns
from rulefuse.training.data.background import background

router = guarded("author", "review", PROJECT)


class EarlierTurn(BaseModel):
    text: str | None = Field(description="Null if the message has been deleted.")
    intent: str | None = Field(description="Its label, or else the answer that it got.")


class InboxMessage(BaseModel):
    id: int
    text: str
    times: int
    uploaded: bool
    seen_at: datetime
    entities: tuple[Entity, ...] = Field(description="Those of the answer that it gets now.")
    served: ServedAnswer | None = Field(description="Null if it was never classified.")
    feedback: dict[str, Any] | None = Field(description="`right` and `intent`, as they were last sent.")
    history: list[EarlierTurn] = Field(description="The last turns before it, if it came in a conversation.")

    @classmethod
    def of(cls, message: Unlabelled, row: messages.Waiting, earlier: Sequence[turns.KeptTurn]) -> Self:
        served = row.source and ServedAnswer.model_validate(row, from_attributes=True)
        kept = {"seen_at": moment(row.seen_at), "served": served, "feedback": row.feedback}
        history = [EarlierTurn(text=turn.text, intent=turn.intent) for turn in earlier]
        return cls(**vars(message) | kept, history=history)


class InboxGroup(BaseModel):
    """Messages that are nearly the same, and the answer that the first gets now."""

    messages: list[InboxMessage]
    sample: bool = Field(description="Picked at random, to measure the bot's quality.")
    doubt: Doubt
    intent: str | None
    source: Origin
    guesses: list[Ranked]
    uncertainty: float


class InboxTopic(BaseModel):
    name: str = Field(description="A suggestion.")
    nearest: str | None = Field(description="The intent that most of the messages came closest to.")
    messages: list[InboxMessage]


class Inbox(BaseModel):
    groups: list[InboxGroup]
    topics: list[InboxTopic] = Field(description="The refused messages by meaning, the largest group first.")
    total: int = Field(
        description="Groups among the messages reviewed. Without topics, a later page may find a few more."
    )
    messages: int = Field(description=f"Messages reviewed: at most {messages.REVIEWED:,}, the newest.")


class Suggestions(BaseModel):
    suggestions: list[Suggestion]


@router.get("/inbox")
async def get_inbox(
    project: ProjectName,
    service: Server,
    limit: Limit = 50,
    offset: Offset = 0,
    with_topics: Annotated[bool, Query(alias="topics", description="False is quicker.")] = True,
) -> Inbox:
    """Feedback comes first, then the answers that are likeliest wrong now, mixed with random samples."""
    rows = {row.id: row for row in await service.read(project, messages.unlabelled)}
    if not rows:
        return Inbox(groups=[], topics=[], total=0, messages=0)
    waiting = [
        Unlabelled(m.id, m.text, m.times, m.uploaded, feedback=bool(m.feedback)) for m in rows.values()
    ]
    classifier = (await service.replica.current(project)).classifier
    found = review(classifier, waiting, with_topics, offset + limit)
    groups, topics = found.groups[offset:], found.topics[offset : offset + limit]
    sets: list[Group | Topic] = [*groups, *topics]
    shown = tagged(classifier, (message for one in sets for message in one.messages))
    earlier = await service.read(project, lambda session, row: turns.earlier(session, row, shown.keys()))
    described = {id: InboxMessage.of(message, rows[id], earlier.get(id, ())) for id, message in shown.items()}

    def fields(one: Group | Topic) -> dict[str, Any]:
        return vars(one) | {"messages": [described[message.id] for message in one.messages]}

    return Inbox(
        groups=[InboxGroup(**fields(group)) for group in groups],
        topics=[InboxTopic(**fields(topic)) for topic in topics],
        total=found.total,
        messages=len(waiting),
    )


@router.get("/rules/suggestions")
async def get_suggestions(
    project: ProjectName,
    service: Server,
    limit: Annotated[int, Query(ge=1, le=MAX_SUGGESTIONS)] = 100,
) -> Suggestions:
    """Short patterns that are precise on the examples and cover what no rule does, best first."""
    labelled, unlabelled = await service.read(
        project, lambda s, row: (examples.unannotated(s, row), messages.texts(s, row))
    )
    rules = (await service.replica.compiled(project)).rules
    return Suggestions(suggestions=suggest_rules(labelled, unlabelled, rules, limit, background()))
