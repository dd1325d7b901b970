"""Two API replicas and their workers, which share nothing but a PostgreSQL server of their own."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import psycopg
import pytest

from tests.support.postgres import Postgres
from tests.support.processes import Deployment, client, wait_until
from tests.support.project import BANK, Project, finish, ok
from tests.support.traffic import steady_traffic

LOST = "i lost my card"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, encoder_folder):
    folder = tmp_path_factory.mktemp("cluster")
    with closing(Postgres()) as postgres:
        deployment = Deployment(folder, database_url=postgres.new_database(), encoder=encoder_folder)
        with closing(deployment):
            # All at once on an empty database, so they also race to migrate it.
            replicas = [deployment.serve("--api-only", wait=False, data_dir=folder / name) for name in "ab"]
            workers = [deployment.start("worker", data_dir=folder / name) for name in "cd"]
            a, b = (replica.wait_ready() for replica in replicas)
            wait_until(lambda: all("worker started" in worker.output for worker in workers))
            yield SimpleNamespace(postgres=postgres, deployment=deployment, a=a, b=b, workers=workers)


@pytest.fixture(scope="module")
def two_models(cluster, bank_archive):
    project = Project(cluster.a.http).restore(bank_archive)
    assert project.train(seed=1)["model"] == 2
    return project


def seen_from(server, project):
    return Project(server.http, project.name)


def test_edits_and_keys_reach_the_other_replica(cluster):
    project = Project(cluster.a.http)
    key = ok(cluster.a.http.post("/keys", json={"role": "classify", "project": project.name}))
    with client(cluster.b.url, key["key"]) as chat:
        assert ok(chat.post("/classify", json={"text": "hello"}))["revision"] == 0
        ok(project.upload("[greet]\nhello\n"))
        wait_until(lambda: ok(chat.post("/classify", json={"text": "hello"}))["intent"] == "greet")
        ok(cluster.a.http.delete(f"/keys/{key['id']}"))
        wait_until(lambda: chat.post("/classify", json={"text": "hello"}).status_code == 401)


def test_twenty_editors_on_two_replicas_lose_nothing(cluster):
    project = Project(cluster.a.http)
    sides = [project, seen_from(cluster.b, project)]

    def edit(n):
        revision = ok(sides[n % 2].post("/rules", json={"intent": f"i{n}", "pattern": f"word{n}"}))[
            "revision"
        ]
        assert sides[n % 2].classify(f"word{n}")["intent"] == f"i{n}"
        return revision

    with ThreadPoolExecutor(20) as pool:
        assert sorted(pool.map(edit, range(20))) == list(range(1, 21))
    assert ok(project.get())["rules"] == 20


def test_thirty_swaps_under_load_fail_no_request_and_memory_levels_off(cluster, two_models):
    name, memory = two_models.name, []
    with steady_traffic(cluster.a, name, LOST) as near, steady_traffic(cluster.b, name, LOST) as far:
        for swap in range(30):
            ok(two_models.post(f"/models/{2 - swap % 2}/activate"))
            assert two_models.classify(LOST)["model"] == 2 - swap % 2
            memory.append(cluster.a.resident_mb())
        wait_until(lambda: far[-1]["model"] == 1)
    assert {answer["intent"] for answer in near + far} == {"lost_card"}
    assert min(memory[-10:]) < max(memory[:10]) + 20


def test_classification_outlasts_the_database_and_all_recovers(cluster, two_models):
    other = seen_from(cluster.b, two_models)
    key = ok(cluster.a.http.post("/keys", json={"role": "classify", "project": two_models.name}))["key"]
    with client(cluster.a.url, key) as chat, steady_traffic(cluster.b, other.name, LOST):
        ok(chat.post("/classify", json={"text": LOST}))
        job = ok(two_models.post("/evaluate", json={"examples": [{"text": LOST, "intent": "lost_card"}]}))
        cluster.postgres.stop()
        try:
            wait_until(lambda: not ok(cluster.a.http.get("/ready"))["database"])
            assert ok(chat.post("/classify", json={"text": LOST}))["intent"] == "lost_card"
            assert two_models.upload("[greet]\nhello\n").status_code == 503
            assert two_models.post("/messages", json={"texts": ["hi"]}).status_code == 503
            assert "rulefuse_database_up 0.0" in cluster.a.http.get("/metrics").text
        finally:
            cluster.postgres.start()
        ok(two_models.upload("[greet]\nhello\n"))
        wait_until(lambda: other.classify("hello")["source"] == "rule")
        assert finish(cluster.a.http, job)["result"]["accuracy"] == 1


def test_writes_that_wait_for_one_project_delay_no_revocation_and_no_other_project(cluster):
    locked, other = Project(cluster.b.http), Project(cluster.b.http)
    key = ok(cluster.a.http.post("/keys", json={"role": "classify"}))
    with client(cluster.b.url, key["key"]) as chat, ThreadPoolExecutor(45) as pool:
        ok(chat.post("/classify", json={"text": "hello"}))
        with psycopg.connect(cluster.deployment.database_url) as bulk:
            bulk.execute("SELECT 1 FROM projects WHERE name = %s FOR UPDATE", [locked.name])
            writes = [pool.submit(locked.teach, {"a": [f"text {n}"]}) for n in range(45)]
            wait_until(lambda: bulk.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchall())
            ok(other.upload("[greet]\nhello\n"))
            ok(cluster.a.http.delete(f"/keys/{key['id']}"))
            wait_until(lambda: chat.post("/classify", json={"text": "hello"}).status_code == 401, 10)
            assert not any(write.done() for write in writes)
        assert [write.result()["added"] for write in writes] == [1] * 45


def test_a_long_write_holds_up_no_reader_of_a_project_that_keeps_messages(cluster):
    project = Project(cluster.b.http, keep_messages=True)
    with psycopg.connect(cluster.deployment.database_url) as bulk:
        bulk.execute("SELECT 1 FROM projects WHERE name = %s FOR NO KEY UPDATE", [project.name])
        project.classify("hello")
        for path in ("/examples", "/messages"):
            assert ok(project.get(path, timeout=30))["total"] == 0
    wait_until(lambda: ok(project.get("/messages"))["total"] == 1)


def test_a_frozen_database_gives_503_while_classification_goes_on(cluster, two_models):
    leaving = cluster.deployment.serve("--api-only")
    two_models.classify(LOST)
    seen_from(leaving, two_models).classify(LOST)
    with cluster.postgres.frozen(), ThreadPoolExecutor() as pool:
        stopped = pool.submit(leaving.stop)  # It has a count to store first.
        requests = [
            lambda: two_models.get(),
            lambda: two_models.get("/export"),
            lambda: two_models.post("/messages", json={"texts": ["hi"]}),
        ]
        assert [reply.status_code for reply in pool.map(lambda send: send(), requests)] == [503] * 3
        assert two_models.classify(LOST)["intent"] == "lost_card"
        assert ok(cluster.a.http.get("/ready"))["database"] is False
        assert stopped.result() == 0
    wait_until(lambda: two_models.get().is_success)


def test_a_database_that_comes_back_older_is_followed(cluster):
    project = Project(cluster.a.http)
    far = seen_from(cluster.b, project)
    ok(project.upload("[first]\nhello\n"))
    cluster.postgres.copy()
    wait_until(lambda: project.get().is_success)
    ok(project.upload("[lost]\nhello\n"))
    wait_until(lambda: far.classify("hello")["intent"] == "lost")

    # This one misses the failover, and next sees the numbers that it has, for other rules.
    cluster.b.popen.send_signal(signal.SIGSTOP)
    try:
        cluster.postgres.fail_over()
        wait_until(lambda: project.classify("hello")["intent"] == "first")
        assert ok(project.post("/rules", json={"intent": "new", "pattern": "hello there"}))["revision"] == 2
        assert project.classify("hello there")["intent"] == "new"
    finally:
        cluster.b.popen.send_signal(signal.SIGCONT)
    wait_until(lambda: far.classify("hello there")["intent"] == "new")
    assert far.classify("hello")["intent"] == "first"

    # It may also have forgotten that a job ended, which would keep the project's next edit waiting.
    [job, *_] = ok(project.get("/jobs"))["jobs"]
    with psycopg.connect(cluster.deployment.database_url, autocommit=True) as database:
        forget = "UPDATE dbos.workflow_status SET status = 'PENDING' "
        forget += "WHERE workflow_uuid = %s AND status = 'SUCCESS'"
        wait_until(lambda: database.execute(forget, [job["id"]]).rowcount)
    assert ok(project.upload("[last]\nhello\n"))["revision"] == 3


def test_a_corrupt_bundle_cannot_be_activated_and_spoils_nothing(cluster, two_models):
    ok(two_models.post("/models/1/activate"))
    wait_until(lambda: seen_from(cluster.b, two_models).classify(LOST)["model"] == 1)
    with psycopg.connect(cluster.deployment.database_url) as database:
        database.execute(
            "UPDATE blob_parts SET data = 'x' WHERE digest IN "
            "(SELECT digest FROM files WHERE model_id IS NOT NULL GROUP BY digest HAVING max(model_id) = 2"
            " AND count(*) = 1)"
        )
    refusal = two_models.post("/models/2/activate")
    assert (refusal.status_code, "corrupt" in refusal.json()["detail"]) == (409, True)

    with psycopg.connect(cluster.deployment.database_url) as database:
        database.execute("UPDATE models SET active = (number = 2); UPDATE projects SET version = version + 1")
    assert "corrupt" in ok(two_models.get())["model_error"]
    assert two_models.classify(LOST)["model"] == 1


def test_another_worker_finishes_the_jobs_of_one_that_was_killed(cluster):
    for worker in cluster.workers:
        assert worker.stop() == 0
    doomed = cluster.deployment.start("worker")
    trained, edited = Project(cluster.a.http), Project(cluster.a.http)
    trained.teach(BANK)
    rules = "".join(f"[i{n}]\na{n} .{{0,6}} b{n} .{{0,6}} c{n}\n" for n in range(1500))

    def statuses():
        return [job["status"] for p in (trained, edited) for job in ok(p.get("/jobs"))["jobs"]]

    with ThreadPoolExecutor() as pool, steady_traffic(cluster.b, edited.name, "a7 b7 c7") as answers:
        job = ok(trained.post("/train", json={"recipe": "word"}))
        upload = pool.submit(edited.upload, rules)
        wait_until(lambda: statuses() == ["running", "running"])
        doomed.kill()
        assert statuses() == ["running", "running"]
        cluster.deployment.start("worker", "--queue", "compile")
        cluster.deployment.start("worker", "--queue", "train")
        assert upload.result().status_code in (200, 202)
        assert finish(cluster.b.http, job)["result"]["model"] == 1
        wait_until(lambda: answers[-1]["intent"] == "i7")
    assert len(ok(trained.get("/models"))["models"]) == 1
