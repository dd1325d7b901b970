"""What a replica must know without asking the database: the projects, their versions, and the keys."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import BigInteger, cast, func, select
from sqlalchemy.orm import Session

from rulefuse.server.store.keys import Key, usable
from rulefuse.server.store.tables import KeyRow, ModelRow, ProjectRow


class State(NamedTuple):
    """Equal only for the same project as it stood at one time. Compare states, never order them."""

    id: int
    version: int
    stamp: int


@dataclass(frozen=True, slots=True)
class Head:
    name: str
    state: State
    model_bytes: int


@dataclass(frozen=True)
class Catalogue:
    """`projects` has the most recently edited first."""

    cache_key: tuple[object, ...] = ()
    projects: dict[str, Head] = field(default_factory=dict)
    keys: dict[str, Key] = field(default_factory=dict)


# Every change moves this row, and so does a database that comes back older, or as another one.
SUMMARY = select(
    select(func.sum(ProjectRow.id + ProjectRow.version + ProjectRow.stamp)).scalar_subquery(),
    select(func.sum(cast(KeyRow.created_at * 1000, BigInteger))).where(~KeyRow.revoked).scalar_subquery(),
)


def read(session: Session, known: Catalogue) -> Catalogue:
    """`known` itself, for the price of one small query, unless something has changed."""
    cache_key = tuple(session.connection().execute(SUMMARY).one())
    if cache_key == known.cache_key:
        return known
    sizes = select(func.sum(ModelRow.size)).where(ModelRow.project_id == ProjectRow.id, ModelRow.active)
    query = select(
        ProjectRow.name, sizes.scalar_subquery(), ProjectRow.id, ProjectRow.version, ProjectRow.stamp
    )
    rows = session.execute(query.order_by(ProjectRow.edited_at.desc()))
    heads = {name: Head(name, State(*state), int(size or 0)) for name, size, *state in rows}
    return Catalogue(cache_key, heads, usable(session))
