"""Answers messages: rules and the model's cheap stage on the event loop, the rest through the batcher."""

import asyncio
from collections.abc import Sequence

from rulefuse.data.answer import Answer
from rulefuse.data.query import Query
from rulefuse.server.api.service import Service
from rulefuse.server.services.snapshot import Snapshot

# A large batch gives way to other requests after this much text.
TURN_CHARS = 1_500


async def answer_one(service: Service, snapshot: Snapshot, text: str, query: Query) -> Answer:
    answer = await service.batcher.run(snapshot.classifier.plan(text, query))
    service.request_log.count(snapshot.name, answer.source, answer.reason)
    if snapshot.classifier.settings.keep_messages and answer.reason != "empty":
        service.message_buffer.note(snapshot.name, text)
    return answer


async def answer_many(
    service: Service, snapshot: Snapshot, texts: Sequence[str], query: Query
) -> list[Answer]:
    snapshot.classifier.narrow(query.intents)
    answers: list[Answer] = []
    while len(answers) < len(texts):
        turn, size = [], 0
        for text in texts[len(answers) :]:
            turn.append(answer_one(service, snapshot, text, query))
            size += max(len(text), 20)
            if size >= TURN_CHARS:
                break
        answers += await asyncio.gather(*turn)
    return answers
