"""Each feature through each interface, on a usual input and on ten times that."""

import itertools
import json
import subprocess
import sys

from benchmarks.accuracy_data import read_examples
from benchmarks.speed.rig import timed
from benchmarks.speed.scenarios import default_clinc, default_snips, scratch, sentences, snips_sentences
from rulefuse import Bot, Client
from rulefuse.limits import HISTORY_TURNS
from tests.support.processes import ADMIN_KEY
from tests.support.project import ok


def report(label, sizes, work, tries=2):
    seconds = [min(timed(lambda size=size: work(size)) for _ in range(tries)) for size in sizes]
    print(
        f"{label}: " + "; ".join(f"{n:,} in {s * 1000:,.1f} ms" for n, s in zip(sizes, seconds, strict=True))
    )


def command(*arguments, lines=()):
    run = [sys.executable, "-m", "rulefuse", *arguments]
    subprocess.run(run, input="\n".join(lines).encode(), capture_output=True, check=True)


def remote(rig, project):
    return ["--url", rig.server.url, "--key", ADMIN_KEY, "-p", project.name]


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
    for where in ["--bot", archive], remote(rig, project):
        report(
            f"{name}, command line, {where[0]}",
            (1, 1000),
            lambda n, where=where: command("classify", *where, lines=texts[:n]),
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

        def after_a_label(name, size, path, **params):
            seconds = [label(0) or timed(lambda: ok(project.get(path, params=params))) for _ in range(3)]
            print(
                f"{name} after a label: {size:,} in " + ", ".join(f"{s * 1000:,.0f}" for s in seconds) + " ms"
            )

        after_a_label("The inbox", 5000, "/inbox", topics=False, limit=60)
        after_a_label("The whole inbox with topics, as the console opens it", 5000, "/inbox", limit=5000)
        after_a_label("Quality", len(samples), "/quality")
        ok(project.post("/import", content=rows(examples, 98_000)))
        report("A label", (100_000,), label)
        report("Suggestions", (100_000,), lambda _: ok(project.get("/rules/suggestions")), tries=1)
        after_a_label("The intents", 100_000, "/intents")


def kept(rig, data):
    """Search, feedback and erasure, with as many examples as kept messages. Each user has sent 100."""
    examples = read_examples(data / "clinc150" / "train.csv")
    for count in 1000, 100_000:
        with scratch(rig) as project:
            project.restore(default_clinc(rig, data).get("/export", params={"format": "zip"}).content)
            ok(project.put(json={"keep_messages": True}))
            client = Client(rig.server.url, ADMIN_KEY, project.name)
            texts = [
                f"{examples[n % len(examples)].text} {'ok ' * (n // len(examples))}" for n in range(count)
            ]
            for user in range(count // 100):
                client.classify(
                    texts[100 * user : 100 * user + 100], user=f"u{user}", conversation=f"c{user}"
                )
            ok(project.post("/import", content=rows(examples, count)))
            _kept(rig, project, client, count)


def _kept(rig, project, client, count):
    def measure(label, work):
        report(label, (count,), lambda _: work(), tries=3)

    for word in "card", "zebra":
        measure(f"Messages with {word}", lambda w=word: ok(project.get("/messages", params={"search": w})))
    body = {"text": "is my card lost", "right": False, "project": project.name}
    measure("Feedback", lambda: ok(rig.server.http.post("/feedback", json=body)))
    measure("Feedback, Client", lambda: client.feedback("is my card lost", False))
    measure("Feedback, command line", lambda: command("feedback", "hi", "--wrong", *remote(rig, project)))
    users = map("u{}".format, itertools.count())
    measure("Erasing a user", lambda: ok(project.delete(f"/users/{next(users)}")))
    teachers = [next(users) for _ in range(3)]
    for user in teachers:
        ids = [message["id"] for message in ok(project.get("/messages", params={"user": user}))["messages"]]
        ok(project.post("/messages/label", json={"ids": ids[:10], "intent": "balance"}))
    measure("Erasing a user with 10 labels", lambda: ok(project.delete(f"/users/{teachers.pop()}")))


def history(rig, data):
    """100 messages, one at a time, after so many turns. The command line takes them together."""
    project, texts = default_clinc(rig, data), sentences(data, "clinc150")[:100]
    archive = rig.folder / f"{project.name}.zip"
    archive.write_bytes(project.get("/export", params={"format": "zip"}).content)
    bot, client = Bot.load(archive), Client(rig.server.url, ADMIN_KEY, project.name)
    turns = [{"text": answer.text, "intent": answer.intent} for answer in bot.classify(texts)]
    sizes = 0, 2, HISTORY_TURNS
    for label, source in ("HTTP", project), ("Client", client), ("Bot", bot):
        report(
            f"History, {label}", sizes, lambda n, s=source: [s.classify(t, history=turns[:n]) for t in texts]
        )
    for where in ["--bot", archive], remote(rig, project):
        report(
            f"History, command line, {where[0]}",
            sizes,
            lambda n, where=where: command("classify", *where, *["--history", "balance"] * n, lines=texts),
        )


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


ALL = (interfaces, learning, kept, history, upkeep, large_training)
