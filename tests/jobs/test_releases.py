"""Honest scores, and a live model that changes only when it is meant to."""

import pytest

from rulefuse import Bot, Example, Mark
from tests.support.intent_model import quickly
from tests.support.processes import wait_until
from tests.support.project import BANK, finish, labelled, ok

NEW = {"balance": ["what is left in my account"], "lost_card": ["the card is gone"], None: ["sing a song"]}


@pytest.fixture(scope="module")
def server(servers):
    return servers("sqlite")


@pytest.fixture(scope="module")
def bot(bank_archive, tmp_path_factory):
    path = tmp_path_factory.mktemp("bank") / "bank.zip"
    path.write_bytes(bank_archive)
    return Bot.load(path)


def test_tests_that_the_model_learnt_are_never_scored(bank):
    ok(bank.post("/examples/split", json={"share": 0.4}))
    job = finish(bank.http, ok(bank.post("/evaluate")))
    assert (job["status"], "Train again" in job["error"]) == ("failed", True)
    bank.teach(NEW, test=True)
    report = bank.run("/evaluate", threshold=1)
    assert [report[key] for key in ("examples", "seen", "left_out", "tested_on")] == [3, 4, 4, "tests"]
    assert (report["threshold"], report["fallback_rate"], ok(bank.get())["threshold"]) == (1, 1, 0)


def test_each_point_of_the_curve_is_what_that_threshold_serves(bot):
    examples = [Example(**row) for row in labelled(NEW) + labelled(BANK)]
    examples += [Example(" ".join(e.text.split()[1:]) + " today", e.intent) for e in examples]
    report = bot.evaluate(examples, threshold=0.8)
    assert (report.seen, report.examples, report.tested_on) == (10, len(examples), "given")
    assert report.thresholds[0].answered == 1 > report.thresholds[-1].answered
    for point in report.thresholds:
        answers = bot.configure(threshold=point.threshold).classify(e.text for e in examples)
        right = sum(answer.intent == e.intent for answer, e in zip(answers, examples, strict=True))
        refused = sum(answer.intent is None for answer in answers)
        assert (point.accuracy, point.refused) == (right / len(examples), refused / len(examples))
        answers_right = sum(a.intent == e.intent for a, e in zip(answers, examples, strict=True) if a.intent)
        in_scope = sum(e.intent is not None for e in examples)
        assert point.f1 == 2 * answers_right / (len(examples) - refused + in_scope)


def test_cross_validation_answers_each_example_with_a_model_that_never_saw_it(bot, monkeypatch):
    monkeypatch.setattr("rulefuse.bot.load_recipe", quickly)
    report = bot.split(0.2).configure(threshold=1).cross_validate(2, threads=1)
    assert (report.examples, report.folds, report.recipe, report.model) == (8, 2, "word", None)
    # At this threshold only a text that was learnt word for word is answered.
    assert (report.fallback_rate, bot.evaluate(bot.examples, threshold=1).fallback_rate) == (1, 0)


def test_marks_that_an_import_has_put_into_a_list_are_counted_as_such(tmp_path):
    (file := tmp_path / "nlu.yml").write_text("nlu:\n- intent: fly\n  examples: |\n    - to [Oslo](city)\n")
    marked = [Example(text, "fly", entities=(Mark("city", 3, 7),)) for text in ("at OSLO", "to Lima")]
    scores = Bot.load(file).evaluate(marked).entities
    assert (scores.support, scores.right, scores.listed) == (2, 1, 1)


def test_a_bot_renames_and_compares(bot):
    renamed = bot.rename("lost_card", "card")
    assert renamed.intents == ["balance", "card"]
    differing = bot.compare(renamed, messages=["i lost my card", "what is my balance"]).messages
    assert [vars(row) for row in differing] == [{"text": "i lost my card", "a": "lost_card", "b": "card"}]


def test_a_model_is_trained_aside_follows_a_rename_and_is_compared(bank):
    ok(bank.put(json={"instant_learning": False}))
    bank.teach({"greet": ["hello there", "good morning", "hi", "hey you"]})
    bank.teach(NEW | {"greet": ["hello you"]}, test=True)
    ok(bank.post("/messages", json={"texts": ["Hello there!", "i lost my card"]}))
    assert ok(bank.get())["untrained_intents"] == ["greet"]
    job, again = (ok(bank.post("/train", json={"recipe": "word", "activate": False})) for _ in range(2))
    assert again["id"] == job["id"]
    wait_until(lambda: ok(bank.http.get(f"/jobs/{job['id']}"))["progress"] > 0, 240)
    ok(bank.post("/intents/rename", json={"from": "greet", "to": "welcome"}))
    assert finish(bank.http, job)["result"]["activated"] is False
    assert bank.classify("hi")["model"] == 1

    result = bank.run("/models/compare", a=1, b=2)
    assert [(result[side]["model"], result[side]["examples"]) for side in "ab"] == [(1, 4), (2, 4)]
    assert [(row["text"], row["b"]) for row in result["messages"]] == [("Hello there!", "welcome")]
    assert ("hello you", "welcome") in [(row["text"], row["b"]) for row in result["tests"]]
