"""Rulefuse installed outside the checkout, on SQLite."""

import json
import re
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

from tests.deploy.tools import PATH, documented, need, run
from tests.support.processes import Server, client, free_port
from tests.support.project import BANK, Project, ok


@contextmanager
def started(image, root, *arguments, **settings):
    """The image's own command, on a loopback port, with the admin key that it makes for itself."""
    port = free_port()
    command = [{"0.0.0.0": "127.0.0.1", "8000": str(port)}.get(word, word) for word in image.command]
    environment = image.environment(root) | {f"RULEFUSE_{k.upper()}": str(v) for k, v in settings.items()}
    server = Server([*command, *arguments], environment, root / "log", port)
    try:
        server.wait_ready()
        server.http = client(server.url, (root / "data/admin.key").read_text())
        yield server
    finally:
        server.stop()


def from_wheel(builder, _):
    return builder.image("serving")


def from_git(builder, folder):
    need("git")
    image = builder.image("serving")
    repository, venv = folder / "repository", folder / "venv"
    # A commit of the working tree, since the checkout's own last commit may be older, or absent.
    git = ["git", "--git-dir", repository / ".git", "--work-tree", builder.source]
    environment = {"PATH": PATH}
    run(["git", "init", repository], env=environment)
    run([*git, "add", ".", ":!dist"], cwd=builder.source, env=environment)
    run([*git, "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test"], env=environment)
    run(["uv", "venv", "--python", sys.executable, venv], env=builder.uv_environment(venv))
    run(["uv", "pip", "install", f"git+{repository.as_uri()}"], cwd=folder, env=builder.uv_environment(venv))
    return replace(image, venv=venv)


@pytest.mark.parametrize("install", [from_wheel, from_git])
def test_the_demo_answers_its_printed_curl_command_from_its_rules(builder, tmp_path, install):
    need("curl")
    with started(install(builder, tmp_path), tmp_path, "--demo", "--api-only") as server:
        command = re.search(r"curl .*", server.output)[0]
        answer = json.loads(run(command, shell=True, env={"PATH": PATH}))
        assert (answer["source"], answer["confidence"], answer["model"]) == ("rule", 1, None)
        assert answer["entities"]
        assert server.http.get("/").is_success


def test_the_documented_backup_of_a_running_server_restores_rules_model_and_admin_key(
    builder, tmp_path, encoder_folder
):
    need("sqlite3")
    first, second = tmp_path / "first", tmp_path / "second"
    second.mkdir()
    places = {"DATA": first / "data", "BACKUP": tmp_path / "a backup", "RESTORED": second / "data"}
    shell = {"shell": True, "env": {"PATH": PATH, **places}}

    def answers(project):
        return [project.classify(text) for text in ("opening hours", "someone stole my card")]

    settings = {"encoder": encoder_folder, "train_threads": 1, "train_nice": 0}
    with started(builder.image("trainer"), first, **settings) as server:
        project = Project(server.http, "bank")
        ok(project.upload("[hours]\nopening hours\n"))
        project.teach(BANK)
        project.train(recipe="default")
        before = answers(project)
        run(documented("Back up SQLite"), **shell)
        ok(project.upload("[other]\nopening hours\n"))
    assert places["BACKUP"].stat().st_mode & 0o077 == 0

    run(documented("Restore SQLite"), **shell)
    with started(builder.image("serving"), second, "--api-only") as restored:
        assert restored.http.headers["authorization"] == server.http.headers["authorization"]
        assert answers(Project(restored.http, "bank")) == before
        assert before[0]["model"] == 1
