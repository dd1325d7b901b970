"""API keys. Only a hash is stored; keys are 192 random bits, so a fast hash is enough."""

import secrets
import time
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from rulefuse.server.settings import new_secret
from rulefuse.server.store.tables import KeyRow, ProjectRow

Role = Literal["classify", "author", "admin"]


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    role: Role
    project: str | None = None
    name: str | None = None
    created_at: float | None = None
    expires_at: float | None = None


def digest_of(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def create(
    session: Session, role: Role, project: ProjectRow | None, name: str | None, lifetime: float | None = None
) -> tuple[KeyRow, str]:
    secret = new_secret()
    row = KeyRow(
        id=f"key_{secrets.token_hex(6)}",
        digest=digest_of(secret),
        role=role,
        project_id=project.id if project else None,
        name=name,
        expires_at=time.time() + lifetime if lifetime else None,
    )
    session.add(row)
    session.flush()
    return row, secret


def usable(session: Session) -> dict[str, Key]:
    """The keys that are neither revoked nor expired, by digest."""
    query = select(KeyRow, ProjectRow.name).outerjoin(ProjectRow).where(KeyRow.revoked.is_(False))
    return {
        row.digest: Key(row.id, cast(Role, row.role), project, row.name, row.created_at, row.expires_at)
        for row, project in session.execute(query.order_by(KeyRow.created_at))
        if row.expires_at is None or row.expires_at > time.time()
    }


def revoke(session: Session, key_id: str) -> None:
    """The row stays, so that the revisions that name it still say whose they were."""
    session.get_one(KeyRow, key_id).revoked = True
