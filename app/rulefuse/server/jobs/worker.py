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
from rulefuse.server.jobs.heartbeat import BEAT_SECONDS, Heartbeat
from rulefuse.server.jobs.queue import APPLICATION, APPLICATION_VERSION, JobQueue, migrate
from rulefuse.server.jobs.trainer import run_in_child
from rulefuse.server.jobs.waker import LANES, Waker
from rulefuse.server.log_sink import sink
from rulefuse.server.logs import log
from rulefuse.server.priority import stay_responsive
from rulefuse.server.settings import Settings
from rulefuse.server.store.database import Database, reachable
from rulefuse.server.store.workers import QueueName

RECOVERY_ATTEMPTS = 3
PRUNE_SECONDS = 30
# Measuring loads a project anew, which takes seconds.
MEASURE_SECONDS = 60
# Many, so that large uploads leave places for small edits. The `Pacer` says which of them runs.
COMPILES = 16
# The `Waker` makes it look sooner.
DBOS_POLL_SECONDS = 60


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
    strays, waker = chores.Strays(worker_id), Waker(queues)
    _launch(database, worker_id, queues, waker, strays.running)
    log.info("worker started", worker=worker_id, queues=list(queues))

    def beat() -> None:
        heartbeat.beat()
        if heartbeat.recover_dead():
            waker.wake(*queues)
        if health_file:
            health_file.touch()

    def recover() -> None:
        if waker.has_jobs:
            chores.fail_abandoned(database)
            strays.requeue(database)
            waker.wake(*queues)

    queue = JobQueue(database)
    for seconds, chore in (
        (3, lambda: chores.retrain_settled(database, queue)),
        (5, recover),
        (MEASURE_SECONDS, chores.Measurer(database).measure_changed),
        (PRUNE_SECONDS, lambda: chores.prune(database, settings.keep_jobs)),
    ):
        threading.Thread(target=_repeat, args=(chore, seconds), daemon=True).start()
    while True:
        _attempt(beat)
        with suppress(Empty):
            signals.get(timeout=BEAT_SECONDS)
            break

    with suppress(Unavailable):
        heartbeat.leave(list(strays.running))
    log.info("worker stopped", worker=worker_id)
    sink.drain()
    # No waiting for running jobs: they take minutes, and the next worker resumes them.
    os._exit(0)


def _launch(
    database: Database, worker_id: str, queues: Collection[QueueName], waker: Waker, running: list[str]
) -> None:
    dbos = DBOS(
        config={
            "name": APPLICATION,
            "application_version": APPLICATION_VERSION,
            "executor_id": worker_id,
            "system_database_url": database.address,
            "serializer": DBOSPortableJSONSerializer(),
            "notification_listener_polling_interval_sec": 3600,  # No workflow waits for a message.
            "db_engine_kwargs": {"pool_pre_ping": not database.is_sqlite},
            "run_migrations": False,
            "log_level": "WARNING",
        }
    )
    stay_responsive()
    compiler = Compiler(database)

    def run(queue: QueueName, work: Callable[[str], None], job_id: str) -> None:
        running.append(job_id)
        try:
            DBOS.run_step({"name": queue}, work, job_id)
        finally:
            running.remove(job_id)
            waker.wake(queue)

    @DBOS.workflow(name="compile", max_recovery_attempts=RECOVERY_ATTEMPTS)
    def compile_job(job_id: str) -> None:
        run("compile", compiler.run, job_id)

    @DBOS.workflow(name="train", max_recovery_attempts=RECOVERY_ATTEMPTS)
    def train_job(job_id: str) -> None:
        run("train", lambda job: run_in_child(database, job), job_id)

    DBOS.listen_queues([lane for queue in queues for lane in LANES[queue]])
    _stop_idle_polling(dbos)
    DBOS.launch()
    # A partition is a project, which so has one place in the queue. Trainings take turns by their priority.
    DBOS.register_queue(
        "compile",
        partition_concurrency=1,
        worker_concurrency=COMPILES,
        polling_interval_sec=DBOS_POLL_SECONDS,
    )
    DBOS.register_queue(
        "evaluate", partition_concurrency=1, worker_concurrency=2, polling_interval_sec=DBOS_POLL_SECONDS
    )
    DBOS.register_queue("train", worker_concurrency=1, polling_interval_sec=DBOS_POLL_SECONDS)
    waker.start(database)


def _stop_idle_polling(dbos: DBOS) -> None:
    """No job has a delay, a deadline or a schedule, or uses DBOS's own queue. Looking for such jobs every
    second is a third of an idle server's work. No setting stops that, and without these names it goes on.
    """
    with suppress(AttributeError):
        dbos._background_jobs_stop_event.set()
        dbos._registry.get_internal_queue()._polling_interval_sec = DBOS_POLL_SECONDS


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
