"""`/classify` and its batch form."""

from dataclasses import dataclass
from typing import Any

import orjson
from fastapi import Response
from pydantic import BaseModel, Field

from rulefuse import limits
from rulefuse.api.access import Caller, guarded, require
from rulefuse.api.answering import answer_many, answer_one
from rulefuse.api.fields import Body, MessageText, Name, Slug, TopK, example
from rulefuse.api.service import Server, Service
from rulefuse.api.serving import Serving
from rulefuse.inference.answer import Answer
from rulefuse.store import projects
from rulefuse.store.keys import Key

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
    serving = await _project(body, service, key)
    if body.explain:
        answers = await _explain(body.texts, body, service, serving)
    else:
        answers = await answer_many(
            service, serving, body.texts, serving.classifier.narrow(body.intents), body.top_k
        )
    results = [_reply(answer, serving) for answer in answers]
    return Response(orjson.dumps({"results": results}), media_type="application/json")


async def classify_json(body: ClassifyRequest, service: Service, key: Key) -> bytes:
    serving = await _project(body, service, key)
    if body.explain:
        [answer] = await _explain([body.text], body, service, serving)
    else:
        answer = await answer_one(
            service, serving, body.text, serving.classifier.narrow(body.intents), body.top_k
        )
    return orjson.dumps(_reply(answer, serving))


async def _project(options: Options, service: Service, key: Key) -> Serving:
    name = options.project or key.project or projects.DEFAULT
    require(key, "author" if options.explain else "classify", name)
    return await service.replica.serving(name)


async def _explain(texts: list[str], options: Options, service: Service, serving: Serving) -> list[Answer]:
    return await service.compute(
        lambda: serving.classifier.classify(texts, options.intents, options.top_k, True)
    )


def _reply(answer: Answer, serving: Serving) -> dict[str, Any]:
    reply = {**vars(answer), "revision": serving.compiled.number, "model": serving.model_number}
    if answer.explanation is None:
        del reply["explanation"]
    return reply
