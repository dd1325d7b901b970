"""What the bot says for each intent."""

from typing import Annotated

from fastapi import Path
from pydantic import BaseModel
from sqlalchemy.orm import Session

from rulefuse.data.validation import Name, ResponseText
from rulefuse.errors import NotFound
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import Body, ProjectName, example
from rulefuse.server.api.service import Server
from rulefuse.server.store import examples, responses, revisions
from rulefuse.server.store.tables import ProjectRow

router = guarded("author", "responses", PROJECT)

Intent = Annotated[Name, Path(examples=["airfare"])]


class ResponseBody(Body):
    model_config = example({"text": "Fares start at $49."})

    text: ResponseText


class IntentResponse(BaseModel):
    intent: str
    text: str


class Responses(BaseModel):
    responses: list[IntentResponse]


@router.get("/responses")
async def list_responses(project: ProjectName, service: Server) -> Responses:
    held = await service.read(project, responses.everything)
    return Responses(responses=[IntentResponse(intent=intent, text=text) for intent, text in held.items()])


@router.put("/responses/{intent:path}")
async def put_response(
    project: ProjectName, intent: Intent, body: ResponseBody, service: Server
) -> IntentResponse:
    """An answer with this intent then has the text as its `response`. It needs no training."""

    def put(session: Session, row: ProjectRow) -> None:
        held = responses.everything(session, row)
        if intent not in held and not _has_intent(session, row, intent):
            raise NotFound(f"The project has no intent {intent!r}. Give it an example or a rule first.")
        responses.store(session, row, held | {intent: body.text})

    await service.change(project, put)
    return IntentResponse(intent=intent, text=body.text)


@router.get("/responses/{intent:path}")
async def get_response(project: ProjectName, intent: Intent, service: Server) -> IntentResponse:
    return IntentResponse(
        intent=intent, text=_taken(await service.read(project, responses.everything), intent)
    )


@router.delete("/responses/{intent:path}", status_code=204)
async def delete_response(project: ProjectName, intent: Intent, service: Server) -> None:
    def remove(session: Session, row: ProjectRow) -> None:
        _taken(held := responses.everything(session, row), intent)
        responses.store(session, row, held)

    await service.change(project, remove)


def _taken(held: dict[str, str], intent: str) -> str:
    if intent not in held:
        raise NotFound(f"The intent {intent!r} has no response.")
    return held.pop(intent)


def _has_intent(session: Session, project: ProjectRow, intent: str) -> bool:
    return intent in examples.taught(session, project) or any(
        rule.intent == intent for rule in revisions.source(session, project, project.revision).rules()
    )
