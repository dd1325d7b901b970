"""Each feature through each interface, on a usual input and on ten times that."""

import itertools
import json
import subprocess
import sys

from benchmarks.accuracy_data import read_examples
from benchmarks.speed.rig import timed
from benchmarks.speed.scenarios import default_clinc, default_snips, scratch, sentences, snips_sentences
from rulefuse import Bot, Client
from tests.support.processes import ADMIN_KEY
from tests.support.project import ok


def report(label, sizes, work, tries=2):
    seconds = [min(timed(lambda size=size: work(size)) for _ in range(tries)) for size in sizes]
    print(
        f"{label}: " + "; ".join(f"{n:,} in {s * 1000:,.1f} ms" for n, s in zip(sizes, seconds, strict=True))
    )


def interfaces(rig, data):
    cases = (
        (default_clinc(rig, data), sentences(data, "banking77")),
        (default_snips(rig, data), snips_sentences(data)),
    )
    for project, texts in cases:
        _interfaces(rig, project, texts * 2)
    project, texts = cases[0][0], sentences(data, "clinc150")
    ours, rasas = (
        rig.load(project, texts, 16, url) for url in (None, f"{rig.server.url}{project.path}/model/parse")
    )
    print(f"CLINC150, /classify: {ours}; Rasa's protocol: {rasas}")
    bot = Bot.load(rig.folder / f"{project.name}.zip")
    report("CLINC150, Bot, one at a time", (1000,), lambda n: [bot.classify(text) for text in texts[:n]])
    report("CLINC150, Bot, together", (1000,), lambda n: bot.classify(texts[:n]))


def _interfaces(rig, project, texts):
    name, archive = project.name, rig.folder / f"{project.name}.zip"
    archive.write_bytes(project.get("/export", params={"format": "zip"}).content)
    bot, client = Bot.load(archive), Client(rig.server.url, ADMIN_KEY, name)
    joined = [f"{first} and {second}" for first, second in itertools.pairwise(texts)]
    for label, source in ("Bot", bot), ("Client", client):
        report(f"{name}, {label}, texts", (100, 1000), lambda n, s=source: s.classify(texts[:n]))
        report(
            f"{name}, {label}, multiple", (10, 100), lambda n, s=source: s.classify(joined[:n], multiple=True)
        )
        report(f"{name}, {label}, explain", (1, 10), lambda n, s=source: s.classify(texts[:n], explain=True))
    for options in {}, {"multiple": True}:
        report(
            f"{name}, Bot, one message of so many sentences, {options}",
            (5, 50),
            lambda n, options=options: bot.classify(". ".join(texts[:n])[:5000], **options),
        )
    for where in ["--bot", archive], ["--url", rig.server.url, "--key", ADMIN_KEY, "-p", name]:
        command = [sys.executable, "-m", "rulefuse", "classify", *where]
        report(
            f"{name}, command line, {where[0]}",
            (1, 1000),
            lambda n, c=command: subprocess.run(
                c, input="\n".join(texts[:n]).encode(), capture_output=True, check=True
            ),
            tries=1,
        )


def upkeep(rig, data):
    examples = read_examples(data / "clinc150" / "train.csv")
    for count in 10_000, 100_000:
        with scratch(rig) as project:
            _upkeep(project, rows(examples, count), count)
    with scratch(rig) as project:
        project.restore(default_clinc(rig, data).get("/export", params={"format": "zip"}).content)
        for count in 500, 5000:
            ok(
                project.post(
                    "/messages",
                    json={"texts": (sentences(data, "banking77") + sentences(data, "clinc150"))[:count]},
                )
            )
            tests = [example.to_json() for example in examples[:: len(examples) // count][:count]]
            report(
                "Evaluation",
                (count,),
                lambda _, tests=tests: project.run("/evaluate", examples=tests),
                tries=1,
            )
        report(
            "Cross-validation of fast, folds",
            (5,),
            lambda n: project.run("/evaluate", folds=n, recipe="fast"),
            tries=1,
        )


def learning(rig, data):
    """A label until it counts, and the inbox and the quality after it, as the examples grow."""
    texts, examples = (
        sentences(data, "banking77") + sentences(data, "clinc150"),
        read_examples(data / "clinc150" / "train.csv"),
    )
    with scratch(rig) as project:
        project.restore(default_clinc(rig, data).get("/export", params={"format": "zip"}).content)
        ok(project.post("/messages", json={"texts": texts[:5000]}))
        samples = [
            e.to_json() | {"origin": "sample"} for e in read_examples(data / "clinc150" / "val.csv")[::6]
        ]
        fresh = iter(texts[5000:])

        def label(_):
            ok(project.post("/examples", json={"examples": [{"text": next(fresh), "intent": "balance"}]}))

        report("The first inbox", (5000,), lambda _: ok(project.get("/inbox")), tries=1)
        report(
            "Adding samples",
            (len(samples),),
            lambda _: ok(project.post("/examples", json={"examples": samples})),
            tries=1,
        )
        report("A label", (2000,), label)
        report("The inbox again", (5000,), lambda _: ok(project.get("/inbox", params={"topics": False})))
        report("Quality", (len(samples),), lambda _: ok(project.get("/quality")), tries=1)
        ok(project.post("/import", content=rows(examples, 98_000)))
        report("A label", (100_000,), label)
        report("Suggestions", (100_000,), lambda _: ok(project.get("/rules/suggestions")), tries=1)


def _upkeep(project, body, count):
    def once(label, work):
        report(label, (count,), lambda _: work().raise_for_status(), tries=1)

    once("Import, dry run", lambda: project.post("/import", content=body, params={"dry_run": True}))
    once("Import", lambda: project.post("/import", content=body))
    for kind in "jsonl", "csv", "rasa", "zip":
        once(f"Export, {kind}", lambda kind=kind: project.get("/export", params={"format": kind}))
    once("A page of examples, searched", lambda: project.get("/examples", params={"search": "card"}))
    once("Rename an intent", lambda: project.post("/intents/rename", json={"from": "balance", "to": "funds"}))


def rows(examples, count):
    """JSON Lines of distinct examples: each round through the file ends in another number."""
    chosen = ((examples[n % len(examples)], n // len(examples)) for n in range(count))
    return "".join(json.dumps({"text": f"{e.text} {turn}", "intent": e.intent}) + "\n" for e, turn in chosen)


def large_training(rig, data):
    with scratch(rig) as project:
        ok(project.post("/import", content=rows(read_examples(data / "clinc150" / "train.csv"), 100_000)))
        seconds = timed(lambda: project.train(recipe="default"))
        tests = [example.to_json() for example in read_examples(data / "clinc150" / "val.csv")]
        accuracy = project.run("/evaluate", examples=tests)["ranking_accuracy"]
    print(f"Training default on 100,000 examples: {seconds:.0f} s; {accuracy:.1%} of val.csv ranked first")


ALL = (interfaces, learning, upkeep, large_training)
