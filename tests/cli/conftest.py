import io
import json
import os
import sys
import uuid
from dataclasses import dataclass

import pytest

from rulefuse.cli.main import main
from tests.support.processes import ADMIN_KEY
from tests.support.project import Project


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture(scope="module")
def server(servers):
    return servers("sqlite")


@pytest.fixture
def offline(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder, with no settings but a data folder."""
    for name in [name for name in os.environ if name.startswith("RULEFUSE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("RULEFUSE_DATA_DIR", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        with pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        return Outcome(end.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def name():
    return f"p{uuid.uuid4().hex[:12]}"


@pytest.fixture
def cli(offline, monkeypatch, server, name):
    """The same, aimed at the project `name` of the shared server. The project does not exist yet."""
    monkeypatch.setenv("RULEFUSE_URL", server.url)
    monkeypatch.setenv("RULEFUSE_KEY", ADMIN_KEY)
    monkeypatch.setenv("RULEFUSE_PROJECT", name)
    return offline


@pytest.fixture
def project(server, name):
    return Project(server.http, name)
