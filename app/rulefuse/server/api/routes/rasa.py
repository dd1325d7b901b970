"""Rasa's HTTP protocol. These routes guard themselves, because its clients put the key in three places."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field

from rulefuse import limits
from rulefuse.data.query import Query as ClassifyQuery
from rulefuse.data.validation import MessageText
from rulefuse.errors import InvalidInput, Unauthenticated, Unavailable
from rulefuse.formats.vendors.rasa_wire import RANKING_LENGTH, answer_reply, payload_reply
from rulefuse.server.api.access import KEYED, PROJECT, admit, bearer, served
from rulefuse.server.api.answering import answer_one
from rulefuse.server.api.body import parse_json, read_body
from rulefuse.server.api.fields import ProjectName, example
from rulefuse.server.api.routes.health import VERSION
from rulefuse.server.api.service import Server, Service
from rulefuse.server.services.snapshot import Snapshot
from rulefuse.server.store import jobs

PROTOCOL = "3.6.21"
# A body that brings its own key is parsed before anyone is known to have sent it.
KEYLESS_BODY_BYTES = 2**20


class ParseRequest(BaseModel):
    """Other fields, such as `message_id`, are ignored."""

    model_config = example({"text": "show fares to Denver"})

    text: MessageText


class RasaIntent(BaseModel):
    name: str
    confidence: float


class RasaEntity(BaseModel):
    entity: str
    value: Any
    start: int
    end: int
    confidence_entity: float
    extractor: str
    role: str | None = None
    group: str | None = None
    additional_info: dict[str, Any] | None = Field(
        None, description="A built-in value, as Duckling gives it."
    )


class Parsed(BaseModel):
    text: str
    intent: RasaIntent
    entities: list[RasaEntity]
    intent_ranking: list[RasaIntent]
    response_selector: dict[str, Any] = Field({}, description="For retrieval intents, such as `faq/hours`.")


class RasaStatus(BaseModel):
    model_file: str
    model_id: str = Field(description="Changes with the revision and the model.")
    num_active_training_jobs: int


class RasaVersion(BaseModel):
    version: str = Field(PROTOCOL, description="Of the protocol: clients compare it with Rasa's releases.")
    minimum_compatible_version: str = PROTOCOL
    rulefuse: str = VERSION


Token = Annotated[str | None, Query(description="The key, for clients that cannot set a header.")]

_BODY = {"required": True, "content": {"application/json": {"schema": ParseRequest.model_json_schema()}}}

_QUERY = ClassifyQuery(top_k=RANKING_LENGTH)
_routes = APIRouter(tags=["Rasa's protocol"])


@_routes.post("/model/parse", response_model=Parsed, dependencies=KEYED, openapi_extra={"requestBody": _BODY})
async def parse(request: Request, service: Server, token: Token = None) -> Response:
    """Classifies a message, or unpacks a button's payload. The key may also be `token` in the body."""
    scope, receive = request.scope, request.receive
    if token or bearer(scope):
        key, body = await admit(service, scope, receive, "classify", limits.CLASSIFY_BODY_BYTES, token)
        fields, snapshot = _fields(body), await served(service, key, request.path_params.get("project"))
    else:
        fields = _fields(await read_body(scope, receive, KEYLESS_BODY_BYTES))
        snapshot = await _project(request, service, fields and fields.get("token"))
    if fields is None:
        raise InvalidInput('The body must be JSON such as {"text": "hello"}.')
    if request.query_params.get("emulation_mode"):
        raise InvalidInput("There is no emulation_mode: replies come only in Rasa's own form.")
    text, classifier = ParseRequest.model_validate(fields).text, snapshot.classifier
    reply = payload_reply(text, classifier.intents, classifier.responses)
    if reply is None:
        answer = await answer_one(service, snapshot, text, _QUERY)
        reply = answer_reply(answer, classifier.settings, classifier.responses)
    return Response(reply, media_type="application/json")


@_routes.get("/status", dependencies=KEYED)
async def status(request: Request, service: Server, token: Token = None) -> RasaStatus:
    """What is being served. Like parsing, it goes on without the database."""
    snapshot = await _project(request, service, token or bearer(request.scope))
    training = 0
    if service.replica.link.connected:
        with suppress(Unavailable):
            rows = await service.read(snapshot.name, lambda s, row: jobs.recent(s, row, "train", 100, 0))
            training = sum(row.status in jobs.OPEN for row in rows)
    return RasaStatus(
        model_file=snapshot.name,
        model_id=f"revision-{snapshot.compiled.number}-model-{snapshot.classifier.model_number or 0}",
        num_active_training_jobs=training,
    )


@_routes.get("/version")
async def version() -> RasaVersion:
    """Needs no key, and is the same whether or not the project exists."""
    return RasaVersion()


async def _project(request: Request, service: Service, secret: object) -> Snapshot:
    if not secret or not isinstance(secret, str):
        raise Unauthenticated(
            'Send a key as `?token=KEY`, as "token" in the JSON body, or as `Authorization: Bearer KEY`.'
        )
    return await served(service, await service.authenticate(secret), request.path_params.get("project"))


def _fields(body: bytes) -> dict[str, Any] | None:
    """Whatever the body's content type: Opsdroid declares none."""
    try:
        fields = parse_json(body)
    except InvalidInput:
        return None
    return fields if isinstance(fields, dict) else None


async def _named(project: ProjectName) -> None:
    """Checks and documents the path's parameter, which the routes do not have at the root."""


router = APIRouter()
router.include_router(_routes, prefix=PROJECT, dependencies=[Depends(_named)])
router.include_router(_routes)
