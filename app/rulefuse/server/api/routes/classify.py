"""`/classify` and its batch form."""

import orjson
from fastapi import Request, Response
from pydantic import BaseModel, Field

from rulefuse import limits
from rulefuse.data.answer import Answer
from rulefuse.data.query import Query
from rulefuse.data.validation import MessageText
from rulefuse.server.api.access import Caller, guarded, served
from rulefuse.server.api.answering import answer_many, answer_one, explain
from rulefuse.server.api.body import unless_abandoned
from rulefuse.server.api.fields import Body, Slug, example
from rulefuse.server.api.service import Server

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
    """Says what a message means, and where the answer came from.

    Name the `project`, unless the key is tied to one. A project without rules or a model answers null.
    """
    snapshot = await served(service, key, body.project, "author" if body.explain else "classify")
    if body.explain:
        [answer] = await explain(service, snapshot, [body.text], body)
    else:
        answer = await answer_one(service, snapshot, body.text, body)
    return Response(orjson.dumps(answer.to_json()), media_type="application/json")


@router.post("/classify/batch", response_model=Classifications)
async def classify_batch(body: BatchRequest, request: Request, service: Server, key: Caller) -> Response:
    """Classifies many messages, all by the same revision and model."""
    snapshot = await served(service, key, body.project, "author" if body.explain else "classify")
    work = (explain if body.explain else answer_many)(service, snapshot, body.texts, body)
    results = [answer.to_json() for answer in await unless_abandoned(request.receive, work)]
    return Response(orjson.dumps({"results": results}), media_type="application/json")
