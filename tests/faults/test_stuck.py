"""Full disks, logs that nobody reads, and clients that say nothing."""

import asyncio
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest
import uvicorn
from starlette.responses import Response

from rulefuse.cli.serve import UVICORN
from rulefuse.server.api import connections
from tests.support.processes import client, descendants, free_port, wait_until
from tests.support.project import BANK, Project, finish, ok

PROGRAM = (sys.executable, "-m", "rulefuse")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


class SmallDisk:
    """A tmpfs that only processes started with `enter` see at `folder`."""

    def __init__(self, folder):
        folder.mkdir()
        script = 'mount -t tmpfs -o size=24m none "$0" && echo mounted && exec cat'
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.holder = subprocess.Popen(["unshare", "-rm", "sh", "-c", script, folder], **pipes)
        if not self.holder.stdout.readline():
            pytest.skip("this system lets no user mount a tmpfs")
        self.folder, self.outside = folder, Path(f"/proc/{self.holder.pid}/root{folder}")
        self.enter = ("nsenter", "-t", str(self.holder.pid), "-U", "-m", "--preserve-credentials")

    def fill(self):
        disk = os.statvfs(self.outside)
        assert disk.f_blocks * disk.f_frsize == 24 * 2**20
        with suppress(OSError), (self.outside / "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))

    def free(self):
        (self.outside / "filler").unlink()


@pytest.fixture
def disk(tmp_path):
    small = SmallDisk(tmp_path / "disk")
    yield small
    small.holder.communicate()


def workers(server):
    return ok(server.http.get("/health"))["workers"]


@linux
def test_a_full_disk_fails_a_training_stops_no_process_and_lets_a_server_start(disk, deploy):
    logged = ("sh", "-c", 'exec "$@" >>"$0/log" 2>&1', disk.folder)
    deployment = deploy(program=(*disk.enter, *logged, *PROGRAM), data_dir=disk.folder / "data")
    server = deployment.serve()
    project = Project(server.http, "bank")
    ok(project.upload("[greet]\nhello\n"))
    project.teach(BANK)
    [worker] = [pid for pid, p in descendants(server.popen.pid).items() if "--supervised" in p.command]

    job = ok(project.post("/train", json={"recipe": "word"}))
    wait_until(lambda: ok(server.http.get(f"/jobs/{job['id']}"))["status"] == "running")
    disk.fill()
    job = finish(server.http, job)
    assert (job["status"], "full" in job["error"]) == ("failed", True)

    disk.fill()
    for _ in range(200):
        assert project.classify("hello")["intent"] == "greet"
    disk.free()
    ok(project.upload("[greet]\nhi\n"))
    assert worker in descendants(server.popen.pid)
    wait_until(lambda: "log lines lost" in (disk.outside / "log").read_text())

    assert server.stop() == 0
    for _ in range(2):
        disk.fill()
        server = deployment.serve("--api-only", "--demo")
        assert ok(server.http.post("/classify", json={"text": "hi", "project": "bank"}))["intent"] == "greet"
        server.stop()


def test_a_log_that_nobody_reads_holds_up_nothing_and_a_missing_worker_shows(deploy):
    unread = ("bash", "-c", 'exec "$@" 2> >(while kill -0 $$; do sleep 1; done)', "-")
    deployment = deploy(program=(*unread, *PROGRAM))
    server = deployment.serve("--api-only")
    # Far more than a pipe holds.
    for _ in range(600):
        ok(server.http.post("/classify", json={"text": "hello"}, headers={"X-Request-ID": "x" * 64}))

    assert workers(server) == {"compile": 0, "train": 0}
    worker = deployment.start("worker", "--queue", "compile")
    wait_until(lambda: workers(server) == {"compile": 1, "train": 0})
    assert 'rulefuse_workers{queue="train"} 0.0' in server.http.get("/metrics").text
    worker.kill()
    wait_until(lambda: workers(server) == {"compile": 0, "train": 0})
    assert server.stop() == 0


def test_silent_connections_are_closed_and_slow_answers_are_not(monkeypatch):
    monkeypatch.setattr(connections, "SILENT_SECONDS", 0.5)

    async def app(scope, receive, send):
        while (await receive()).get("more_body"):
            pass
        if scope["path"] == "/slow":
            await asyncio.sleep(3)
        await Response(bytes(2**25 if scope["path"] == "/large" else 1))(scope, receive, send)

    port = free_port()
    options = UVICORN | {"timeout_keep_alive": 0.5, "lifespan": "off"}
    server = uvicorn.Server(uvicorn.Config(app, port=port, **options))
    threading.Thread(target=server.run, daemon=True).start()
    wait_until(lambda: server.started)
    try:
        silent = []
        for said in (
            "",
            "GET / HT",
            "POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf",
            "GET /large HTTP/1.1\r\n\r\n",
        ):
            silent.append(socket.create_connection(("127.0.0.1", port), timeout=60))
            silent[-1].sendall(said.encode())
        with client(f"http://127.0.0.1:{port}") as http:
            assert http.get("/slow").is_success
        wait_until(lambda: not server.server_state.connections)
    finally:
        server.should_exit = True
        for connection in silent:
            connection.close()
