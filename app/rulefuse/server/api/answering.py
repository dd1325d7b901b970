"""Answers messages: rules and the model's cheap stage on the event loop, the rest through the batcher."""

import asyncio
from collections.abc import Sequence

from rulefuse.data.answer import Answer
from rulefuse.data.query import Query
from rulefuse.data.traffic import Served
from rulefuse.server.api.heavy import is_heavy_batch, is_heavy_message
from rulefuse.server.api.service import Service
from rulefuse.server.services.snapshot import Snapshot

# A large batch gives way to other requests after this much text.
TURN_CHARS = 1_500
# With `multiple`, which classifies every run of clauses, a text costs up to six times as much.
MULTIPLE_TURN_CHARS = 250


async def answer_one(service: Service, snapshot: Snapshot, text: str, query: Query) -> Answer:
    if is_heavy_message(text, query):
        service.offload(snapshot.name, serving=True)
    answer = await service.batcher.run(snapshot.classifier.plan(text, query))
    _record(service, snapshot, answer, query)
    return answer


async def answer_many(
    service: Service, snapshot: Snapshot, texts: Sequence[str], query: Query
) -> list[Answer]:
    snapshot.classifier.narrow(query.intents)
    if is_heavy_batch(texts, query):
        service.offload(snapshot.name, serving=True)
    answers: list[Answer] = []
    while len(answers) < len(texts):
        turn, size = [], 0
        for text in texts[len(answers) :]:
            turn.append(asyncio.create_task(service.batcher.run(snapshot.classifier.plan(text, query))))
            size += max(len(text), 20)
            if size >= (MULTIPLE_TURN_CHARS if query.multiple else TURN_CHARS):
                break
        try:
            answers += await asyncio.gather(*turn)
        finally:
            for task in turn:  # If one has failed, the others must not hold up the queue.
                task.cancel()
    for answer in answers:
        _record(service, snapshot, answer, query)
    return answers


async def explain(service: Service, snapshot: Snapshot, texts: Sequence[str], query: Query) -> list[Answer]:
    if is_heavy_batch(texts, query):
        service.offload(snapshot.name)
    return await service.compute(lambda: snapshot.classifier.classify(texts, query), service.explaining)


def _record(service: Service, snapshot: Snapshot, answer: Answer, query: Query) -> None:
    kept = None
    if snapshot.classifier.settings.keep_messages and query.keep and answer.reason != "empty":
        kept = Served(
            answer.text, answer.intent, answer.confidence, answer.source, query.user, query.conversation
        )
    service.record(snapshot.name, answer.source, answer.reason, answer.intent, kept)
