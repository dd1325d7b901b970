"""The `serving` and `trainer` images, built from the Dockerfile and run side by side."""

import json
from contextlib import ExitStack, closing

import pytest

from tests.deploy.images import Buildah, instructions
from tests.support.processes import ADMIN_KEY, Process, Server, free_port, wait_until
from tests.support.project import BANK, Project, ok


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    with closing(Buildah(tmp_path_factory.mktemp("buildah"))) as buildah:
        buildah.make_base()
        yield buildah


@pytest.fixture(scope="module")
def serving(buildah):
    return buildah.container("serving")


def test_serving_runs_as_its_own_user_and_holds_nothing_for_training(buildah, serving):
    def shell(command):
        return buildah("run", serving, "sh", "-c", command).split()

    assert shell("id -u") == ["10001"]
    assert shell("find /opt/rulefuse /data /cache -writable ! -name .lock") == ["/data", "/cache"]
    packages = {name.split("-")[0] for name in shell("ls /opt/rulefuse/lib/*/site-packages")}
    assert {"rulefuse", "onnxruntime"} <= packages
    assert not packages & {"torch", "onnx", "transformers", "pytest", "uv"}


def test_one_image_trains_and_the_other_serves(buildah, serving, postgres, encoder_folder, tmp_path):
    trainer, port = buildah.container("trainer"), free_port()
    buildah("copy", "--chown", "10001", trainer, encoder_folder, "/cache/encoder")
    settings = {
        "DATABASE_URL": postgres.new_database(),
        "ADMIN_KEY": ADMIN_KEY,
        "ENCODER": "/cache/encoder",
        "TRAIN_THREADS": 1,
        "TRAIN_NICE": 0,
    }
    run = [*buildah.command, "run", *(f"--env=RULEFUSE_{name}={value}" for name, value in settings.items())]
    own = json.loads(dict(instructions("serving"))["CMD"])
    serve = [{"0.0.0.0": "127.0.0.1", "8000": str(port)}.get(word, word) for word in own]

    with ExitStack() as stack:

        def start(kind, name, container, command, *more):
            process = kind([*run, container, "--", *command], buildah.environment, tmp_path / name, *more)
            stack.callback(process.stop)
            return process

        api = start(Server, "api", serving, [*serve, "--api-only"], port).wait_ready()
        start(Process, "compiler", serving, ["rulefuse", "worker", "--queue", "compile"])
        start(Process, "trainer", trainer, ["rulefuse", "worker", "--queue", "train"])
        wait_until(lambda: ok(api.http.get("/health"))["workers"] == {"compile": 1, "train": 1}, 300)

        bank = Project(api.http, "bank", threshold=0)
        ok(bank.upload("[hours]\nopening hours\n"))
        bank.teach(BANK)
        bank.train(recipe="default")
        answers = [bank.classify(text) for text in ("your opening hours?", "so i lost my card")]
        assert [(a["intent"], a["source"]) for a in answers] == [("hours", "rule"), ("lost_card", "model")]
        assert api.http.get("/").is_success
