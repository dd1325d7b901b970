"""What every worker does between jobs. Each chore is safe when several workers do it at once."""

import subprocess
import sys
import time

from dbos import DBOS
from sqlalchemy import select

from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.data.training import TrainRequest
from rulefuse.errors import Overloaded, RulefuseError
from rulefuse.quality.traffic import LEAST_SAMPLES
from rulefuse.server.jobs.progress import fail
from rulefuse.server.jobs.queue import JobQueue
from rulefuse.server.logs import log
from rulefuse.server.services.quality import IS_SAMPLE
from rulefuse.server.store import activity, erasure, examples, files, jobs, models, projects, quality
from rulefuse.server.store.database import Database
from rulefuse.server.store.sqlite_file import empty_log
from rulefuse.server.store.tables import ProjectRow

AUTOMATIC = "auto_train"
_GIVEN_UP = ["MAX_RECOVERY_ATTEMPTS_EXCEEDED", "ERROR"]


def retrain_settled(database: Database, queue: JobQueue) -> None:
    """Asks once for each batch of edits, so a training that fails is not tried again and again."""
    with database.read() as session:
        edited = session.scalars(select(ProjectRow).where(ProjectRow.edited_at > ProjectRow.train_asked_at))
        names = [project.name for project in edited if _due(project)]
    for name in names:
        with database.write() as session:
            project = projects.lock(session, name)
            if not _due(project) or any(job.kind == "train" for job in jobs.unfinished(session, project)):
                continue
            live = models.live(session, project).get(INTENT_MODEL)
            request = TrainRequest.model_validate(live.info if live else {}, extra="ignore")
            try:
                queue.submit(session, project, "train", request, AUTOMATIC)
            except Overloaded:
                continue


def fail_abandoned(database: Database) -> None:
    """Ends the jobs that DBOS has given up on, which would otherwise show as running for ever."""
    with database.read() as session:
        waiting = [job.id for job in jobs.unfinished(session)]
    if waiting:
        for workflow in DBOS.list_workflows(workflow_ids=waiting, status=_GIVEN_UP, load_input=False):
            error = RulefuseError("The job was given up: its worker stopped each time that it ran.")
            fail(database, workflow.workflow_id, error)


class Strays:
    """Queues again what the database says that this worker runs, though it does not.

    A database that comes back older has forgotten that a job ended, and its project's next ones would wait.
    """

    def __init__(self, worker_id: str) -> None:
        self.running: list[str] = []
        self._worker_id = worker_id
        self._suspects: set[str] = set()

    def requeue(self, database: Database) -> None:
        ours = DBOS.list_workflows(executor_id=self._worker_id, status="PENDING", load_input=False)
        strays = [workflow for workflow in ours if workflow.workflow_id not in self.running]
        # Twice, since DBOS takes a moment to start a job and to record its end.
        for stray in strays:
            if stray.workflow_id in self._suspects:
                log.warning("job queued again", job=stray.workflow_id)
                with database.write() as session:
                    jobs.interrupt(session, [stray.workflow_id])
                DBOS.resume_workflow(
                    stray.workflow_id,
                    queue_name=stray.queue_name,
                    queue_partition_key=stray.queue_partition_key,
                )
        self._suspects = {stray.workflow_id for stray in strays} - self._suspects


class Measurer:
    """Measures a project after it has changed, so that its quality has a history though nobody asks."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tried: set[tuple[int, int]] = set()

    def measure_changed(self) -> None:
        """Each state of a project is tried once, in a process of its own, whose memory all comes back."""
        with self._database.read() as session:
            changed = {(project.id, project.version): project for project in quality.unmeasured(session)}
            due = [
                project.name
                for state, project in changed.items()
                if state not in self._tried and examples.count(session, project, IS_SAMPLE) >= LEAST_SAMPLES
            ]
        self._tried = set(changed)
        for name in due:
            command = [sys.executable, "-P", "-m", "rulefuse.server.jobs.measure", name]
            with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as child:
                if status := child.wait():
                    log.error("quality not measured", project=name, status=status)


def prune(database: Database, keep_jobs: int) -> None:
    with database.write() as session:
        jobs.prune(session, keep_jobs)
        waiting = {job.id for job in jobs.unfinished(session)}
        names = session.scalars(select(ProjectRow.name)).all()
    done = DBOS.list_workflows(
        status=["SUCCESS", *_GIVEN_UP], limit=5000, load_input=False, load_output=False
    )
    if spent := [workflow.workflow_id for workflow in done if workflow.workflow_id not in waiting]:
        DBOS.delete_workflows(spent)
    for name in names:
        with database.write() as session:
            project = projects.lock(session, name)
            erasure.expire(session, project)
            activity.expire(session, project)
    with database.write() as session:
        files.sweep(session)
    empty_log(database, wait_seconds=0.1)


def _due(project: ProjectRow) -> bool:
    settings = projects.settings_of(project)
    settled = project.train_asked_at < project.edited_at <= time.time() - settings.auto_train_delay
    return settings.auto_train and settled
