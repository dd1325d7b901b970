"""The workers' heartbeats."""

from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from rulefuse.server.store.database import upsert
from rulefuse.server.store.tables import WorkerRow

QueueName = Literal["compile", "train"]
QUEUES: tuple[QueueName, ...] = get_args(QueueName)

_ALL = select(WorkerRow.id, WorkerRow.beat, WorkerRow.queues)


class Beat(NamedTuple):
    """A worker that has left has no count and no queues."""

    worker: str
    beats: int | None
    queues: tuple[str, ...]


def beats(session: Session) -> list[Beat]:
    rows = session.connection().execute(_ALL)
    return [Beat(worker, count, tuple(queues.split())) for worker, count, queues in rows]


def write(session: Session, beat: Beat) -> None:
    values = {"beat": beat.beats, "queues": " ".join(beat.queues)}
    statement = upsert(session, WorkerRow).values(id=beat.worker, **values)
    session.execute(statement.on_conflict_do_update(index_elements=["id"], set_=values))


def remove(session: Session, ids: Collection[str]) -> None:
    session.execute(delete(WorkerRow).where(WorkerRow.id.in_(ids)))
