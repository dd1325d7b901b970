"""Decisions on the inbox's messages: a label, a dismissal, and undoing either."""

import time
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.answer import Origin
from rulefuse.data.validation import Name, StoredText, validated
from rulefuse.errors import Conflict
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import Body, Id, ProjectName, example, remarks
from rulefuse.server.api.routes.examples import Added, Annotations, Deleted, ExampleBody
from rulefuse.server.api.routes.feedback import Verdict
from rulefuse.server.api.service import Server, Service
from rulefuse.server.services import labelling
from rulefuse.server.services.examples import conflicts
from rulefuse.server.store import examples, messages, models
from rulefuse.server.store.tables import ExampleRow, ProjectRow

router = guarded("author", "messages", PROJECT)

_MOST = 10_000


class Selection(Body):
    model_config = example({"ids": [2]})

    ids: list[Id] = Field(min_length=1, max_length=_MOST)


class Labelling(Selection):
    model_config = example({"ids": [1], "intent": "airfare"})

    intent: Name | None = Field(description="Null means out of scope.")
    entities: dict[Id, Annotations] = Field(
        {}, description="Annotations for the examples, by the id of the message."
    )
    origin: Literal["traffic", "sample"] | None = Field(
        None, description="By default `sample` for one of the inbox's random picks that is labelled alone."
    )
    create: bool = Field(True, description="If false, an intent that the project lacks is a 409.")


class Labelled(Added):
    earlier: list[dict[str, Any]] = remarks("The examples that had these words, which an undo puts back.")


class ServedAnswer(Body):
    """The answer that the message last got. `intent` is null for a fallback."""

    intent: Name | None
    confidence: float = Field(ge=0, le=1)
    source: Origin


class Returned(Body):
    """A message as the inbox gave it."""

    text: StoredText
    times: Id = Field(1, le=2**40)
    uploaded: bool = Field(True, description="If false, it expires as kept traffic does.")
    seen_at: datetime | None = None
    served: ServedAnswer | None = None
    feedback: Verdict | None = None

    def columns(self) -> dict[str, Any]:
        now = time.time()
        return {
            **self.model_dump(include={"text", "times", "uploaded"}),
            **(self.served.model_dump() if self.served else {}),
            "seen_at": min(self.seen_at.timestamp(), now) if self.seen_at else now,
            "feedback": self.feedback and self.feedback.to_json(),
        }


class Restoring(Body):
    model_config = example({"messages": [{"text": "any cheap seats to Boston?"}], "intent": "airfare"})

    messages: list[Returned] = Field(min_length=1, max_length=_MOST, fail_fast=True)
    intent: Name | None = Field(None, description="If it is sent, the examples of that label are deleted.")
    earlier: list[ExampleBody] = Field(
        [], max_length=limits.EXAMPLES, fail_fast=True, description="From the label's reply."
    )


class Restored(BaseModel):
    ids: list[int]


@router.post("/messages/label")
async def label_messages(project: ProjectName, body: Labelling, service: Server) -> Labelled:
    """Turns the messages into examples of the intent."""
    if not (body.create or body.intent is None or await _has_intent(service, project, body.intent)):
        raise Conflict(f"The project has no intent {body.intent!r}. It may have been renamed or deleted.")

    def label(session: Session, row: ProjectRow) -> Labelled:
        shared = {"intent": body.intent, "origin": body.origin or labelling.origin_of(session, row, body.ids)}
        disputed = messages.disputed(session, row)
        texts = messages.take(session, row, body.ids)
        given = [
            validated(ExampleBody, {"text": text, "entities": body.entities.get(id, ()), **shared}).plain()
            for id, text in zip(sorted(set(body.ids)), texts, strict=True)
        ]
        added, earlier = labelling.store(session, row, given, disputed)
        return Labelled(
            added=added,
            duplicates=len(texts) - added,
            conflicts=conflicts(session, row, texts) if earlier else [],
            earlier=[example.to_json() for example in earlier],
        )

    return await service.change(project, label)


async def _has_intent(service: Service, project: str, intent: str) -> bool:
    if await service.read(project, lambda s, row: examples.count(s, row, ExampleRow.intent == intent)):
        return True
    ruled = (await service.replica.compiled(project)).rules.intents
    return intent in ruled or intent in (await service.read(project, models.live_labels) or ())


@router.post("/messages/dismiss")
async def dismiss_messages(project: ProjectName, body: Selection, service: Server) -> Deleted:
    """Deletes these messages."""
    return Deleted(deleted=await service.write(project, lambda s, row: messages.dismiss(s, row, body.ids)))


@router.post("/messages/restore")
async def restore_messages(project: ProjectName, body: Restoring, service: Server) -> Restored:
    """Undoes a label or a dismissal. The messages get new ids."""

    def restore(session: Session, row: ProjectRow) -> Restored:
        if "intent" in body.model_fields_set:
            texts = [m.text for m in body.messages] + [example.text for example in body.earlier]
            messages.unlabel(session, row, texts, body.intent)
        examples.add(session, row, [example.plain() for example in body.earlier], exact=True)
        return Restored(ids=messages.restore(session, row, [m.columns() for m in body.messages]))

    return await service.change(project, restore)
