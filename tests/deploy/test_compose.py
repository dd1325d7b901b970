"""The compose file's services behind the real proxy, on PostgreSQL."""

import json
import os
import signal
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest

from rulefuse import limits
from tests.deploy import compose
from tests.deploy.stack import Stack
from tests.deploy.tools import BANK_ZIP, documented
from tests.support.postgres import Postgres
from tests.support.processes import ADMIN_KEY, busy_helpers, wait_until
from tests.support.project import BANK, Project, ok

RULES = "[hours]\nopening hours\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("stack")


@pytest.fixture(scope="module")
def stack(folder, encoder_folder):
    services = compose.services(
        folder, RULEFUSE_ENCODER=encoder_folder, RULEFUSE_TRAIN_THREADS=1, RULEFUSE_TRAIN_NICE=0
    )
    with closing(Postgres()) as postgres, closing(Stack(folder, services, postgres)) as stack:
        stack.up()
        yield stack


@pytest.fixture(scope="module")
def bank(stack):
    project = Project(stack.http, "bank").restore(BANK_ZIP.read_bytes())
    ok(project.upload(RULES))
    return project


def test_rules_are_compiled_a_model_is_trained_and_both_answer(stack):
    bank = Project(stack.http, threshold=0)
    ok(bank.upload(RULES))
    bank.teach(BANK)
    bank.train()
    answers = [bank.classify(text) for text in ("your opening hours?", "i lost my card")]
    assert [(a["intent"], a["source"]) for a in answers] == [("hours", "rule"), ("lost_card", "model")]
    assert {path.name for container in stack.containers for path in container.root.glob("data/*")} == {
        "serving"
    }


def test_a_workers_health_check_fails_once_its_heartbeat_is_old(stack):
    [worker] = stack.running("compiler")
    worker.popen.send_signal(signal.SIGSTOP)
    try:
        os.waitpid(worker.popen.pid, os.WUNTRACED)
        os.utime(worker.root / "heartbeat", (time.time() - 60,) * 2)
        assert not worker.healthy()
    finally:
        worker.popen.send_signal(signal.SIGCONT)
    worker.wait()


def test_the_largest_archive_gets_through_the_proxy_and_a_larger_one_is_refused_by_the_api(stack):
    def send(size):
        chunks = (b"PK\3\4".ljust(2**20, b"\0") for _ in range(size // 2**20))
        return stack.http.post(
            "/projects/default/import?filename=a.zip", content=chunks, headers={"Content-Length": str(size)}
        )

    damaged, too_large = send(limits.ARCHIVE_BYTES), send(limits.ARCHIVE_BYTES + 2**20)
    assert (damaged.status_code, too_large.status_code) == (422, 413), damaged.text
    assert "zip" in damaged.json()["detail"].lower()


def test_the_api_hears_through_the_proxy_that_a_client_has_left(stack, bank):
    [proxy], [api] = stack.running("proxy"), stack.running("api")
    body = json.dumps({"texts": ["my card " * 400] * 1000, "explain": True, "project": bank.name})
    wait_until(lambda: not busy_helpers(api))
    with closing(HTTPConnection(proxy.address, stack.port)) as connection:
        connection.request("POST", "/classify/batch", body, {"Authorization": f"Bearer {ADMIN_KEY}"})
        wait_until(lambda: busy_helpers(api))
    wait_until(lambda: '"route":"/classify/batch","status":499' in api.output)


def test_a_new_replica_joins_and_one_that_dies_fails_no_classification_and_repeats_no_write(stack):
    def replicas():
        return {stack.http.get("/health").headers["x-request-id"].split("-")[0] for _ in range(6)}

    def send(path, body):
        [proxy] = stack.running("proxy")
        connections = [HTTPConnection(proxy.address, stack.port, timeout=60) for _ in range(4)]
        for connection in connections:
            connection.request("POST", path, body, {"Authorization": f"Bearer {ADMIN_KEY}"})
        time.sleep(0.3)
        return connections

    stack.up(api=2)
    wait_until(lambda: len(replicas()) == 2)
    # Frozen, both hold their share of the requests unanswered at the moment of the death.
    victim, survivor = stack.running("api")
    for replica in (victim, survivor):
        replica.popen.send_signal(signal.SIGSTOP)
    try:
        reads = send("/classify", '{"text": "hello"}')
        reads += send(f"/model/parse?token={ADMIN_KEY}", '{"text": "hello"}')
        batches = send("/classify/batch", '{"texts": [' + ", ".join([f'"{"hello " * 30}"'] * 1000) + "]}")
        writes = send("/keys", '{"role": "classify"}')
    finally:
        victim.kill()
        survivor.popen.send_signal(signal.SIGCONT)
    # On new connections: a kept one may get an idle link to the dead replica, and the proxy then closes it.
    later = [connection.getresponse().status for connection in send("/keys", '{"role": "classify"}')]

    assert {connection.getresponse().status for connection in reads + batches} == {200}
    assert {connection.getresponse().status for connection in writes} == {201, 502}
    assert set(later) == {201}
    for container in stack.containers:
        assert ADMIN_KEY not in container.output
        assert compose.PASSWORD not in container.output


def test_the_documented_backup_restores_rules_model_and_keys_and_a_damaged_one_harms_nothing(
    stack, folder, bank
):
    def answers():
        bank.http = stack.http  # A new proxy has a new address.
        return [bank.classify(text) for text in ("opening hours", "someone stole my card")]

    before, keys = answers(), ok(stack.http.get("/keys"))
    leaked = ok(stack.http.post("/keys", json={"role": "admin"}))
    assert stack.follow(documented("Back up PostgreSQL"))
    dump = folder / "rulefuse.dump"
    assert dump.stat().st_mode & 0o077 == 0
    ok(bank.upload("[other]\nopening hours\n"))
    ok(stack.http.post("/keys", json={"role": "classify"}))
    ok(stack.http.delete(f"/keys/{leaked['id']}"))

    whole = dump.read_bytes()
    dump.write_bytes(whole[: len(whole) // 2])
    assert not stack.follow(documented("Restore PostgreSQL"))
    assert answers()[0]["intent"] == "other"

    dump.write_bytes(whole)
    assert stack.follow(documented("Restore PostgreSQL"))
    assert (answers(), ok(stack.http.get("/keys"))) == (before, keys)
    assert stack.http.get("/keys", headers={"Authorization": f"Bearer {leaked['key']}"}).status_code == 401
    ok(bank.upload("[later]\nopening hours\n"))
    assert answers()[0]["intent"] == "later"

    # Once more, up to the start of the services: the first restore's old data must still be there.
    assert stack.follow(documented("Restore PostgreSQL").rpartition("docker compose up")[0])
    assert sum(name.startswith("replaced_") for name in stack.databases()) == 2
