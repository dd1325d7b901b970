"""The worker process: runs the compile queue, the train queue, or both."""

import os
import signal
import threading
import time
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NoReturn

from dbos import DBOS, DBOSPortableJSONSerializer

from rulefuse.errors import NotFound, Unavailable
from rulefuse.server.jobs import chores
from rulefuse.server.jobs.compiler import Compiler
from rulefuse.server.jobs.heartbeat import Heartbeat
from rulefuse.server.jobs.queue import APPLICATION, APPLICATION_VERSION, JobQueue, QueueName, migrate
from rulefuse.server.jobs.trainer import run_in_child
from rulefuse.server.logs import log
from rulefuse.server.settings import Settings
from rulefuse.server.store.database import Database, reachable

RECOVERY_ATTEMPTS = 3
PRUNE_SECONDS = 30


def run_worker(
    settings: Settings, queues: Collection[QueueName], health_file: Path | None = None
) -> NoReturn:
    """Until SIGTERM or SIGINT. `health_file` is touched at every heartbeat that reaches the database."""
    # A handler interrupts the main thread, or another handler, so it must take no lock, as an Event would.
    signals: SimpleQueue[int] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.put(received))
    database = Database(settings.url)
    migrate(database)
    worker_id = uuid.uuid4().hex
    heartbeat = Heartbeat(database, worker_id, queues)
    heartbeat.beat()
    _launch(database, worker_id, queues)
    log.info("worker started", worker=worker_id, queues=list(queues))

    def beat() -> None:
        heartbeat.beat()
        if health_file:
            health_file.touch()
        heartbeat.recover_dead()

    queue = JobQueue(database)
    for seconds, chore in (
        (1, lambda: chores.retrain_settled(database, queue)),
        (5, lambda: chores.fail_abandoned(database)),
        (PRUNE_SECONDS, lambda: chores.prune(database, settings.keep_jobs)),
    ):
        threading.Thread(target=_repeat, args=(chore, seconds), daemon=True).start()
    while True:
        _attempt(beat)
        with suppress(Empty):
            signals.get(timeout=1)
            break

    with suppress(Unavailable):
        heartbeat.leave()
    log.info("worker stopped", worker=worker_id)
    # No waiting for running jobs: they take minutes, and the next worker resumes them.
    os._exit(0)


def _launch(database: Database, worker_id: str, queues: Collection[QueueName]) -> None:
    DBOS(
        config={
            "name": APPLICATION,
            "application_version": APPLICATION_VERSION,
            "executor_id": worker_id,
            "system_database_url": database.address,
            "serializer": DBOSPortableJSONSerializer(),
            "run_migrations": False,
            "log_level": "WARNING",
        }
    )
    compiler = Compiler(database)

    @DBOS.workflow(name="compile", max_recovery_attempts=RECOVERY_ATTEMPTS)
    def compile_job(job_id: str) -> None:
        DBOS.run_step({"name": "compile"}, compiler.run, job_id)
        # The project's next edit can start once DBOS has recorded this one; it need not wait for a poll.
        threading.Timer(0.02, DBOS.wake_queue, ["compile"]).start()

    @DBOS.workflow(name="train", max_recovery_attempts=RECOVERY_ATTEMPTS)
    def train_job(job_id: str) -> None:
        DBOS.run_step({"name": "train"}, run_in_child, database, job_id)

    DBOS.listen_queues(list(queues))
    DBOS.launch()
    # A partition is a project: its edits compile one at a time, and a long upload holds up no other project.
    DBOS.register_queue("compile", partition_concurrency=1, worker_concurrency=4, polling_interval_sec=0.1)
    DBOS.register_queue("train", worker_concurrency=1, polling_interval_sec=0.25)


def _repeat(chore: Callable[[], None], seconds: float) -> NoReturn:
    while True:
        _attempt(chore)
        time.sleep(seconds)


def _attempt(chore: Callable[[], None]) -> None:
    try:
        with suppress(Unavailable, NotFound), reachable():
            chore()
    except Exception:
        log.exception("chore failed")
