"""Finds dead workers and hands their jobs to the living.

A worker is dead when its counter stands still while ours moves `MISSED_BEATS` times. No clocks are compared,
and an outage of the database, which stops every counter, makes nobody look dead. A worker that was only slow
does no harm: jobs are safe to run twice.
"""

from collections.abc import Collection

from dbos import DBOS

from rulefuse.server.logs import log
from rulefuse.server.store import jobs, workers
from rulefuse.server.store.database import Database
from rulefuse.server.store.workers import Beat

BEAT_SECONDS, MISSED_BEATS = 2, 3


class Heartbeat:
    def __init__(self, database: Database, worker_id: str, queues: Collection[str]) -> None:
        self._database, self._id, self._queues = database, worker_id, tuple(queues)
        self._count = 0
        self._first_seen: dict[Beat, int] = {}

    def beat(self) -> None:
        with self._database.write() as session:
            workers.write(session, Beat(self._id, self._count + 1, self._queues))
            others = [beat for beat in workers.beats(session) if beat.worker != self._id]
        self._count += 1
        self._first_seen = {beat: self._first_seen.get(beat, self._count) for beat in others}

    def leave(self, running: list[str]) -> None:
        """Lets the next worker take our jobs at once."""
        with self._database.write() as session:
            jobs.interrupt(session, running)
            workers.write(session, Beat(self._id, None, ()))

    def recover_dead(self) -> bool:
        """Were there any?"""
        dead = [
            beat.worker
            for beat, since in self._first_seen.items()
            if beat.beats is None or self._count - since >= MISSED_BEATS
        ]
        if dead:
            left = DBOS.list_workflows(executor_id=dead, status="PENDING", load_input=False)
            with self._database.write() as session:
                jobs.interrupt(session, [workflow.workflow_id for workflow in left])
            recovered = DBOS.recover_workflows(dead)
            log.info("workers gone", workers=dead, jobs=[handle.workflow_id for handle in recovered])
            with self._database.write() as session:
                workers.remove(session, dead)
        return bool(dead)
