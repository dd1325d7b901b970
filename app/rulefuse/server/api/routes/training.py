"""Training and evaluating the intent model."""

import re
from dataclasses import replace
from pathlib import PurePath
from typing import Self

from pydantic import BaseModel, Field, model_validator
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.data.example import Example
from rulefuse.data.training import TrainOrder
from rulefuse.data.validation import CallerId
from rulefuse.errors import Forbidden, InvalidInput
from rulefuse.quality.evaluation import NO_TESTS
from rulefuse.server.api.access import PROJECT, Caller, guarded, runs_the_server
from rulefuse.server.api.fields import Body, Id, ProjectName, example
from rulefuse.server.api.routes.examples import ExampleBody
from rulefuse.server.api.routes.jobs import Job
from rulefuse.server.api.service import Server
from rulefuse.server.jobs.requests import CompareRequest, EvaluateRequest
from rulefuse.server.services.training import equal_training
from rulefuse.server.store import examples, models
from rulefuse.server.store.keys import Key
from rulefuse.server.store.tables import ExampleRow, JobRow, ProjectRow
from rulefuse.training.recipes import load_recipe, recipe_names

router = guarded("author", "training", light=True)

_HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*(/[A-Za-z0-9][\w.-]*)?", re.ASCII)


class TurnBody(ExampleBody):
    conversation: CallerId | None = Field(None, description="Examples with the same are replayed in order.")

    def plain(self) -> Example:
        return replace(super().plain(), conversation=self.conversation)


class EvaluateBody(Body):
    model_config = example({"examples": [{"text": "show fares to Denver", "intent": "airfare"}]})

    examples: list[TurnBody] | None = Field(
        None,
        min_length=1,
        max_length=limits.EXAMPLES,
        fail_fast=True,
        description="By default the project's test examples.",
    )
    model: Id | None = Field(None, description="By default the live model.")
    folds: int | None = Field(None, ge=2, le=limits.FOLDS, description="Cross-validate: train so many times.")
    recipe: str | None = Field(None, max_length=100, description="With `folds`. By default the model's own.")
    threshold: float | None = Field(None, ge=0, le=1, description="By default the project's.")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.folds and self.examples:
            raise ValueError("Cross-validation uses the project's own examples. Send `examples` or `folds`.")
        if self.recipe is not None and not self.folds:
            raise ValueError("`recipe` goes with `folds`.")
        return self


class CompareBody(Body):
    model_config = example({"a": 1, "b": 1})

    a: Id
    b: Id


class Recipes(BaseModel):
    recipes: dict[str, str]


@router.get("/recipes")
def list_recipes() -> Recipes:
    return Recipes(recipes={name: load_recipe(name).description for name in recipe_names()})


@router.post(f"{PROJECT}/train", status_code=202)
async def train(project: ProjectName, service: Server, key: Caller, body: TrainOrder | None = None) -> Job:
    """Trains on the project's rules, examples and messages. The job's result is `{model, activated}`.

    Where an equal job is waiting, or running with no edit since, that one is returned.
    """
    request = body or TrainOrder()
    load_recipe(request.recipe)
    if request.encoder is not None:
        _check_encoder(request.encoder, key)

    def submit(session: Session, row: ProjectRow) -> JobRow:
        return equal_training(session, row, request) or service.queue.submit(
            session, row, "train", request, key.id
        )

    return Job.of(await service.write(project, submit))


@router.post(f"{PROJECT}/evaluate", status_code=202)
async def evaluate(
    project: ProjectName, service: Server, key: Caller, body: EvaluateBody | None = None
) -> Job:
    """The job's result is the report."""
    asked = body or EvaluateBody()
    if asked.recipe is not None:
        load_recipe(asked.recipe)

    def submit(session: Session, row: ProjectRow) -> JobRow:
        given = [example.plain() for example in asked.examples or ()] or None
        if not (given or asked.folds or examples.count(session, row, ExampleRow.test.is_(True))):
            raise InvalidInput(NO_TESTS)
        if asked.model is not None:
            models.get(session, row, INTENT_MODEL, asked.model)
        request = EvaluateRequest(examples=given, **asked.model_dump(exclude={"examples"}))
        return service.queue.submit(session, row, "evaluate", request, key.id)

    return Job.of(await service.write(project, submit))


@router.post(f"{PROJECT}/models/compare", status_code=202)
async def compare_models(project: ProjectName, body: CompareBody, service: Server, key: Caller) -> Job:
    """The job's result has both versions' scores, and the tests and recent messages whose answers differ."""

    def submit(session: Session, row: ProjectRow) -> JobRow:
        for number in (body.a, body.b):
            models.get(session, row, INTENT_MODEL, number)
        return service.queue.submit(session, row, "compare", CompareRequest(a=body.a, b=body.b), key.id)

    await service.message_buffer.flush(project)
    return Job.of(await service.write(project, submit))


def _check_encoder(encoder: str, key: Key) -> None:
    if PurePath(encoder).is_absolute():
        if not runs_the_server(key):
            raise Forbidden("Only an admin of the whole server may name a folder as the encoder.")
    elif not _HUB_ID.fullmatch(encoder):
        raise InvalidInput("The encoder must be a Hugging Face id, such as OWNER/NAME, or an absolute path.")
