"""Rulefuse without its "train" extra, installed outside the checkout on the newest supported Python."""

import json
import os
import re
import shutil
from contextlib import closing

import pytest

from tests.deploy.tools import PATH, ROOT, need, run
from tests.store.test_released import RELEASES, assert_opens_whole
from tests.support.processes import Deployment
from tests.support.project import Project, ok

PYTHON = "python3.14"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    need("uv", PYTHON)
    venv = tmp_path_factory.mktemp("newest")
    environment = os.environ | {"PATH": PATH, "VIRTUAL_ENV": str(venv)}
    run(["uv", "venv", "--python", shutil.which(PYTHON, path=PATH), venv], env=environment)
    run(["uv", "pip", "install", "--reinstall-package", "rulefuse", ROOT], env=environment)
    return venv / "bin/rulefuse"


@pytest.fixture
def deployment(program, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    with closing(Deployment(tmp_path, [program])) as deployment:
        yield deployment


def test_the_demo_answers_its_printed_curl_command_and_promises_no_training(deployment):
    need("curl")
    server = deployment.serve("--demo")
    answer = json.loads(run(re.search(r"curl .*", server.output)[0], shell=True, env={"PATH": PATH}))
    assert (answer["source"], answer["confidence"], answer["model"]) == ("rule", 1, None)
    assert answer["entities"]
    assert server.http.get("/").is_success
    assert 'install the "train" extra' in server.output
    assert {job["kind"] for job in ok(Project(server.http, "demo").get("/jobs"))["jobs"]} == {"compile"}


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_released_models_answer(release, deployment):
    assert_opens_whole(release, deployment)
