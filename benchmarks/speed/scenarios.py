"""One function a measurement. Projects and their models stay in the work folder, so a second run is quick."""

import json
import os
import random
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks.accuracy_data import read_examples
from benchmarks.matching import make_rules, rule_file
from benchmarks.speed.rig import middle, timed
from rulefuse.patterns import Source
from tests.support.processes import wait_until
from tests.support.project import Project, ok


def sentences(data, name):
    texts = list(dict.fromkeys(example.text for example in read_examples(data / name / "test.csv")))
    random.Random(0).shuffle(texts)
    return texts


def atis_rules(data, mode="decide"):
    source = Source().replace((data / "atis" / "atis.rules").read_text(encoding="utf-8"))
    for rule in source.rules():
        source = source.update(rule.id, rule.intent, rule.pattern, mode)
    return source.text


def trained(rig, name, rules, examples, recipe):
    project = Project(rig.server.http, name)
    if ok(project.get())["model"] is None:
        ok(project.upload(rules))
        ok(project.post("/import", content=examples.read_bytes()))
        seconds = timed(lambda: project.train(recipe=recipe))
        print(f"Training {recipe} on {examples.parent.name}/{examples.name}: {seconds:.0f} s")
    return project


def fast_atis(rig, data):
    return trained(rig, "fast", atis_rules(data, "hint"), data / "atis" / "train_20.csv", "fast")


def default_clinc(rig, data):
    return trained(rig, "default", "", data / "clinc150" / "train_10.csv", "default")


def default_snips(rig, data):
    rules = "entity: (?<when> @datetime)\nentity: (?<amount> @money)\nentity: (?<count> @number)\n"
    return trained(rig, "snips", rules, data / "snips" / "train_70.jsonl", "default")


def snips_sentences(data):
    lines = (data / "snips" / "test.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["text"] for line in random.Random(0).sample(lines, len(lines))]


@contextmanager
def scratch(rig):
    project = Project(rig.server.http)
    try:
        yield project
    finally:
        ok(rig.server.http.delete(project.path, params={"confirm": project.name}))


def compare(rig, label, project, texts):
    many, empty = rig.against_empty(project, texts, 16)
    print(f"{label}, 16 connections: {many}; empty {empty}; {many.rate / empty.rate:.1%} of its rate")
    one, alone = rig.against_empty(project, texts, 1)
    print(f"{label}, 1 connection: {one}; empty {alone}; {one.p50 / alone.p50:.1f} times its p50")
    return {label: (many.rate, empty.rate)}


def rule(rig, data):
    with scratch(rig) as project:
        ok(project.upload(atis_rules(data)))
        decided = [text for text in sentences(data, "atis") if project.classify(text)["source"] == "rule"]
        return compare(rig, "A rule decides", project, decided)


def fast(rig, data):
    return compare(rig, "fast, ATIS, 54 hints", fast_atis(rig, data), sentences(data, "atis"))


def default(rig, data):
    return compare(rig, "default, CLINC150", default_clinc(rig, data), sentences(data, "clinc150"))


def entities(rig, data):
    return compare(rig, "default, SNIPS with entities", default_snips(rig, data), snips_sentences(data))


def near_topic(data, *names):
    texts = [e.text for name in names for e in read_examples(data / "near-topic" / f"{name}.jsonl")]
    return random.Random(0).sample(sorted(set(texts)), len(set(texts)))


def traffic(rig, data):
    """Half of it is out of scope. RASA_URL is the /model/parse of a Rasa on the second core with this bot."""
    examples = (data / "near-topic" / "clinc_banking_train.jsonl").resolve()
    project = trained(rig, "traffic", "", examples, "default")
    urls = {"The plain server": rig.start_peer("plain.py", examples), "Rasa": os.environ.get("RASA_URL")}
    side_by_side(
        rig, "real traffic", project, near_topic(data, "clinc_banking_test", "mattress_traffic"), urls
    )


def used(rig, data):
    """A bot that was trained with 5,000 unlabelled messages of its traffic."""
    examples, project = (
        (data / "near-topic" / "banking50_train.jsonl").resolve(),
        Project(rig.server.http, "used"),
    )
    if ok(project.get())["model"] is None:
        messages = [example.text for example in read_examples(data / "banking77" / "train.csv")]
        ok(project.post("/messages", json={"texts": random.Random(0).sample(messages, 5000)}))
    trained(rig, "used", "", examples, "default")
    urls = {"The plain server": rig.start_peer("plain.py", examples)}
    side_by_side(rig, "with 5,000 messages", project, near_topic(data, "banking50_test"), urls)


def side_by_side(rig, label, project, texts, urls):
    urls = {name: url for name, url in urls.items() if url}
    ours, *others = zip(*rig.paired(project, texts, 16, urls.values()), strict=True)
    print(f"default, {label}: {middle(ours)}")
    for name, loads in zip(urls, others, strict=True):
        ratios = sorted(own.rate / load.rate for own, load in zip(ours, loads, strict=True))
        print(
            f"{name}: {middle(loads)}; we serve {median(ratios):.1f} times that "
            f"({ratios[0]:.1f} to {ratios[-1]:.1f})"
        )


def edits(rig, data):
    for count in (500, 5000, 20_000 - 10):
        with scratch(rig) as project:
            rules = rule_file(make_rules(data, ("atis", "clinc150", "banking77"), count))
            first = timed(lambda p=project, text=rules: ok(p.upload(text)))

            def add(n, project=project):
                ok(project.post("/rules", json={"intent": "new", "pattern": f"zorbex{n} .{{0,3}} covered"}))
                assert project.classify(f"zorbex{n} covered")["intent"] == "new"

            each = [timed(lambda n=n: add(n)) for n in range(9)]
            whole = timed(lambda p=project, text=rules: ok(p.upload(f"{text}[new]\nzorbex\n")))
        print(
            f"{count} rules: first upload {first:.1f} s; one edit until live {median(each):.2f} s "
            f"(worst {max(each):.2f}); one edit sent as the whole file {whole:.2f} s"
        )


def lists(rig, data):
    rng, texts = random.Random(0), sentences(data, "atis")
    cities = Source(atis_rules(data)).definitions()["city"].split(" | ")
    names = [
        f"{rng.choice(['san ', 'new ', ''])}{''.join(rng.choices('abcdefghijk', k=9))}"
        for _ in range(100_000)
    ]
    with scratch(rig) as small, scratch(rig) as large:
        for project in small, large:
            ok(project.put("/lists/place", json={"entries": cities}))
            ok(project.upload(atis_rules(data) + "\nentity: (?<place> @place)\n"))
        live = timed(lambda: ok(large.put("/lists/place", json={"entries": cities + names})))
        pairs = [[rig.load(project, texts, 16) for project in (small, large)] for _ in range(rig.rounds + 2)]
    few, many = map(middle, zip(*pairs, strict=True))
    print(f"100,000 entries: live in {live:.1f} s; {many}, against {few} with {len(cities)}")


def footprint(rig, data):
    """Of a server that holds nothing else, so the other projects are exported and put back afterwards."""
    default_clinc(rig, data)
    others = fast_atis(rig, data), default_snips(rig, data)
    archives = {other.name: other.get("/export", params={"format": "zip"}).content for other in others}
    for other in others:
        ok(other.delete(params={"confirm": other.name}))
    ready = median(rig.restart() for _ in range(3))
    rig.load(default_clinc(rig, data), sentences(data, "clinc150"), 16)
    print(f"One default model: ready in {ready:.1f} s; {rig.server.resident_mb():.0f} MB after load")
    for name, archive in archives.items():
        Project(rig.server.http, name).restore(archive)


def tenants(rig, data):
    archive = default_clinc(rig, data).get("/export", params={"format": "zip"}).content
    names = [Project(rig.server.http).restore(archive).name for _ in range(50)]
    rig.restart(model_memory_mb=256)
    http, peak, waits = rig.server.http, 0, []
    for name in names * 2:
        waits.append(
            timed(lambda name=name: ok(http.post("/classify", json={"text": "hi", "project": name})))
        )
        peak = max(peak, rig.server.resident_mb())
    print(f"50 default models, budget 256 MB: at most {peak:.0f} MB; loading on demand {median(waits):.2f} s")
    for name in names:
        ok(http.delete(f"/projects/{name}", params={"confirm": name}))
    rig.restart()


def training(rig, data):
    cases = {"fast": (fast_atis(rig, data), "atis"), "default": (default_clinc(rig, data), "clinc150")}

    def measure():
        return {
            (label, connections): middle(
                [rig.load(project, sentences(data, name), connections) for _ in range(rig.rounds)]
            )
            for label, (project, name) in cases.items()
            for connections in (1, 16)
        }

    idle = measure()
    with scratch(rig) as learner:
        ok(learner.post("/import", content=(data / "clinc150" / "train.csv").read_bytes()))
        job = f"/jobs/{ok(learner.post('/train'))['id']}"
        wait_until(lambda: ok(learner.http.get(job))["progress"] > 0.05, 600)
        busy = measure()
        assert ok(learner.http.get(job))["status"] == "running"
    for (label, connections), load in busy.items():
        rest = idle[label, connections]
        print(f"Training, {label}, {connections}: {load}; idle {rest}; p99 {load.p99 / rest.p99:.1f} times")


def growth(rig, data):
    def cost(work):
        """The best time of three, and how far the API process's memory rose above where it stood."""
        before = rig.server.resident_mb()
        Path(f"/proc/{rig.server.popen.pid}/clear_refs").write_text("5")  # Resets the peak.
        seconds = min(timed(work) for _ in range(3))
        return f"{seconds * 1000:,.0f} ms, +{max(rig.server.resident_mb('VmHWM') - before, 0):.0f} MB"

    def batch(project, texts):
        return lambda: ok(
            project.http.post("/classify/batch", json={"texts": texts, "project": project.name})
        )

    def upload(count):
        texts = sentences(data, "clinc150")
        rows = [{"text": f"{texts[n % len(texts)]} {n}", "intent": f"i{n % 150}"} for n in range(count)]
        body = json.dumps({"examples": rows})

        def work():
            with scratch(rig) as project:
                ok(project.post("/examples", content=body))

        return work

    for project, name in (fast_atis(rig, data), "atis"), (default_clinc(rig, data), "clinc150"):
        texts = sentences(data, name) * 2
        longer = [" ".join(texts[i : i + 10]) for i in range(100)]
        usual, larger, long = (cost(batch(project, chosen)) for chosen in (texts[:100], texts[:1000], longer))
        print(f"{project.name}: 100 texts: {usual}; 1,000: {larger}; 100 ten times as long: {long}")
    print(f"Storing 10,000 examples: {cost(upload(10_000))}; 100,000: {cost(upload(100_000))}")


ALL = (rule, fast, default, entities, traffic, used, edits, lists, footprint, tenants, training, growth)
