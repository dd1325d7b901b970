"""API keys."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Self

from fastapi import Path
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from rulefuse.data.validation import Name
from rulefuse.errors import Forbidden, NotFound
from rulefuse.server.api.access import PROJECT, Caller, guarded, require
from rulefuse.server.api.fields import Body, ProjectName, Slug, example, moment
from rulefuse.server.api.service import Server, Service
from rulefuse.server.store import keys, projects
from rulefuse.server.store.keys import Key, Role

router = guarded("admin", "keys", light=True)
own = guarded("author", "keys", light=True)

KeyId = Annotated[str, Path(max_length=64)]


class KeyBody(Body):
    model_config = example({"role": "classify", "project": "default", "name": "web chat"})

    role: Role
    project: Slug | None = Field(None, description="Ties the key to one project.")
    name: Name | None = Field(None, description="A reminder of what it is for.")


class BotKeyBody(Body):
    model_config = example({"name": "web chat"})

    name: Name | None = Field(None, description="A reminder of what it is for.")


class KeyInfo(BaseModel):
    id: str
    role: Role
    project: str | None
    name: str | None
    created_at: datetime | None
    expires_at: datetime | None

    @classmethod
    def of(cls, key: Key, /, **more: str) -> Self:
        created_at, expires_at = (moment(t) if t else None for t in (key.created_at, key.expires_at))
        facts = {"id": key.id, "role": key.role, "project": key.project, "name": key.name}
        return cls.model_validate({**facts, **more, "created_at": created_at, "expires_at": expires_at})


class NewKey(KeyInfo):
    key: str = Field(description="Shown only now: the server keeps just its hash.")


class Keys(BaseModel):
    keys: list[KeyInfo]


@router.post("/keys", status_code=201)
async def create_key(body: KeyBody, service: Server, caller: Caller) -> NewKey:
    """An admin of one project makes keys for that project alone."""
    if caller.project and body.project is None:
        raise Forbidden(
            f'This key can only make keys for its own project: add "project": "{caller.project}".'
        )
    require(caller, "admin", body.project)
    return await _create(service, body)


@own.post(PROJECT + "/keys", status_code=201)
async def create_bot_key(project: ProjectName, service: Server, body: BotKeyBody | None = None) -> NewKey:
    """A key that can only classify, only in this project, and does not expire. An author may make one."""
    return await _create(service, KeyBody(role="classify", project=project, name=body.name if body else None))


async def _create(service: Service, body: KeyBody) -> NewKey:
    def create(session: Session) -> NewKey:
        row, secret = keys.create(
            session, body.role, projects.lock(session, body.project) if body.project else None, body.name
        )
        return NewKey.of(Key(row.id, body.role, body.project, row.name, row.created_at), key=secret)

    return await service.transact(create, write=True, project=body.project)


@router.get("/keys")
async def list_keys(service: Server, caller: Caller) -> Keys:
    return Keys(
        keys=await service.transact(lambda session: [KeyInfo.of(key) for key in _managed(session, caller)])
    )


@own.get(PROJECT + "/keys")
async def list_bot_keys(project: ProjectName, service: Server) -> Keys:
    """The project's own keys of the role `classify`."""
    found = await service.read(project, lambda session, _: _of_bots(session, project))
    return Keys(keys=[KeyInfo.of(key) for key in found])


@own.get("/keys/me")
async def describe_own_key(caller: Caller) -> KeyInfo:
    return KeyInfo.of(caller)


@router.delete("/keys/{id}", status_code=204)
async def revoke_key(id: KeyId, service: Server, caller: Caller) -> None:
    """Takes effect here at once, and on other replicas within a second."""
    await _revoke(service, id, lambda session: _managed(session, caller))


@own.delete(PROJECT + "/keys/{id}", status_code=204)
async def revoke_bot_key(project: ProjectName, id: KeyId, service: Server) -> None:
    await _revoke(service, id, lambda session: _of_bots(session, project))


async def _revoke(service: Service, id: str, among: Callable[[Session], list[Key]]) -> None:
    def revoke(session: Session) -> None:
        if all(key.id != id for key in among(session)):
            raise NotFound(f"There is no key {id!r}.")
        keys.revoke(session, id)

    await service.transact(revoke, write=True)
    await service.replica.link.refresh()


def _managed(session: Session, caller: Key) -> list[Key]:
    return [key for key in keys.usable(session).values() if caller.project in (None, key.project)]


def _of_bots(session: Session, project: str) -> list[Key]:
    return [key for key in keys.usable(session).values() if (key.role, key.project) == ("classify", project)]
