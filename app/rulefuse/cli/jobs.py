"""Follows a job to its end."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rulefuse.cli.client import Client, Code, Failure
from rulefuse.cli.output import note, visible
from rulefuse.data.artifacts import Progress

# Jobs outlive a restart of the server, so the command waits for it.
OUTAGE_SECONDS = 60

_OPEN = ("queued", "running")


def follow(client: Client, job: dict[str, Any]) -> dict[str, Any]:
    """The job's result. Ctrl-C cancels the job, so that nothing goes live after the user has said stop."""
    try:
        with progress_bar() as show:
            job = _wait(client, job, show)
    except KeyboardInterrupt:
        try:
            client.send("POST", f"/jobs/{job['id']}/cancel")
            note("Cancelled. Nothing has changed.")
        except Failure as failure:
            note(f"Job {job['id']} was not cancelled. {failure.message}")
        raise
    if job["status"] != "succeeded":
        raise Failure(job["error"] or "The job was cancelled.", errors=job["errors"])
    result: dict[str, Any] = job["result"]
    return result


def edit(client: Client, method: str, path: str, **options: Any) -> dict[str, Any]:
    """The result of a write to the project's rules or lists, however long it takes to compile."""
    response = client.send(method, client.path + path, **options)
    reply: dict[str, Any] = client.parse(response)
    return follow(client, reply) if response.status_code == 202 else reply


def _wait(client: Client, job: dict[str, Any], show: Progress) -> dict[str, Any]:
    started = heard = time.monotonic()
    while job["status"] in _OPEN:
        show(job["progress"], job["stage"] or "waiting for a worker")
        time.sleep(0.1 if time.monotonic() - started < 3 else 0.5)
        try:
            job, heard = client.call("GET", f"/jobs/{job['id']}"), time.monotonic()
        except Failure as failure:
            if failure.code != Code.UNREACHABLE or time.monotonic() - heard > OUTAGE_SECONDS:
                raise Failure(f"{failure.message} Job {job['id']} may still finish.", failure.code) from None
            job = {**job, "stage": "waiting for the server"}
    return job


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line for each tenth of the work and for each stage."""
    if not sys.stderr.isatty():
        seen = set()

        def log(share: float, stage: str) -> None:
            if (step := (int(share * 10), stage)) not in seen:
                seen.add(step)
                note(f"{share:4.0%} {stage}")

        yield log
        return
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    label = progress.TextColumn("{task.description}", markup=False)
    with progress.Progress(*columns, label, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, stage: bar.update(task, completed=share, description=visible(stage))
