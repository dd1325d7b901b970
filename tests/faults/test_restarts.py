import json
import os
import signal
import socket
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.support.processes import ADMIN_KEY, client, descendants, is_listening, wait_until
from tests.support.project import BANK, Project, ok


def test_no_acknowledged_write_is_lost_to_kill_9_and_answers_stay_the_same(
    deploy, database_url, bank_archive
):
    deployment = deploy(database_url=database_url)
    first = deployment.serve()
    bank = Project(first.http, "bank").restore(bank_archive)
    before = bank.classify("has my money gone")
    edited = Project(first.http, "edited")
    rules, examples = [], []

    def write(path, body, acknowledged):
        with suppress(httpx.TransportError):
            for n in range(2000):
                ok(edited.post(path, json=body(f"word{n}")))
                acknowledged.append(f"word{n}")

    with ThreadPoolExecutor() as pool:
        writers = [
            pool.submit(write, "/rules", lambda word: {"intent": word, "pattern": word}, rules),
            pool.submit(
                write, "/examples", lambda word: {"examples": [{"text": word, "intent": "a"}]}, examples
            ),
        ]
        wait_until(lambda: min(len(rules), len(examples)) >= 5)
        first.kill()
    assert [writer.result() for writer in writers] == [None, None]

    second = deployment.serve()
    bank, edited = Project(second.http, "bank"), Project(second.http, "edited")
    assert bank.classify("has my money gone") == before
    assert [edited.classify(word)["intent"] for word in rules] == rules
    assert {e["text"] for e in ok(edited.get("/examples", params={"limit": 5000}))["examples"]} >= set(
        examples
    )
    ok(edited.post("/rules", json={"intent": "later", "pattern": "later"}))


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_an_interrupted_training_shows_as_queued_until_it_runs_again(deploy, ending):
    deployment = deploy()
    project = Project(deployment.serve("--api-only").http)
    project.teach(BANK)
    job = ok(project.post("/train"))
    trainer = deployment.start("worker", "--queue", "train")

    def status():
        return ok(project.http.get(f"/jobs/{job['id']}"))["status"]

    [child] = wait_until(
        lambda: [p for p, d in descendants(trainer.popen.pid).items() if job["id"] in d.command]
    )
    os.kill(child, signal.SIGSTOP)
    assert status() == "running"
    getattr(trainer, ending)()
    with suppress(ProcessLookupError):
        os.kill(child, signal.SIGKILL)
    if ending == "kill":
        deployment.start("worker", "--queue", "compile")
    wait_until(lambda: status() == "queued")


def test_sigterm_lets_a_request_in_flight_finish(deploy):
    server = deploy().serve("--api-only")
    body = json.dumps({"text": "hello"}).encode()
    head = (
        f"POST /classify HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN_KEY}\r\nExpect: 100-continue\r\n"
    )

    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode())
        assert b"100 Continue" in connection.recv(1000)
        server.popen.terminate()
        wait_until(lambda: not is_listening(server.port))
        connection.sendall(body)
        assert connection.recv(1000).startswith(b"HTTP/1.1 200")
    assert server.popen.wait(60) == 0


def test_several_processes_share_a_private_key_follow_edits_and_sum_their_metrics(deploy):
    deployment = deploy(admin_key=None)
    server = deployment.serve("--workers", "2")
    key_file = deployment.folder / "data" / "admin.key"
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
    key = key_file.read_text()
    wait_until(lambda: server.output.count('"event":"serving"') == 2)
    asked = 0

    def revisions():
        nonlocal asked
        asked += 50
        with client(server.url, key) as http, ThreadPoolExecutor(10) as pool:
            ask = {"json": {"text": "hello"}, "headers": {"Connection": "close"}}
            return set(pool.map(lambda _: ok(http.post("/classify", **ask))["revision"], range(50)))

    with client(server.url, key) as http:
        ok(Project(http, "default").upload("[greet]\nhello\n"))
        wait_until(lambda: revisions() == {1})

        def counted():
            lines = http.get("/metrics").text.splitlines()
            return sum(float(line.split()[-1]) for line in lines if line.startswith("rulefuse_answers_total"))

        wait_until(lambda: counted() == asked)
    assert key not in server.output
    server.kill()
    wait_until(lambda: not is_listening(server.port))


def test_a_start_that_cannot_work_says_why(deploy):
    deployment = deploy()
    starts = {
        "RULEFUSE_ADMIN_KEY": {"database_url": "postgresql://rulefuse@127.0.0.1/none", "admin_key": None},
        "RULEFUSE_DEVICE": {"device": "gpu"},
        "RULEFUSE_DATABASE_URL": {"database_url": "mysql://127.0.0.1/none"},
    }
    for setting, settings in starts.items():
        server = deployment.serve(wait=False, **settings)
        assert server.popen.wait(120) != 0
        assert setting in server.output
        assert "Traceback" not in server.output


def test_a_worker_stops_however_often_it_is_told_to(deploy):
    worker = deploy().start("worker", "--queue", "compile")
    wait_until(lambda: "worker started" in worker.output)
    # Into the pause between heartbeats, where one signal can interrupt the handling of another.
    time.sleep(0.5)

    def stopped():
        for _ in range(5000):
            worker.popen.terminate()
        return worker.popen.poll() is not None

    wait_until(stopped, 30)
    assert worker.popen.returncode == 0
    assert "worker stopped" in worker.output
