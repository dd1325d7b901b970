"""Projects and their settings."""

import time
from collections.abc import Mapping
from typing import Any

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from rulefuse.data.settings import ProjectSettings
from rulefuse.errors import NotFound
from rulefuse.server.store.database import upsert
from rulefuse.server.store.tables import ExampleRow, MessageRow, ModelRow, ProjectRow, ResponseRow

DEFAULT = "default"


def settings_of(project: ProjectRow) -> ProjectSettings:
    return ProjectSettings.model_validate(project.settings, extra="ignore")


def retention_cutoff(project: ProjectRow) -> float:
    """Kept traffic from before this time has expired."""
    return time.time() - settings_of(project).retention_days * 86_400


def configure(project: ProjectRow, changes: Mapping[str, Any]) -> None:
    """A change of language needs a compile, so it comes only with a revision."""
    if (settings := {**project.settings, **changes}) != project.settings:
        project.settings = settings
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
    tables = (ExampleRow, MessageRow, ModelRow, ResponseRow)
    return project.revision > 0 or any(
        session.scalar(select(exists().where(table.project_id == project.id))) for table in tables
    )


def missing(name: str) -> NotFound:
    return NotFound(f"There is no project {name!r}. Check the name, or create it.")


def _found(project: ProjectRow | None, name: str) -> ProjectRow:
    if project is None:
        raise missing(name)
    return project
