"""Projects and their settings."""

import re
import time
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from rulefuse.errors import NotFound
from rulefuse.inference.fallback import DEFAULT_THRESHOLD
from rulefuse.server.store.database import upsert
from rulefuse.server.store.tables import ExampleRow, MessageRow, ModelRow, ProjectRow

DEFAULT = "default"


def _language_tag(tag: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}", tag):
        raise ValueError("must be a language tag such as en, de or pt-BR")
    return tag


class ProjectSettings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, json_schema_extra={"examples": [{"language": "en"}]}
    )

    language: Annotated[str, AfterValidator(_language_tag)] = Field(
        "en",
        description="A tag such as `de` or `pt-BR`. It sets how case is ignored, and the default encoder.",
    )
    threshold: float = Field(
        DEFAULT_THRESHOLD, ge=0, le=1, description="0 never refuses the model's answer; higher refuses more."
    )
    auto_train: bool = Field(False, description="Retrain once edits to rules or examples have settled.")
    auto_train_delay: float = Field(30, ge=0, le=86_400, description="Seconds without an edit before that.")
    keep_messages: bool = Field(False, description="Keep classified messages for the review inbox.")
    retention_days: float = Field(30, gt=0, le=3650, description="How long a kept message lasts.")
    fallback_intent: Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]+$", max_length=200)] = Field(
        "nlu_fallback", description="What Rasa's protocol calls a fallback."
    )


def settings_of(project: ProjectRow) -> ProjectSettings:
    return ProjectSettings.model_validate(project.settings, extra="ignore")


def configure(project: ProjectRow, changes: Mapping[str, Any]) -> None:
    """A change of language needs a compile, so it comes only with a revision."""
    project.settings = {**project.settings, **changes}
    project.version += 1


def create(session: Session, name: str, settings: Mapping[str, Any]) -> bool:
    """False if the project was there already."""
    statement = upsert(session, ProjectRow).values(name=name, settings=dict(settings))
    return session.scalar(statement.on_conflict_do_nothing().returning(ProjectRow.id)) is not None


def get(session: Session, name: str) -> ProjectRow:
    return _found(session.scalar(select(ProjectRow).filter_by(name=name)), name)


def lock(session: Session, name: str) -> ProjectRow:
    """Makes this the project's only writer until the transaction ends."""
    return _found(
        session.scalar(select(ProjectRow).filter_by(name=name).with_for_update(key_share=True)), name
    )


def mark_edited(project: ProjectRow) -> None:
    project.version += 1
    project.edited_at = time.time()


def holds_data(session: Session, project: ProjectRow) -> bool:
    tables = (ExampleRow, MessageRow, ModelRow)
    return project.revision > 0 or any(
        session.scalar(select(exists().where(table.project_id == project.id))) for table in tables
    )


def missing(name: str) -> NotFound:
    return NotFound(f"There is no project {name!r}. Check the name, or create it.")


def _found(project: ProjectRow | None, name: str) -> ProjectRow:
    if project is None:
        raise missing(name)
    return project
