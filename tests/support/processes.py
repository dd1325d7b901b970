"""Real servers and workers, started as a user starts them."""

import os
import re
import socket
import ssl
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest

ADMIN_KEY = "test-admin-key-0123456789"
# Loading certificates, which no test needs, would take a client longer than its requests.
_NO_AUTHORITIES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=60):
    """Returns the condition's first true value. The limit is generous: it only ends a test that hangs."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


class Descendant(NamedTuple):
    depth: int
    command: str


def descendants(root, depth=1):
    """The living processes below one of the test's own, by id. Linux only."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's /proc")
    found = {}
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent, *_ = (path / "stat").read_text().rpartition(")")[2].split()
            if int(parent) == root and state != "Z":
                found[int(path.name)] = Descendant(depth, (path / "cmdline").read_text())
                found |= descendants(int(path.name), depth + 1)
    return found


def helpers(server):
    """The fork server's children, by id."""
    found = descendants(server.popen.pid)
    return {
        pid: process
        for pid, process in found.items()
        if "forkserver" in process.command and process.depth == 2
    }


def busy_helpers(server):
    def is_busy(pid):
        with suppress(OSError):
            return any(") R " in thread.read_text() for thread in Path(f"/proc/{pid}/task").glob("*/stat"))

    return list(filter(is_busy, helpers(server)))


def client(url, key=ADMIN_KEY):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False, verify=_NO_AUTHORITIES)


class Process:
    def __init__(self, command, environment, log):
        self._log = log
        with log.open("wb") as output:
            self.popen = subprocess.Popen(
                command,
                env=environment,
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    @property
    def output(self):
        return self._log.read_text()

    def resident_mb(self, field="VmRSS"):
        """0 where the system does not say."""
        status = Path(f"/proc/{self.popen.pid}/status")
        return int(re.search(rf"{field}:\s+(\d+)", status.read_text())[1]) / 1024 if status.exists() else 0

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def stop(self):
        self.popen.terminate()
        try:
            return self.popen.wait(45)
        finally:
            self.kill()


class Server(Process):
    def __init__(self, command, environment, log, port):
        super().__init__(command, environment, log)
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self.http = client(self.url)

    def wait_ready(self):
        def ready():
            assert self.popen.poll() is None, self.output
            try:
                return self.http.get("/ready").is_success
            except httpx.TransportError:
                return False

        wait_until(ready, 120)
        return self


class Deployment:
    """Processes that share one database. Settings are given in lower case, without their prefix."""

    def __init__(self, folder, program=(sys.executable, "-m", "rulefuse"), **settings):
        self.folder = folder
        self.program = program
        self.settings = {
            "data_dir": folder / "data",
            "admin_key": ADMIN_KEY,
            "train_threads": 1,
            "train_nice": 0,
        }
        self.settings |= settings
        self._processes = []

    def environment(self, **settings):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("RULEFUSE_")}
        chosen = {**self.settings, **settings}
        return inherited | {f"RULEFUSE_{name.upper()}": str(v) for name, v in chosen.items() if v is not None}

    @property
    def database_url(self):
        return self.settings.get("database_url") or f"sqlite:///{self.settings['data_dir'] / 'rulefuse.db'}"

    def serve(self, *arguments, wait=True, **settings):
        port = free_port()
        server = self._start(Server, ["serve", "--port", str(port), *arguments], settings, port)
        return server.wait_ready() if wait else server

    def start(self, *arguments, **settings):
        """Any other command, such as `worker`."""
        return self._start(Process, arguments, settings)

    def close(self):
        for process in self._processes:
            process.popen.terminate()
        for process in self._processes:
            process.stop()

    def _start(self, kind, arguments, settings, *more):
        log = self.folder / f"{len(self._processes)}-{arguments[0]}.log"
        self._processes.append(kind([*self.program, *arguments], self.environment(**settings), log, *more))
        return self._processes[-1]
