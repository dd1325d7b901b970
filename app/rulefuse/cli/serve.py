"""What `rulefuse serve` does: migrate, start the API, and keep a worker running beside it."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn

from rulefuse.cli.own_server import announced
from rulefuse.errors import Unavailable
from rulefuse.inference.runtime.onnx import choose_runtime
from rulefuse.server.api.connections import Connection
from rulefuse.server.jobs.queue import migrate
from rulefuse.server.logs import log
from rulefuse.server.settings import Settings
from rulefuse.server.store import keys, projects
from rulefuse.server.store.database import Database
from rulefuse.training.extra import has_train_extra

LINK_HOURS = 12
UVICORN: dict[str, Any] = {
    "log_config": None,
    "access_log": False,
    "proxy_headers": False,
    "server_header": False,
    "ws": "none",
    "http": Connection,
    # Longer than a proxy keeps an idle connection, so that it is never we who close one under it.
    "timeout_keep_alive": 75,
    # Long enough for a rule write to end in 200 or 202.
    "timeout_graceful_shutdown": 35,
    "timeout_worker_healthcheck": 30,
}


def serve(settings: Settings, host: str, port: int, workers: int, demo: bool, api_only: bool) -> None:
    settings.ensure_admin_key()
    if settings.device == "cuda":
        choose_runtime("cuda", 1)
    _check_port(host, port)
    database = Database(settings.url)
    migrate(database)
    with suppress(OSError):  # The log's disk may be full.
        address = _address(host, port) + settings.root_path
        print(_welcome(settings, database, address, demo, api_only), flush=True)
    database.engine.dispose()
    # uvicorn raises the signal again once it has drained; this lets the clean-up below run.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        stack.enter_context(announced(settings.data_dir, host, port))
        if workers > 1:
            # In memory where that can be had: a process dies when it counts into a file on a full disk.
            memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
            folder = TemporaryDirectory(prefix="rulefuse-metrics-", dir=memory)
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(folder)
        if not api_only:
            stack.enter_context(_supervised_worker())
        uvicorn.run(
            "rulefuse.server.api.app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            **UVICORN,
        )


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise Unavailable(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port or --host."
        ) from None


def _address(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"


def _welcome(settings: Settings, database: Database, address: str, demo: bool, api_only: bool) -> str:
    """Never shows the admin key. The keys that it does show expire, and go only to a terminal or a demo."""
    lines = [f"Rulefuse is starting at {address}"]
    if not settings.admin_key:
        lines.append(f"The admin key is in {settings.key_file}")
    try:
        if demo or sys.stdout.isatty():
            secret, ends = _printed_key(settings, database, "author", None, "console link")
            lines += [
                "",
                f"Open the console (this link signs you in until {ends}):",
                f"  {address}/#key={secret}",
            ]
        if demo:
            lines += ["", *_demo(settings, database, address, api_only)]
    except Unavailable:
        lines += ["", "The database takes no writes, so there is no link to the console. Is its disk full?"]
    return "\n".join([*lines, ""])


def _demo(settings: Settings, database: Database, address: str, api_only: bool) -> list[str]:
    from rulefuse.server.jobs.demo import MESSAGE, NAME, load_demo

    if api_only:
        training = "It is trained once a worker serves the queue `train`."
    elif has_train_extra():
        training = "It is trained in the background."
    else:
        training = 'To train its model, install the "train" extra (`pip install ".[train]"`) and start again.'
    if not load_demo(database, train=api_only or has_train_extra()):
        return [f"The demo was not loaded: `{NAME}` is a project of your own."]
    secret, ends = _printed_key(settings, database, "classify", NAME, "demo command")
    return [
        f"The demo bot answers from its rules at once. {training} Try:",
        f"  curl -s --retry 5 --retry-connrefused {address}/classify -H 'Authorization: Bearer {secret}' "
        "-H 'Content-Type: application/json' "
        f'-d \'{{"project": "{NAME}", "text": "{MESSAGE}"}}\'',
        f"That key works until {ends}. The console's page Connect makes one that lasts.",
    ]


def _printed_key(
    settings: Settings, database: Database, role: keys.Role, project: str | None, name: str
) -> tuple[str, str]:
    """The key and when it ends. A restart prints the same one."""
    with database.write() as session:
        owner = projects.lock(session, project) if project else None
        secret, ends = keys.renewable(
            session, role, owner, name, LINK_HOURS * 3600, settings.ensure_admin_key()
        )
    return secret, time.strftime("%H:%M", time.localtime(ends))


@contextmanager
def _supervised_worker() -> Iterator[None]:
    stop = threading.Event()
    running: list[subprocess.Popen[bytes]] = []

    def supervise() -> None:
        command = [sys.executable, "-P", "-m", "rulefuse", "worker", "--supervised"]
        pause = 0.0
        while not stop.wait(pause):
            started = time.monotonic()
            try:
                # In a group of its own, so that on Ctrl-C it outlasts the requests that wait for a compile.
                with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as worker:
                    running[:] = [worker]
                    status: object = worker.wait()
            except OSError as error:
                status = str(error)
            if not stop.is_set():
                log.error("worker ended; starting another", status=status)
            # One that cannot start, as on a full disk, must not take the CPU from serving.
            pause = min(pause + 1, 10) if time.monotonic() - started < 60 else 1

    thread = threading.Thread(target=supervise, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        for worker in running:
            worker.terminate()
        thread.join(5)
