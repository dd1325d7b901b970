"""Training and evaluating the intent model."""

import re
from pathlib import PurePath

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.data.training import TrainRequest
from rulefuse.errors import Forbidden, InvalidInput
from rulefuse.server.api.access import PROJECT, Caller, guarded, runs_the_server
from rulefuse.server.api.fields import Body, Id, ProjectName, example
from rulefuse.server.api.routes.examples import ExampleBody
from rulefuse.server.api.routes.jobs import Job
from rulefuse.server.api.service import Server
from rulefuse.server.jobs.requests import EvaluateRequest
from rulefuse.server.store import examples, models
from rulefuse.server.store.keys import Key
from rulefuse.server.store.tables import JobRow, ProjectRow
from rulefuse.training.recipes import load_recipe, recipe_names

router = guarded("author", "training")

_HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*(/[A-Za-z0-9][\w.-]*)?", re.ASCII)


class EvaluateBody(Body):
    model_config = example({"examples": [{"text": "show fares to Denver", "intent": "airfare"}]})

    examples: list[ExampleBody] | None = Field(
        None,
        min_length=1,
        max_length=limits.EXAMPLES,
        fail_fast=True,
        description="By default the project's test examples.",
    )
    model: Id | None = Field(None, description="By default the live model.")


class Recipes(BaseModel):
    recipes: dict[str, str]


@router.get("/recipes")
def list_recipes() -> Recipes:
    return Recipes(recipes={name: load_recipe(name).description for name in recipe_names()})


@router.post(f"{PROJECT}/train", status_code=202)
async def train(project: ProjectName, service: Server, key: Caller, body: TrainRequest | None = None) -> Job:
    """Trains on the project's rules, examples and messages. The job's result is `{model, activated}`."""
    request = body or TrainRequest()
    load_recipe(request.recipe)
    if request.encoder is not None:
        _check_encoder(request.encoder, key)
    return Job.of(
        await service.write(project, lambda s, row: service.queue.submit(s, row, "train", request, key.id))
    )


@router.post(f"{PROJECT}/evaluate", status_code=202)
async def evaluate(
    project: ProjectName, service: Server, key: Caller, body: EvaluateBody | None = None
) -> Job:
    """The job's result is the report."""
    asked = body or EvaluateBody()

    def submit(session: Session, row: ProjectRow) -> JobRow:
        chosen = (
            [given.plain() for given in asked.examples] if asked.examples else examples.tests(session, row)
        )
        if not chosen:
            raise InvalidInput(
                "Send examples to evaluate on, or mark some of the project's examples as tests."
            )
        if asked.model is not None:
            models.get(session, row, INTENT_MODEL, asked.model)
        return service.queue.submit(
            session, row, "evaluate", EvaluateRequest(examples=chosen, model=asked.model), key.id
        )

    return Job.of(await service.write(project, submit))


def _check_encoder(encoder: str, key: Key) -> None:
    if PurePath(encoder).is_absolute():
        if not runs_the_server(key):
            raise Forbidden("Only an admin of the whole server may name a folder as the encoder.")
    elif not _HUB_ID.fullmatch(encoder):
        raise InvalidInput("The encoder must be a Hugging Face id, such as OWNER/NAME, or an absolute path.")
