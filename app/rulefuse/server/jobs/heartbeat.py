"""Finds dead workers and hands their jobs to the living.

A worker is dead when its counter stands still while ours moves `MISSED_BEATS` times. No clocks are compared,
and an outage of the database, which stops every counter, makes nobody look dead. A worker that was only slow
does no harm: jobs are safe to run twice.
"""

from dbos import DBOS
from sqlalchemy import delete, select

from rulefuse.server.logs import log
from rulefuse.server.store.database import Database, upsert
from rulefuse.server.store.tables import WorkerRow

MISSED_BEATS = 5


class Heartbeat:
    def __init__(self, database: Database, worker_id: str) -> None:
        self._database, self._id = database, worker_id
        self._count = 0
        self._first_seen: dict[tuple[str, int | None], int] = {}

    def beat(self) -> None:
        self._write(self._count + 1)
        self._count += 1

    def leave(self) -> None:
        """Lets the next worker take our jobs at once."""
        self._write(None)

    def recover_dead(self) -> None:
        with self._database.read() as session:
            others = [(w.id, w.beat) for w in session.scalars(select(WorkerRow)) if w.id != self._id]
        self._first_seen = {state: self._first_seen.get(state, self._count) for state in others}
        dead = [
            worker
            for (worker, beat), since in self._first_seen.items()
            if beat is None or self._count - since >= MISSED_BEATS
        ]
        if dead:
            recovered = DBOS.recover_workflows(dead)
            log.info("workers gone", workers=dead, jobs=[handle.workflow_id for handle in recovered])
            with self._database.write() as session:
                session.execute(delete(WorkerRow).where(WorkerRow.id.in_(dead)))

    def _write(self, beat: int | None) -> None:
        with self._database.write() as session:
            statement = upsert(session, WorkerRow).values(id=self._id, beat=beat)
            session.execute(statement.on_conflict_do_update(index_elements=["id"], set_={"beat": beat}))
