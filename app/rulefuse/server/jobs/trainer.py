"""The train queue's job: starts the child process, and kills it when the job is cancelled."""

import os
import subprocess
import sys
from contextlib import suppress

from rulefuse.errors import TrainingError, Unavailable
from rulefuse.server.jobs.progress import patiently, reporting_failure
from rulefuse.server.store import jobs
from rulefuse.server.store.database import Database

ATTEMPTS = 3
CHECK_SECONDS = 0.25
_DEFAULTS = {"HF_HUB_DISABLE_PROGRESS_BARS": "1"}


def run_in_child(database: Database, job_id: str) -> None:
    with reporting_failure(database, job_id):
        for _ in range(ATTEMPTS):
            status = _attempt(database, job_id)
            if status == 0:
                return
            if status > 0:
                raise TrainingError(f"The job's process ended with status {status}. See the worker's log.")
        raise TrainingError(
            f"The job's process was killed {ATTEMPTS} times, most likely for lack of memory. "
            "Give the trainer more, or use the recipe `fast`."
        )


def _attempt(database: Database, job_id: str) -> int:
    def begin() -> None:
        with database.write() as session:
            jobs.report(session, job_id, 0.0, "starting")

    patiently(database, begin)
    command = [sys.executable, "-P", "-m", "rulefuse.server.jobs.train_job", job_id]
    # In a group of its own, Ctrl-C does not reach it: the job is then resumed, not failed. Not in a session
    # of its own, which Linux would give a full share of the CPU however nice it is.
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env=_DEFAULTS | os.environ, process_group=0
    ) as child:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    return child.wait(CHECK_SECONDS)
                with suppress(Unavailable), database.read() as session:
                    jobs.open_job(session, job_id)
        finally:
            child.kill()
