"""The commands that run the service. Their imports are slow, so each waits until its command runs."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rulefuse.server.settings import Settings

app = typer.Typer()
PANEL = "Run the service"


class Queue(StrEnum):
    compile = "compile"
    train = "train"


@app.command(rich_help_panel=PANEL)
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="API processes.")] = 1,
    demo: Annotated[bool, typer.Option("--demo", help="Load the demo bot as the project `demo`.")] = False,
    api_only: Annotated[bool, typer.Option("--api-only", help="Start no job worker.")] = False,
) -> None:
    """Migrate the database, then serve the API and the console, with a job worker beside them."""
    from rulefuse.cli.serve import serve

    serve(_start(), host, port, workers, demo, api_only)


@app.command(rich_help_panel=PANEL)
def worker(
    queue: Annotated[list[Queue] | None, typer.Option(help="Run only this queue. May be repeated.")] = None,
    health_file: Annotated[Path | None, typer.Option(help="Touch this file at every heartbeat.")] = None,
    supervised: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run the compiler service, the trainer, or both."""
    from rulefuse.server.jobs.progress import die_with_parent
    from rulefuse.server.jobs.worker import run_worker

    if supervised:
        die_with_parent()
    run_worker(_start(), sorted({name.value for name in queue or Queue}), health_file)


@app.command(rich_help_panel=PANEL)
def migrate() -> None:
    """Bring the database to this version."""
    from rulefuse.server.jobs.queue import migrate
    from rulefuse.server.store.database import Database

    migrate(Database(_start().url))
    print("The database is up to date.")


def _start() -> "Settings":
    from rulefuse.server.logs import configure_logging
    from rulefuse.server.settings import load_settings

    settings = load_settings()
    configure_logging(settings.log_level)
    return settings
