"""`/classify` and its batch form."""

import orjson
from fastapi import Response
from pydantic import BaseModel, Field

from rulefuse import limits
from rulefuse.data.answer import Answer
from rulefuse.data.query import Query
from rulefuse.data.validation import MessageText
from rulefuse.server.api.access import Caller, guarded, require
from rulefuse.server.api.answering import answer_many, answer_one
from rulefuse.server.api.fields import Body, Slug, example
from rulefuse.server.api.service import Server, Service
from rulefuse.server.services.snapshot import Snapshot
from rulefuse.server.store import projects
from rulefuse.server.store.keys import Key

router = guarded("classify", "classify", body_limit=limits.CLASSIFY_BODY_BYTES)


class Options(Body, Query):
    project: Slug | None = Field(None, description="By default the key's project, else `default`.")


class ClassifyRequest(Options):
    model_config = example({"text": "show fares to Denver"})

    text: MessageText


class BatchRequest(Options):
    model_config = example({"texts": ["hello", "show fares to Denver"]})

    texts: list[MessageText] = Field(max_length=limits.BATCH_TEXTS)


class Classifications(BaseModel):
    results: list[Answer]


@router.post("/classify", response_model=Answer)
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
        answers = await answer_many(service, snapshot, body.texts, body)
    results = [answer.to_json() for answer in answers]
    return Response(orjson.dumps({"results": results}), media_type="application/json")


async def classify_json(body: ClassifyRequest, service: Service, key: Key) -> bytes:
    snapshot = await _project(body, service, key)
    if body.explain:
        [answer] = await _explain([body.text], body, service, snapshot)
    else:
        answer = await answer_one(service, snapshot, body.text, body)
    return orjson.dumps(answer.to_json())


async def _project(options: Options, service: Service, key: Key) -> Snapshot:
    name = options.project or key.project or projects.DEFAULT
    require(key, "author" if options.explain else "classify", name)
    return await service.replica.snapshot(name)


async def _explain(texts: list[str], options: Options, service: Service, snapshot: Snapshot) -> list[Answer]:
    return await service.compute(lambda: snapshot.classifier.classify(texts, options))
