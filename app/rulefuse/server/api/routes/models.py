"""Model versions, of the intent model and of each sequence model."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL, ModelKey
from rulefuse.server.api.access import PROJECT, guarded
from rulefuse.server.api.fields import Number, ProjectName, moment
from rulefuse.server.api.service import Server, Service
from rulefuse.server.store import models
from rulefuse.server.store.tables import ModelRow, ProjectRow

router = guarded("author", "models", PROJECT, light=True)


class Version(BaseModel):
    """An intent model adds `recipe`, `seed`, `encoder` and `test_accuracy`; a sequence model adds `task`."""

    model_config = ConfigDict(extra="allow")

    model: int
    active: bool
    held_back: str | None = Field(description="Why it did not go live by itself.")
    revision: int
    bytes: int
    created_at: datetime
    report: dict[str, Any] = {}

    @classmethod
    def of(cls, row: ModelRow) -> Self:
        facts = {
            "model": row.number,
            "active": row.active,
            "held_back": row.held_back,
            "revision": row.revision,
        }
        return cls(**{**row.info, **facts, "bytes": row.size, "created_at": moment(row.created_at)})


class Versions(BaseModel):
    models: list[Version]


@router.get("/models")
async def list_models(project: ProjectName, service: Server) -> Versions:
    """Newest first."""
    return await versions(service, project, INTENT_MODEL)


@router.post("/models/{number}/activate")
async def activate_model(project: ProjectName, number: Number, service: Server) -> Version:
    """Rolls back or forward, and answers once the version serves. No earlier training will undo it."""
    return await activate(service, project, INTENT_MODEL, number)


async def versions(service: Service, project: str, key: ModelKey) -> Versions:
    rows = await service.read(project, lambda session, row: models.versions(session, row, key))
    return Versions(models=[Version.of(row) for row in rows])


async def activate(service: Service, project: str, key: ModelKey, number: int) -> Version:
    proven = await service.replica.open_model(project, key, number)

    def switch(session: Session, row: ProjectRow) -> Version:
        model = models.get(session, row, key, proven.number)
        models.choose(session, row, model)
        return Version.of(model)

    return await service.change(project, switch)
