"""`/classify` and its batch form."""

from dataclasses import dataclass
from typing import Any

import orjson
from fastapi import Response
from pydantic import BaseModel, Field

from rulefuse import limits
from rulefuse.data.answer import Answer
from rulefuse.server.api.access import Caller, guarded, require
from rulefuse.server.api.answering import answer_many, answer_one
from rulefuse.server.api.fields import Body, MessageText, Name, Slug, TopK, example
from rulefuse.server.api.service import Server, Service
from rulefuse.server.services.snapshot import Snapshot
from rulefuse.server.store import projects
from rulefuse.server.store.keys import Key

router = guarded("classify", "classify", body_limit=limits.CLASSIFY_BODY_BYTES)


class Options(Body):
    project: Slug | None = Field(None, description="By default the key's project, else `default`.")
    intents: list[Name] | None = Field(
        None, fail_fast=True, description="Only these intents are in the running."
    )
    top_k: TopK = 5
    explain: bool = Field(False, description="Adds `explanation`. Needs an author's key.")


class ClassifyRequest(Options):
    model_config = example({"text": "show fares to Denver"})

    text: MessageText


class BatchRequest(Options):
    model_config = example({"texts": ["hello", "show fares to Denver"]})

    texts: list[MessageText] = Field(max_length=limits.BATCH_TEXTS)


@dataclass(kw_only=True)
class Classification(Answer):
    revision: int
    model: int | None


class Classifications(BaseModel):
    results: list[Classification]


@router.post("/classify", response_model=Classification)
async def classify(body: ClassifyRequest, service: Server, key: Caller) -> Response:
    """Says what a message means, and where the answer came from."""
    return Response(await classify_json(body, service, key), media_type="application/json")


@router.post("/classify/batch", response_model=Classifications)
async def classify_batch(body: BatchRequest, service: Server, key: Caller) -> Response:
    """Classifies many messages, all by the same revision and model."""
    snapshot = await _project(body, service, key)
    if body.explain:
        answers = await _explain(body.texts, body, service, snapshot)
    else:
        answers = await answer_many(
            service, snapshot, body.texts, snapshot.classifier.narrow(body.intents), body.top_k
        )
    results = [_reply(answer, snapshot) for answer in answers]
    return Response(orjson.dumps({"results": results}), media_type="application/json")


async def classify_json(body: ClassifyRequest, service: Service, key: Key) -> bytes:
    snapshot = await _project(body, service, key)
    if body.explain:
        [answer] = await _explain([body.text], body, service, snapshot)
    else:
        answer = await answer_one(
            service, snapshot, body.text, snapshot.classifier.narrow(body.intents), body.top_k
        )
    return orjson.dumps(_reply(answer, snapshot))


async def _project(options: Options, service: Service, key: Key) -> Snapshot:
    name = options.project or key.project or projects.DEFAULT
    require(key, "author" if options.explain else "classify", name)
    return await service.replica.snapshot(name)


async def _explain(texts: list[str], options: Options, service: Service, snapshot: Snapshot) -> list[Answer]:
    return await service.compute(
        lambda: snapshot.classifier.classify(texts, options.intents, options.top_k, True)
    )


def _reply(answer: Answer, snapshot: Snapshot) -> dict[str, Any]:
    reply = {**vars(answer), "revision": snapshot.compiled.number, "model": snapshot.model_number}
    if answer.explanation is None:
        del reply["explanation"]
    return reply
