"""API keys. Only a hash is stored; keys are 192 random bits, so a fast hash is enough."""

import hmac
import secrets
import time
from collections.abc import Set
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, cast

from sqlalchemy import select, update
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


def renewable(
    session: Session, role: Role, project: ProjectRow | None, name: str, lifetime: float, seed: str
) -> tuple[str, float]:
    """A short-lived key and its end. Whoever has `seed` gets the same one again, until its last hour."""

    def secret_of(row: KeyRow) -> str:
        return f"rf_{hmac.new(seed.encode(), row.id.encode(), sha256).hexdigest()[:48]}"

    alike = select(KeyRow).filter_by(role=role, project_id=project.id if project else None, name=name)
    fresh = session.scalars(alike.where(~KeyRow.revoked, KeyRow.expires_at > time.time() + 3600))
    row = next((row for row in fresh.all() if row.digest == digest_of(secret_of(row))), None)
    if row is None:
        row, _ = create(session, role, project, name, lifetime)
        row.digest = digest_of(secret_of(row))
    return secret_of(row), row.expires_at or 0.0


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
    session.execute(update(KeyRow).filter_by(id=key_id).values(revoked=True))


def unrevoked(session: Session) -> dict[str, str]:
    """Ids by digest. It reads only columns that every release has, since a backup may be from any."""
    return dict(session.execute(select(KeyRow.digest, KeyRow.id).where(~KeyRow.revoked)).all())


def revoke_others(session: Session, kept: Set[str]) -> list[str]:
    """Revokes the keys whose digests are not in `kept`, and returns their ids."""
    ids = [key_id for digest, key_id in unrevoked(session).items() if digest not in kept]
    for key_id in ids:
        revoke(session, key_id)
    return ids
