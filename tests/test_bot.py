"""`Bot`, `Client` and `--bot`: one bot gives the same answers through each."""

import json
import subprocess
import sys

import pytest

from rulefuse import Bot, Client, Example, Mark
from rulefuse.cli.main import main
from rulefuse.errors import InvalidInput, NotFound, Unauthenticated, Unavailable
from tests.support.processes import ADMIN_KEY, free_port
from tests.support.project import BANK, Project, labelled, ok

TEXTS = ["my balance", "card gone", "send 20 to savings", "", "zzz qqq", "half \ud83d"]
HELD = "is there money left"


@pytest.fixture(scope="module")
def server(servers):
    return servers("sqlite")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bot")
    rows = [*labelled(BANK), {"text": HELD.upper(), "intent": "lost_card"}]
    rows.append({"text": HELD, "intent": "balance", "test": True})
    (folder / "rulefuse.json").write_text(
        '{"format": "rulefuse", "version": 3, "settings": {"threshold": 0.3}}'
    )
    (folder / "examples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "bot.rules").write_text("[transfer]\nsend (?<amount> @number)\n")
    return folder


@pytest.fixture(scope="module")
def saved(folder, encoder_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "bot.zip"
    options = "--output", path, "--recipe", "fast", "--encoder", encoder_folder
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr("rulefuse.bot.training_threads", lambda: 1)
        main([str(argument) for argument in ("train", "--bot", folder, *options)])
    assert stop.value.code == 0
    return path


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code, capsys.readouterr().out


def test_importing_the_package_loads_no_server_and_no_torch():
    code = "import sys; from rulefuse import *; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "rulefuse.bot" in loaded
    assert {"torch", "fastapi", "sqlalchemy"}.isdisjoint(loaded.split())


def test_rules_answer_before_any_training(folder):
    answer = Bot.load(folder).classify("send 20")
    assert (answer.intent, answer.source, answer.model) == ("transfer", "rule", None)
    assert [(entity.name, entity.value) for entity in answer.entities] == [("amount", "20")]


def test_a_server_that_imports_the_zip_answers_and_scores_as_the_bot_does(saved, server):
    bot, project = Bot.load(saved), Project(server.http).restore(saved.read_bytes())
    with Client(server.url, ADMIN_KEY, project=project.name) as client:
        for options in ({}, {"top_k": 1, "intents": ["balance"]}, {"explain": True}, {"threshold": 1}):
            assert [client.classify(t, **options) for t in TEXTS] == [
                bot.classify(t, **options) for t in TEXTS
            ]
        assert [a.intent for a in client.classify(TEXTS * 200)] == [
            a.intent for a in bot.classify(TEXTS)
        ] * 200
    served, report = project.run("/evaluate"), bot.evaluate()
    assert served.keys() == vars(report).keys()
    assert (served["examples"], served["accuracy"]) == (report.examples, report.accuracy)


def test_a_tests_words_are_not_learnt_under_any_spelling(saved):
    model = Bot.load(saved).classifier.model
    assert (model.was_taught(HELD), model.was_taught("I lost my card")) == (False, True)


def test_bad_calls_raise_the_same_errors_in_process_and_over_http(saved, server):
    project = Project(server.http).restore(saved.read_bytes())
    for source in (Bot.load(saved), Client(server.url, ADMIN_KEY, project.name)):
        for text, options, cause in [
            ("hi", {"intents": ["balanse"]}, "Did you mean 'balance'"),
            ("hi", {"topk": 1}, "topk"),
            ("x" * 5001, {}, "5000"),
            (None, {}, "text"),
        ]:
            with pytest.raises(InvalidInput, match=cause):
                source.classify(text, **options)
    with pytest.raises(InvalidInput, match="Example 1: the entity covers no words"):
        Bot.load(saved).evaluate([Example("hi", "balance", entities=(Mark("x", 1, 9),))])
    for error, client in [
        (Unauthenticated, Client(server.url, "wrong")),
        (NotFound, Client(server.url, ADMIN_KEY, "missing")),
        (Unavailable, Client(f"http://127.0.0.1:{free_port()}", ADMIN_KEY)),
    ]:
        with pytest.raises(error):
            client.classify("hi")


def test_a_misspelt_option_is_refused_and_a_zip_replaces_only_a_bots_zip(folder, tmp_path):
    bot, source = Bot.load(folder), folder / "examples.jsonl"
    with pytest.raises(InvalidInput, match="no option 'fold'"):
        bot.evaluate(fold=5)
    with pytest.raises(InvalidInput, match="no bot's zip"):
        bot.save(source)
    for threshold in (0.1, 0.2):
        bot.configure(threshold=threshold).save(tmp_path / "bot.zip")
    assert Bot.load(tmp_path / "bot.zip").settings.threshold == 0.2


def test_the_command_line_trains_answers_and_scores_with_no_server(folder, saved, tmp_path, capsys):
    tests = tmp_path / "tests.csv"
    assert command(capsys, "train", "--bot", folder)[0] == 2
    answer = json.loads(command(capsys, "classify", "--bot", saved, "--json", "i lost my card")[1])
    assert (answer["intent"], answer["source"]) == ("lost_card", "model")
    tests.write_text("text,intent\ni lost my card,lost_card\nsend 5,balance\n")
    code, out = command(capsys, "evaluate", tests, "--bot", saved, "--json", "--min-accuracy", "0.9")
    assert (code, json.loads(out)["accuracy"]) == (1, 0.5)


def test_marks_are_stored_added_to_and_moved_with_their_words(project):
    to = {"name": "account", "start": 11, "end": 18, "value": "savings account", "role": "to", "group": "1"}
    amount = {"name": "amount", "start": 5, "end": 7}

    def add(*marks):
        example = {"text": "move 50 to savings", "intent": "transfer", "entities": marks}
        return project.post("/examples", json={"examples": [example]})

    for marks in ([], [to], [amount], []):
        ok(add(*marks))
    [stored] = ok(project.get("/examples"))["examples"]
    assert stored["entities"] == [amount, to] == project.get("/export").json()["entities"]
    assert "covers no words" in add({**amount, "end": 99}).json()["detail"]
    moved = ok(project.patch(f"/examples/{stored['id']}", json={"text": "to savings go 50"}))["entities"]
    assert moved == [{**to, "start": 3, "end": 10}, {**amount, "start": 14, "end": 16}]
    assert project.patch(f"/examples/{stored['id']}", json={"text": "move 50"}).status_code == 422


def test_an_import_refuses_the_names_that_the_api_refuses(project):
    rows = [{"text": "hi", "intent": "a\nb"}, {"text": "bye", "intent": "bye"}]
    assert project.post("/examples", json={"examples": rows}).status_code == 422
    report = ok(project.post("/import", content="\n".join(map(json.dumps, rows))))
    assert (report["examples"], "line breaks" in report["skipped"][0]["reason"]) == (1, True)


@pytest.mark.parametrize("instant", [True, False])
def test_a_bot_learns_without_a_training_and_keeps_it_when_saved(saved, tmp_path, instant):
    bot = Bot.load(saved).configure(instant_learning=instant)
    hours = [Example(text, "hours") for text in ("when do you open", "opening hours", "when do you close")]
    bot.learn([*hours, Example("what is my balance", None)]).save(tmp_path / "learnt.zip")
    texts = ["when do you open today", "what is my balance"]
    assert [answer.intent for answer in Bot.load(tmp_path / "learnt.zip").classify(texts)] == ["hours", None]
    assert [answer.intent for answer in bot.classify(texts)] == [None, "balance"]


def test_a_bot_without_a_model_says_that_it_cannot_learn(folder):
    with pytest.raises(InvalidInput, match="Train it first"):
        Bot.load(folder).learn([Example("hello", "greet")])
