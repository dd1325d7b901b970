"""A shared server: what heavy work costs a neighbour, how many projects fit, and the cost of rest."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from benchmarks.matching import make_rules, rule_file
from benchmarks.speed.rig import middle, timed
from benchmarks.speed.scenarios import fast_atis, scratch, sentences
from tests.support.processes import Deployment, descendants, wait_until
from tests.support.project import Project, finish, ok


@contextmanager
def repeating(works):
    """Each in a thread of its own, again and again."""
    stop = threading.Event()

    def repeat(work):
        while not stop.is_set():
            work()

    with ThreadPoolExecutor(len(works)) as pool:
        threads = [pool.submit(repeat, work) for work in works]
        time.sleep(2)
        try:
            yield
        finally:
            stop.set()
    for thread in threads:
        thread.result()


def heavy_works(rig, data, stack):
    http, texts = rig.server.http, sentences(data, "clinc150")
    large, capturing, explained, *uploading = (stack.enter_context(scratch(rig)) for _ in range(7))
    rows = [
        {"text": f"{texts[n % len(texts)]} {n}", "intent": f"i{n % len(texts) % 150}"} for n in range(100_000)
    ]
    ok(large.post("/examples", json={"examples": rows}))
    ok(capturing.upload("".join(f"[i{n}]\nw{n % 50} (?<a> .+) w{n // 50} (?<b> .+)\n" for n in range(300))))
    explained.restore(fast_atis(rig, data).get("/export", params={"format": "zip"}).content)
    long = " ".join(f"w{n % 50}" for n in range(1200))
    batch = httpx.Request(
        "POST", "", json={"texts": [long[:3000]] * 1000, "explain": True, "project": explained.name}
    )
    rules = rule_file(make_rules(data, ("atis", "clinc150", "banking77"), 5000))

    def abandon():
        with suppress(httpx.TimeoutException):
            http.post("/classify/batch", content=batch.content, timeout=3)

    def upload(project):
        return lambda: (ok(project.upload(rules)), ok(project.upload("")))

    def train():
        job = f"/jobs/{ok(large.post('/train'))['id']}"
        time.sleep(30)
        http.post(f"{job}/cancel")

    return {
        "four abandoned batches with explain": [abandon] * 4,
        "suggestions on 100,000 examples": [lambda: ok(large.get("/rules/suggestions"))],
        "ten exports of 100,000 examples": [lambda: large.get("/export").raise_for_status()] * 10,
        "long texts against 300 rules with .+": [lambda: capturing.classify(long)] * 2,
        "four uploads of 5,000 rules": [upload(project) for project in uploading],
        "a training on 100,000 examples": [train],
    }


def neighbours(rig, data):
    quiet, texts = fast_atis(rig, data), sentences(data, "atis")

    def p99s():
        return [middle([rig.load(quiet, texts, n) for _ in range(rig.rounds)]).p99 for n in (1, 16)]

    def edit(project):
        return timed(
            lambda: ok(project.post("/rules", json={"intent": "a", "pattern": f"w{time.time_ns()}"}))
        )

    def evaluation(project):
        started = time.perf_counter()
        job = ok(project.post("/evaluate", json={"examples": [{"text": "hello", "intent": None}]}))
        wait_until(lambda: ok(project.http.get(f"/jobs/{job['id']}"))["status"] != "queued")
        waited = time.perf_counter() - started
        finish(project.http, job)
        return f"starts in {waited:.1f} s, ends in {time.perf_counter() - started:.1f} s"

    with ExitStack() as stack:
        edited, works = stack.enter_context(scratch(rig)), heavy_works(rig, data, stack)
        rest = p99s()
        print(f"Idle: p99 {rest[0]:,.0f} µs with 1 connection, {rest[1]:,.0f} µs with 16")
        for label, work in works.items():
            with repeating(work):
                slowest, started = max(edit(edited) for _ in range(5)), evaluation(edited)
                one, many = (busy / calm for busy, calm in zip(p99s(), rest, strict=True))
                memory = sum(_proportional_mb(pid) for pid in _family(rig.server))
            print(
                f"Beside {label}: p99 {one:.1f} and {many:.1f} times idle; the slowest of five edits "
                f"{slowest:.2f} s; an evaluation {started}; the API and its helpers {memory:.0f} MB"
            )


def small_projects(rig, data):
    archive = fast_atis(rig, data).get("/export", params={"format": "zip"}).content
    with ExitStack() as stack:
        names = [stack.enter_context(scratch(rig)).restore(archive).name for _ in range(200)]
        ready = rig.restart()
        projects = [Project(rig.server.http, name) for name in names]
        waits = [timed(lambda p=project: p.classify("show me fares")) for project in projects * 2]
        print(
            f"200 fast models, default budget: ready in {ready:.1f} s; {rig.server.resident_mb():.0f} MB; a "
            f"request to each in turn {median(waits) * 1000:.1f} ms, at worst {max(waits) * 1000:.0f} ms"
        )


def idle(rig, data, seconds=60):
    with TemporaryDirectory() as folder, closing(Deployment(Path(folder))) as deployment:
        server = deployment.serve()
        project = Project(server.http)
        each = [
            time.sleep(0.3) or timed(lambda n=n: ok(project.upload(f"[greet]\nhello{n}\n")))
            for n in range(15)
        ]
        time.sleep(3)
        before = {pid: _cpu_seconds(pid) for pid in _family(server)}
        time.sleep(seconds)
        shares = [(_cpu_seconds(pid) - used) / seconds for pid, used in before.items()]
    print(
        f"Idle: {sum(shares):.2%} of a core, the API {shares[0]:.2%}; an edit is live in {median(each):.3f} s"
    )


def _family(server):
    return [server.popen.pid, *descendants(server.popen.pid)]


def _cpu_seconds(pid):
    return (
        sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def _proportional_mb(pid):
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
    return 0


ALL = (neighbours, small_projects, idle)
