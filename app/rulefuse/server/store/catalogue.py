"""What a replica must know without asking the database: the projects, their versions, and the keys."""

from dataclasses import dataclass, field

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from rulefuse.server.store.keys import Key, usable
from rulefuse.server.store.tables import KeyRow, ModelRow, ProjectRow


@dataclass(frozen=True, slots=True)
class Head:
    id: int
    name: str
    version: int
    model_bytes: int


@dataclass(frozen=True)
class Catalogue:
    """`projects` has the most recently edited first."""

    cache_key: tuple[object, ...] = ()
    projects: dict[str, Head] = field(default_factory=dict)
    keys: dict[str, Key] = field(default_factory=dict)


# Ids and versions only rise, and keys go only with their project, so every change moves this row.
_CACHE_KEY = select(
    func.count(ProjectRow.id),
    func.max(ProjectRow.id),
    func.sum(ProjectRow.version),
    select(func.count(KeyRow.id)).scalar_subquery(),
    select(func.count(KeyRow.id)).where(KeyRow.revoked).scalar_subquery(),
)


def read(session: Session, known: Catalogue) -> Catalogue:
    """`known` itself, for the price of one small query, unless something has changed."""
    cache_key = tuple(session.execute(_CACHE_KEY).one())
    if cache_key == known.cache_key:
        return known
    sizes = select(func.sum(ModelRow.size)).where(ModelRow.project_id == ProjectRow.id, ModelRow.active)
    query = select(ProjectRow.id, ProjectRow.name, ProjectRow.version, sizes.scalar_subquery())
    rows = session.execute(query.order_by(ProjectRow.edited_at.desc()))
    heads = {name: Head(row_id, name, version, int(size or 0)) for row_id, name, version, size in rows}
    return Catalogue(cache_key, heads, usable(session))
