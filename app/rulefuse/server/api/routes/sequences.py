"""Sequence models (Relation Based Patterns)."""

import asyncio
from collections.abc import Callable
from typing import Annotated

from fastapi import Path
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse import limits
from rulefuse.data.artifacts import ModelKey
from rulefuse.data.validation import TopK
from rulefuse.data.wording import SLUG
from rulefuse.errors import BadBundle
from rulefuse.sequences.model import SequenceModel
from rulefuse.sequences.spec import SequenceSpec, Token
from rulefuse.server.api.access import PROJECT, Caller, guarded
from rulefuse.server.api.fields import Body, Number, ProjectName, example
from rulefuse.server.api.routes.jobs import Job
from rulefuse.server.api.routes.models import Version, Versions, activate, versions
from rulefuse.server.api.service import Server, Service
from rulefuse.server.jobs.requests import SequenceRequest
from rulefuse.server.services.training import delete_sequence_model
from rulefuse.server.store import models
from rulefuse.server.store.tables import JobRow, ProjectRow

router = guarded("author", "sequences", f"{PROJECT}/sequences", light=True)
serving = guarded("classify", "sequences", f"{PROJECT}/sequences", limits.CLASSIFY_BODY_BYTES)

SequenceName = Annotated[str, Path(pattern=SLUG, examples=["patterns", "next"])]
PredictorName = Annotated[str, Path(pattern=SLUG, examples=["next"])]
Scores = list[tuple[str, float]]


class SequenceBody(Body, SequenceSpec):
    """Training data for a Relation Based Patterns model. Only the task and the data are required."""


class Tokens(Body):
    model_config = example({"tokens": ["ba", "po", "ba"]})

    tokens: list[Token] = Field(min_length=1, max_length=limits.SEQUENCE_TOKENS, fail_fast=True)
    top_k: TopK = 5


class RankedLabel(BaseModel):
    label: str
    confidence: float


class Labelled(RankedLabel):
    ranking: list[RankedLabel]
    model: int


class RankedToken(BaseModel):
    token: str
    probability: float


class Predicted(BaseModel):
    token: str
    ranking: list[RankedToken]
    model: int


class Sequences(BaseModel):
    sequences: dict[str, Version] = Field(description="Each sequence model's live version, by name.")


@router.get("")
async def list_sequences(project: ProjectName, service: Server) -> Sequences:
    live = await service.read(project, models.live)
    return Sequences(sequences={row.name: Version.of(row) for row in live.values() if row.kind == "sequence"})


@router.post("/{name}/train", status_code=202)
async def train_sequence(
    project: ProjectName, name: SequenceName, body: SequenceBody, service: Server, key: Caller
) -> Job:
    def submit(session: Session, row: ProjectRow) -> JobRow:
        models.check_room(session, row, _key(name))
        return service.queue.submit(session, row, "sequence", SequenceRequest(name=name, spec=body), key.id)

    return Job.of(await service.write(project, submit))


@serving.post("/{name}/classify")
async def classify_sequence(
    project: ProjectName, name: SequenceName, body: Tokens, service: Server
) -> Labelled:
    number, scores = await _run(service, project, name, lambda model: model.classify(body.tokens, body.top_k))
    ranking = [RankedLabel(label=label, confidence=share) for label, share in scores]
    return Labelled(**ranking[0].model_dump(), ranking=ranking, model=number)


@serving.post("/{name}/predict")
async def predict_token(
    project: ProjectName, name: PredictorName, body: Tokens, service: Server
) -> Predicted:
    number, scores = await _run(service, project, name, lambda model: model.predict(body.tokens, body.top_k))
    ranking = [RankedToken(token=token, probability=share) for token, share in scores]
    return Predicted(token=ranking[0].token, ranking=ranking, model=number)


@router.get("/{name}/models")
async def list_sequence_versions(project: ProjectName, name: SequenceName, service: Server) -> Versions:
    found = await versions(service, project, _key(name))
    if not found.models:
        raise models.missing_sequence(name)
    return found


@router.post("/{name}/models/{number}/activate")
async def activate_sequence_version(
    project: ProjectName, name: SequenceName, number: Number, service: Server
) -> Version:
    return await activate(service, project, _key(name), number)


@router.delete("/{name}", status_code=204)
async def delete_sequence(project: ProjectName, name: SequenceName, service: Server) -> None:
    """Deletes the model with all its versions, and cancels its trainings."""
    await service.change(project, lambda session, row: delete_sequence_model(session, row, name))


def _key(name: str) -> ModelKey:
    return ModelKey("sequence", name)


async def _run(
    service: Service, project: str, name: str, ask: Callable[[SequenceModel], Scores]
) -> tuple[int, Scores]:
    served = await service.replica.snapshot(project)
    loaded = served.models.get(key := _key(name))
    if loaded is None or not isinstance(loaded.model, SequenceModel):
        raise BadBundle(served.faults[key]) if key in served.faults else models.missing_sequence(name)
    # Not in the routes' own threads, which all wait when the database hangs.
    return loaded.number, await asyncio.to_thread(ask, loaded.model)
