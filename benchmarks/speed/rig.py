"""The server on one core, wrk on the other, and the empty route beside them. Linux only."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.support.processes import ADMIN_KEY, Deployment, Process, free_port, is_listening, wait_until
from tests.support.project import ok

LOAD_CORE, SERVER_CORE = sorted(os.sched_getaffinity(0))[:2]
SCRIPT = Path(__file__).with_name("requests.lua")


class Load(NamedTuple):
    """Requests a second, and latencies in µs."""

    rate: float
    p50: float
    p99: float

    def __str__(self):
        return f"{self.rate:,.0f}/s, p50 {self.p50:,.0f} µs, p99 {self.p99:,.0f} µs"


def pinned(core, *command):
    return ["taskset", "-c", str(core), *map(str, command)]


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def middle(loads):
    return Load(*map(median, zip(*loads, strict=True)))


class Rig:
    """The worker is not pinned: it competes with both, as it does in a small deployment."""

    def __init__(self, folder, seconds, rounds):
        self.folder, self.seconds, self.rounds = folder, seconds, rounds
        (folder / "worker").mkdir(parents=True, exist_ok=True)
        settings = {"data_dir": folder / "data", "train_threads": None, "train_nice": None}
        self._api = Deployment(folder, pinned(SERVER_CORE, sys.executable, "-m", "rulefuse"), **settings)
        self._jobs = Deployment(folder / "worker", **settings)
        self.server = None
        self.restart()
        self._jobs.start("worker")
        self._peers = []
        self.empty = self.start_peer("empty.py")

    def start_peer(self, script, *arguments):
        """Another server on the API's core. Returns the URL to post messages to."""
        port = free_port()
        command = pinned(SERVER_CORE, sys.executable, Path(__file__).with_name(script), port, *arguments)
        self._peers.append(Process(command, os.environ, self.folder / f"{script}.log"))
        wait_until(lambda: is_listening(port), 600)
        return f"http://127.0.0.1:{port}/classify"

    def restart(self, **settings):
        """Returns the seconds from the command to a 200 from /ready."""
        if self.server:
            self.server.stop()
        started = time.perf_counter()
        self.server = self._api.serve("--api-only", **settings)
        return time.perf_counter() - started

    def close(self):
        for peer in self._peers:
            peer.stop()
        self._api.close()
        self._jobs.close()

    def load(self, project, texts, connections, url=None, **options):
        """Of our `/classify`, unless there is a `url`."""
        bodies = self.folder / "bodies.jsonl"
        bodies.write_text(
            "".join(json.dumps({"text": text, "project": project.name, **options}) + "\n" for text in texts)
        )
        key = ADMIN_KEY if url else ok(self.server.http.post("/keys", json={"role": "classify"}))["key"]
        url = url or f"{self.server.url}/classify"
        flags = ["-t1", f"-c{connections}", f"-d{self.seconds}s", "-s", SCRIPT, url, "--", bodies, key]
        output = subprocess.check_output(pinned(LOAD_CORE, "wrk", *flags), text=True)
        figures = json.loads(output.splitlines()[-1])
        if figures.pop("errors"):
            raise RuntimeError(f"Some requests failed:\n{output}")
        return Load(**figures)

    def paired(self, project, texts, connections, urls):
        """For each round, our load and that of each URL in turn, after one round to warm up."""
        rounds = [
            [self.load(project, texts, connections, url) for url in (None, *urls)]
            for _ in range(self.rounds + 1)
        ]
        return rounds[1:]

    def against_empty(self, project, texts, connections):
        ours, empty = map(middle, zip(*self.paired(project, texts, connections, [self.empty]), strict=True))
        return ours, empty
