"""Projects and their settings."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.data.settings import ProjectSettings
from rulefuse.errors import Conflict
from rulefuse.server.api.access import PROJECT, Caller, guarded
from rulefuse.server.api.fields import ProjectName, moment
from rulefuse.server.api.service import Server
from rulefuse.server.services.edits import Configure
from rulefuse.server.services.examples import untrained_intents
from rulefuse.server.services.snapshot import Snapshot
from rulefuse.server.services.summaries import unlearnt
from rulefuse.server.store import examples, files, messages, models, projects, responses, revisions
from rulefuse.server.store.sqlite_file import empty_log
from rulefuse.server.store.tables import ProjectRow

router = guarded("author", "projects", light=True)
contents = guarded("author", "projects", PROJECT)
admin = guarded("admin", "projects", light=True)


class Project(ProjectSettings):
    name: str
    revision: int
    model: int | None
    model_stale: bool = Field(description="The live model is older than the rules or the examples.")
    changed_since_training: list[str]
    unlearnt: int = Field(description="Changes to the examples that the live model has not taken in.")
    untrained_intents: list[str] = Field(description="They have examples, but the live model lacks them.")
    model_error: str | None = Field(description="Why this replica cannot load or refit the live model.")
    edited_at: datetime | None = Field(description="When what the bot learns from last changed.")
    rules: int
    lists: int
    examples: int
    messages: int
    inbox: int = Field(description="The messages that are not examples.")


class ProjectNames(BaseModel):
    projects: list[str]


class IntentSummary(BaseModel):
    name: str
    examples: int
    rules: int
    response: str | None = Field(None, exclude_if=lambda text: text is None)


class Intents(BaseModel):
    intents: list[IntentSummary]


@router.get("/projects")
async def list_projects(service: Server, key: Caller) -> ProjectNames:
    await service.replica.link.refresh()
    return ProjectNames(
        projects=sorted(n for n in service.replica.link.catalogue.projects if key.project in (None, n))
    )


@router.put(PROJECT, responses={201: {"model": Project}})
async def put_project(
    project: ProjectName,
    service: Server,
    key: Caller,
    response: Response,
    body: ProjectSettings | None = None,
) -> Project:
    """Creates the project or changes its settings. Settings left out keep their values."""
    changes = body.model_dump(exclude_unset=True) if body else {}

    def put(session: Session) -> dict[str, Any]:
        if projects.create(session, project, changes):
            response.status_code = 201
            return {}
        row = projects.lock(session, project)
        if changes.get("language") not in (None, projects.settings_of(row).language):
            return changes
        projects.configure(row, changes)
        return {}

    if to_compile := await service.transact(put, write=True, project=project):
        await service.edit(project, key, Configure(settings=to_compile), None)
    return await get_project(project, service)


@router.get(PROJECT)
async def get_project(project: ProjectName, service: Server) -> Project:
    await service.replica.sync(project)
    snapshot = service.replica.peek(project)
    if not await service.read(project, lambda _, row: projects.settings_of(row).instant_learning):
        snapshot = await service.replica.snapshot(project)
    return await service.read(project, lambda session, row: _describe(session, row, snapshot))


@admin.delete(PROJECT, status_code=204)
async def delete_project(
    project: ProjectName,
    service: Server,
    confirm: Annotated[str | None, Query(description="The project's name, if it holds any data.")] = None,
) -> None:
    """Deletes the project with all that it holds, and its keys. `default` comes back empty."""

    def remove(session: Session, row: ProjectRow) -> None:
        if confirm != project and projects.holds_data(session, row):
            raise Conflict(f"The project holds data, which cannot be brought back. Add ?confirm={project}.")
        session.delete(row)
        session.flush()
        projects.create(session, projects.DEFAULT, {})
        while files.sweep(session):
            pass

    await service.change(project, remove)
    await service.compute(lambda: empty_log(service.database, wait_seconds=1))


@contents.get("/intents")
async def list_intents(project: ProjectName, service: Server) -> Intents:
    taught = await service.read(project, examples.counts_by_intent)
    said = await service.read(project, responses.everything)
    rules = (await service.replica.compiled(project)).rules
    ruled = Counter(rule.intent for rule in rules.rules)
    names = sorted(taught.keys() | rules.intents)
    return Intents(
        intents=[
            IntentSummary(name=n, examples=taught.get(n, 0), rules=ruled[n], response=said.get(n))
            for n in names
        ]
    )


def _describe(session: Session, row: ProjectRow, snapshot: Snapshot | None) -> Project:
    model = models.live(session, row).get(INTENT_MODEL)
    changed = models.staleness(row, model) if model else []
    return Project(
        **projects.settings_of(row).model_dump(),
        name=row.name,
        revision=row.revision,
        model=model.number if model else None,
        model_stale=bool(changed),
        changed_since_training=changed,
        unlearnt=unlearnt(session, row, snapshot) if snapshot else 0,
        untrained_intents=untrained_intents(session, row),
        model_error=snapshot.faults.get(INTENT_MODEL) if snapshot else None,
        edited_at=moment(row.edited_at) if row.edited_at else None,
        rules=revisions.get(session, row, row.revision).rules if row.revision else 0,
        lists=len(revisions.list_digests(session, row, row.revision)),
        examples=examples.count(session, row),
        messages=messages.count(session, row),
        inbox=messages.count_unlabelled(session, row),
    )
