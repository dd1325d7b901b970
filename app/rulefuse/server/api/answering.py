"""Answers messages: rules and the model's cheap stage on the event loop, the rest through the batcher."""

import asyncio
from collections.abc import Sequence

from rulefuse.data.answer import Answer
from rulefuse.server.api.service import Service
from rulefuse.server.services.snapshot import Snapshot

# A large batch gives way to other requests after this much text.
TURN_CHARS = 1_500


async def answer_one(
    service: Service, snapshot: Snapshot, text: str, allowed: frozenset[str], top_k: int
) -> Answer:
    classifier = snapshot.classifier
    reading = classifier.read(text, allowed)
    prediction = None
    if reading.needs_model and (model := classifier.model):
        prediction = await service.batcher.predict(model, reading.message)
    answer = classifier.answer(reading, prediction, top_k)
    service.request_log.count(snapshot.name, answer.source, answer.reason)
    if snapshot.settings.keep_messages and reading.message.tokens:
        service.message_buffer.note(snapshot.name, text)
    return answer


async def answer_many(
    service: Service, snapshot: Snapshot, texts: Sequence[str], allowed: frozenset[str], top_k: int
) -> list[Answer]:
    answers: list[Answer] = []
    while len(answers) < len(texts):
        turn, size = [], 0
        for text in texts[len(answers) :]:
            turn.append(answer_one(service, snapshot, text, allowed, top_k))
            size += max(len(text), 20)
            if size >= TURN_CHARS:
                break
        answers += await asyncio.gather(*turn)
    return answers
