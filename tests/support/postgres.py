"""A throwaway PostgreSQL server on a loopback port."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.support.processes import descendants, free_port


class Postgres:
    def __init__(self):
        self._programs = _find_programs()
        # PostgreSQL refuses to run as root, and pytest's folders are closed to other users.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="rulefuse-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = free_port()
        self._run("initdb", "--no-sync", "-U", "rulefuse", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync=off -c max_connections=300"
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", self._folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    @contextmanager
    def frozen(self):
        """Its connections stay open, and nothing answers on them."""
        main = int((self._folder / "data" / "postmaster.pid").read_text().split()[0])
        os.kill(main, signal.SIGSTOP)
        processes = [main]
        try:
            for pid in descendants(main):
                os.kill(pid, signal.SIGSTOP)
                processes.append(pid)
            yield
        finally:
            for pid in processes:
                os.kill(pid, signal.SIGCONT)

    def copy(self):
        """As a standby has it, which then stops following."""
        self.stop()
        subprocess.run(["cp", "-a", "data", "standby"], cwd=self._folder, check=True)
        self.start()

    def fail_over(self):
        self.stop()
        shutil.rmtree(self._folder / "data")
        (self._folder / "standby").rename(self._folder / "data")
        self.start()

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{uuid.uuid4().hex}"
        server = f"postgresql://rulefuse@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def close(self):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


def _find_programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        missing = "PostgreSQL's server programs are not installed (Debian: apt-get install postgresql)"
        pytest.fail(missing) if os.environ.get("CI") else pytest.skip(missing)
    return Path(found).resolve().parent
