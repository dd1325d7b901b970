"""One project's heavy work beside another's. These check who waits for whom; benchmarks/ has the times."""

import asyncio
import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest

from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.server.api.helpers import EACH_PROJECT, PROCESSES
from rulefuse.server.services.replica import Replica
from rulefuse.server.store.database import Database
from tests.support.processes import ADMIN_KEY, busy_helpers, client, descendants, helpers, wait_until
from tests.support.project import BANK, Project, finish, ok

LONG = " ".join(f"w{n % 50}" for n in range(1200))


@pytest.fixture(scope="module")
def server(servers):
    return servers("sqlite")


def is_running(pid):
    with suppress(OSError):
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()


def statuses(project, kind):
    return [job["status"] for job in reversed(ok(project.get("/jobs", params={"kind": kind}))["jobs"])]


def cancel_all(*projects):
    for project in projects:
        for job in ok(project.get("/jobs"))["jobs"]:
            project.http.post(f"/jobs/{job['id']}/cancel")


def test_abandoned_explanations_hold_up_nobody_and_stop(server, bank):
    body = json.dumps({"texts": [LONG[:3000]] * 1000, "explain": True, "project": bank.name})
    clients = [HTTPConnection("127.0.0.1", server.port) for _ in range(4)]
    for connection in clients:
        connection.request("POST", "/classify/batch", body, {"Authorization": f"Bearer {ADMIN_KEY}"})
    wait_until(lambda: busy_helpers(server))

    other = Project(server.http)
    ok(other.upload("[greet]\nhello\n"))
    assert ok(other.post("/rules/check", content="[greet]\nhi\n"))["rules"] == 1
    assert other.classify("hello", explain=True)["intent"] == "greet"

    for connection in clients:
        connection.close()
    wait_until(lambda: server.output.count('"route":"/classify/batch","status":499') >= 4)
    wait_until(lambda: not busy_helpers(server), 10)
    assert bank.classify(LONG, explain=True)["explanation"]["words"]


def test_an_abandoned_batch_stops(server, bank):
    def abandoned():
        return server.output.count('"route":"/classify/batch","status":499')

    before, body = abandoned(), json.dumps({"texts": [LONG[:290]] * 1000, "project": bank.name})
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", "/classify/batch", body, {"Authorization": f"Bearer {ADMIN_KEY}"})
        bank.classify("hello")
    wait_until(lambda: abandoned() > before)


def end_helpers(server):
    for pid in helpers(server):
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not helpers(server))


def test_a_helper_that_died_while_idle_costs_no_request_even_before_its_death_is_reported(server, bank):
    expected = bank.classify(LONG)
    [reporter] = (
        pid
        for pid, process in descendants(server.popen.pid).items()
        if "forkserver" in process.command and process.depth == 1
    )
    with ThreadPoolExecutor(1) as pool:
        os.kill(reporter, signal.SIGSTOP)
        try:
            end_helpers(server)
            answer = pool.submit(bank.classify, LONG)
            wait([answer], 1)
        finally:
            os.kill(reporter, signal.SIGCONT)
    assert answer.result() == expected


def test_long_messages_go_to_a_helper_and_are_answered_counted_and_kept_all_the_same(server):
    project = Project(server.http, keep_messages=True)
    ok(project.upload("".join(f"[i{n}]\nw{n % 50} (?<a> .+) w{n // 50} (?<b> .+)\n" for n in range(300))))
    end_helpers(server)

    assert project.classify("w1 x w0 y")["intent"] == "i1"
    project.classify("x" * 400)
    assert not helpers(server)
    answers = [project.classify(LONG)]
    assert helpers(server)
    batch = ok(server.http.post("/classify/batch", json={"texts": [LONG] * 2, "project": project.name}))
    assert batch["results"] == answers * 2
    assert ok(project.post("/model/parse", json={"text": LONG}))["intent"]["name"] == answers[0]["intent"]
    assert (
        f'rulefuse_answers_total{{project="{project.name}",source="rule"}} 5.0'
        in server.http.get("/metrics").text
    )
    assert {m["text"]: m["times"] for m in ok(project.get("/messages"))["messages"]}[LONG] == 4


def test_slow_readers_hold_up_nobody(server):
    projects = [Project(server.http) for _ in range(1 + PROCESSES // EACH_PROJECT)]
    examples = [{"text": f"{n} {'word ' * 950}", "intent": "long"} for n in range(1500)]
    readers = []
    with ExitStack() as stack:
        for project in projects:
            ok(project.post("/examples", json={"examples": examples}))
            for _ in range(EACH_PROJECT):
                reader = stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port, timeout=25)))
                reader.connect()
                reader.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
                path = f"/projects/{project.name}/export?format=jsonl"
                reader.request("GET", path, headers={"Authorization": f"Bearer {ADMIN_KEY}"})
                readers.append(reader.getresponse())

        assert Project(server.http).classify(LONG)["intent"] is None
        assert ok(projects[0].get("/examples", params={"limit": 1}))["total"] == len(examples)
        assert len(readers[-1].read().splitlines()) == len(examples)


def test_a_projects_requests_return_to_its_helper(server):
    end_helpers(server)
    projects = [Project(server.http) for _ in range(2)]
    for project in projects:
        ok(project.get("/inbox"))
    warm = helpers(server)
    for project in projects:
        with ThreadPoolExecutor(4) as pool:
            assert all(reply.is_success for reply in pool.map(project.get, ["/inbox"] * 4))
    assert len(warm) == 2
    assert helpers(server) == warm


@pytest.mark.parametrize("kind", ["handed over", "refused", "abandoned"])
def test_bodies_are_freed_however_their_requests_end(server, bank, kind):
    path, fields = {
        "handed over": (f"/projects/{bank.name}/examples", {"examples": [{"text": "hi", "intent": "greet"}]}),
        "refused": ("/classify/batch", {"texts": [1]}),
        "abandoned": ("/classify/batch", {"texts": [LONG[:900]] * 1000, "project": bank.name}),
    }[kind]
    body = json.dumps(fields).ljust(4_000_000)

    def ended():
        return server.output.count(f'{path.rpartition("/")[2]}","status"')

    def send(times):
        for _ in range(times):
            before = ended()
            with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
                connection.request("POST", path, body, {"Authorization": f"Bearer {ADMIN_KEY}"})
                if kind == "abandoned":
                    bank.classify("hello")
                else:
                    connection.getresponse().read()
            wait_until(lambda before=before: ended() > before)
        return server.resident_mb()

    settled = send(5)
    assert send(25) - settled < 40


def test_a_helper_goes_first_when_memory_runs_out_and_its_death_fails_only_its_request(server, bank):
    body = {"texts": [LONG[:3000]] * 1000, "explain": True, "project": bank.name}
    with ThreadPoolExecutor(1) as pool:
        ok(bank.post("/rules/check", content=""))
        assert {Path(f"/proc/{pid}/oom_score_adj").read_text() for pid in helpers(server)} == {"1000\n"}
        reply = pool.submit(server.http.post, "/classify/batch", json=body)
        while wait([reply], 0.5).not_done:
            for pid in busy_helpers(server):
                os.kill(pid, signal.SIGKILL)
    assert reply.result().status_code == 503
    assert ok(bank.post("/rules/check", content="[greet]\nhi\n"))["rules"] == 1


def test_helpers_keep_the_admin_key_that_the_server_started_with(deploy):
    deployment = deploy(admin_key=None)
    server, file = deployment.serve("--api-only"), deployment.settings["data_dir"] / "admin.key"
    http = client(server.url, file.read_text())
    file.unlink()
    assert ok(http.post("/rules/convert", json={"regex": "hello"}))["pattern"]
    assert not file.exists()

    started = descendants(server.popen.pid)
    server.kill()
    wait_until(lambda: not any(map(is_running, started)))


def test_a_large_write_is_served_by_the_time_that_it_is_acknowledged(server, project):
    project.classify("hello")
    marks = [{"name": "length", "start": 9, "end": 13}]
    examples = [
        {"text": f"a rather long example, number {n}", "intent": "new", "test": n > 0, "entities": marks}
        for n in range(5000)
    ]
    assert ok(project.post("/examples", json={"examples": examples}))["added"] == len(examples)
    assert project.classify("hello", intents=["new"])["reason"] == "no_model"
    assert ok(project.get("/entities"))["entities"][0]["marks"] == len(examples)
    assert ok(project.get("/examples"))["total"] == len(examples)
    for format, head in (("jsonl", 0), ("csv", 1)):
        export = project.get("/export", params={"format": format})
        assert "content-length" not in export.headers
        assert len(export.text.splitlines()) == len(examples) + head
    refusal = project.post("/examples", json={"examples": [*examples, {"text": 1}]})
    assert (refusal.status_code, str(len(examples)) in refusal.json()["errors"][0]["field"]) == (422, True)


def test_the_memory_budget_counts_a_shared_word_table_once(server, bank_archive):
    names = [Project(server.http).restore(bank_archive).name for _ in range(3)]

    async def load(budget):
        replica = Replica(Database(server.deployment.database_url), Runtime(), budget)
        for name in names:
            await replica.snapshot(name)
        return [replica.peek(name) for name in names]

    [snapshot, *_] = asyncio.run(load(2**30))
    enough = 3 * snapshot.nbytes + snapshot.lexicon.nbytes
    assert all(asyncio.run(load(enough)))
    assert not all(asyncio.run(load(enough - 1)))


def test_an_edit_passes_four_large_uploads(server):
    large, small = [Project(server.http) for _ in range(4)], Project(server.http)
    rules = "".join(f"[i{n}]\na{n} .{{0,8}} b{n} .{{0,8}} c{n}\n" for n in range(4000))
    with ThreadPoolExecutor(4) as pool:
        for project in large:
            pool.submit(project.upload, rules)
        try:
            wait_until(lambda: all(statuses(project, "compile") == ["running"] for project in large))
            ok(small.post("/rules", json={"intent": "greet", "pattern": "hello"}))
            assert [statuses(project, "compile") for project in large] == [["running"]] * 4
        finally:
            cancel_all(*large)


def test_trainings_take_turns_and_an_evaluation_waits_for_none(server):
    eager, other = Project(server.http), Project(server.http)
    for project in (eager, other):
        project.teach(BANK)

    def training(job):
        found = descendants(server.popen.pid).items()
        return next((pid for pid, process in found if job["id"] in process.command), None)

    try:
        first = ok(eager.post("/train", json={"seed": 0}))
        os.kill(wait_until(lambda: training(first)), signal.SIGSTOP)
        for seed in (1, 2):
            ok(eager.post("/train", json={"seed": seed}))
        ok(other.post("/train"))

        job = ok(other.post("/evaluate", json={"examples": [{"text": "hello", "intent": None}]}))
        assert finish(server.http, job)["result"]["accuracy"] == 1
        ok(server.http.post(f"/jobs/{first['id']}/cancel"))
        wait_until(lambda: statuses(other, "train") != ["queued"])
        assert statuses(eager, "train") == ["cancelled", "queued", "queued"]
    finally:
        cancel_all(eager, other)
