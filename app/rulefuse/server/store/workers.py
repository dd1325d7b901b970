"""The workers' heartbeats."""

from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from rulefuse.server.store.tables import WorkerRow

QueueName = Literal["compile", "train"]
QUEUES: tuple[QueueName, ...] = get_args(QueueName)

# Made once, since they run all day.
_ALL = select(WorkerRow.id, WorkerRow.beat, WorkerRow.queues)
_UPDATE = update(WorkerRow).where(WorkerRow.id == bindparam("worker"))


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
    if not session.connection().execute(_UPDATE, {"worker": beat.worker, **values}).rowcount:
        session.add(WorkerRow(id=beat.worker, **values))


def remove(session: Session, ids: Collection[str]) -> None:
    session.execute(delete(WorkerRow).where(WorkerRow.id.in_(ids)))
