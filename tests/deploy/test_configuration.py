"""What the Dockerfile and the compose files promise, with nothing installed or started."""

import re
import sys

import pytest

from rulefuse.cli.serve import UVICORN
from rulefuse.server.settings import Settings
from tests.deploy import compose
from tests.deploy.images import instructions, variables
from tests.deploy.tools import PATH, ROOT, need, run
from tests.support.processes import ADMIN_KEY


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return compose.services(tmp_path_factory.mktemp("compose"))


@pytest.mark.parametrize("unset", compose.SECRETS)
def test_there_is_no_default_password_or_key(tmp_path, unset):
    done = compose.configure(tmp_path, {name: "x" for name in compose.SECRETS if name != unset})
    assert done.returncode != 0
    assert unset in done.stderr


def test_only_the_proxy_is_published_and_only_on_loopback(services):
    ports = [(name, p["host_ip"], p["published"]) for name, s in services.items() for p in s.get("ports", ())]
    assert ports == [("proxy", "127.0.0.1", "8000")]


def test_only_the_api_is_given_the_admin_key(services):
    assert [name for name, service in services.items() if ADMIN_KEY in str(service)] == ["api"]


def test_every_lasting_service_restarts_and_has_a_health_check(services):
    lasting = {name for name, s in services.items() if s["restart"] != "no" and "healthcheck" in s}
    assert lasting == services.keys() - {"migrate"}


def test_the_api_is_given_time_to_drain(services):
    grace = int(services["api"]["stop_grace_period"].removesuffix("s"))
    assert grace > UVICORN["timeout_graceful_shutdown"]


def test_the_trainer_keeps_its_downloads_in_a_volume(services):
    [volume] = services["trainer"]["volumes"]
    assert (volume["type"], volume["target"]) == ("volume", variables("trainer")["HF_HOME"])


def test_every_tuning_setting_is_passed_on_from_the_env_file(tmp_path):
    fixed = {"data_dir", "database_url", "admin_key", "device"}
    settings = {f"RULEFUSE_{name.upper()}": "7" for name in Settings.model_fields.keys() - fixed}
    services = compose.services(tmp_path, API_REPLICAS=3, **settings)
    for name in ("api", "compiler", "trainer"):
        assert settings.items() <= services[name]["environment"].items()
    assert services["api"]["scale"] == 3


def test_the_trainer_gives_way_and_is_told_how_to_reach_its_encoders(tmp_path):
    settings = dict.fromkeys(["HTTPS_PROXY", "no_proxy", "HF_ENDPOINT", "HF_HUB_OFFLINE", "HF_TOKEN"], "x")
    trainer = compose.services(tmp_path, **settings)["trainer"]
    assert settings.items() <= trainer["environment"].items()
    assert trainer["cpu_shares"] < 1024 / 10


def test_no_service_depends_on_the_permissions_of_the_checkout(services):
    assert {mount["type"] for s in services.values() for mount in s.get("volumes", ())} == {"volume"}
    assert dict(instructions("proxy"))["COPY"].startswith("--chown=haproxy deploy/haproxy.cfg ")
    assert "!deploy/haproxy.cfg" in (ROOT / ".dockerignore").read_text().splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a choice of builds")
@pytest.mark.parametrize(("gpu", "reachable"), [(False, True), (False, False), (True, True)])
def test_make_asks_for_the_cpu_build_without_a_gpu_and_goes_on_if_it_cannot_be_had(tmp_path, gpu, reachable):
    need("make")
    (tmp_path / "bin").mkdir()
    endings = {
        "pip": '[ "$1" = install ]',
        "uv": f"exit {int(not reachable)}",
        "nvidia-smi": f"exit {int(not gpu)}",
    }
    for name, ending in endings.items():
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\necho {name} "$@" >>"{tmp_path}/calls"\n{ending}\n')
        (tmp_path / "bin" / name).chmod(0o755)
    run(["make", f"VENV={tmp_path}", f"{tmp_path}/.run"], cwd=ROOT, env={"PATH": f"{tmp_path}/bin:{PATH}"})
    calls = (tmp_path / "calls").read_text()
    assert ("--torch-backend cpu" in calls) == (not gpu)
    assert calls.endswith(" -e .[train]\n")


def test_the_gpu_override_gives_the_api_and_the_trainer_a_gpu_and_insists_on_it(tmp_path, services):
    changed = compose.services(tmp_path, gpu=True)
    assert {name for name, service in changed.items() if "nvidia" in str(service)} == {"api", "trainer"}
    for name in ("api", "trainer"):
        assert changed[name]["environment"] == services[name]["environment"] | {"RULEFUSE_DEVICE": "cuda"}
        assert changed[name]["build"]["target"] == services[name]["build"]["target"] + "-cuda"


@pytest.mark.parametrize("target", ["serving", "serving-cuda", "trainer", "trainer-cuda"])
def test_no_image_runs_as_root(target):
    assert int(dict(instructions(target))["USER"]) > 0


def test_the_images_take_the_torch_that_the_tests_run_with():
    pins = [set(re.findall(r"torch==\S+", (ROOT / name).read_text())) for name in ("Dockerfile", "Makefile")]
    assert pins[0] == pins[1] != set()
