import json
import shutil
from pathlib import Path

import pytest

from rulefuse.cli import promote
from rulefuse.cli.upload import upload
from rulefuse.formats import archive
from tests.support.project import Project, ok

RULES = "# Greetings\n[greet]\nhello\n[fly]\nto @city\n"
FILES = {
    "rulefuse.json": '{"format": "rulefuse", "version": 1, "settings": {"language": "de"}}',
    "bot.rules": RULES,
    "lists.json": '{"city": ["Oslo", "Rome"]}',
    "examples.jsonl": '{"text": "hi", "intent": "greet"}\n{"text": "fly me", "intent": "fly"}\n',
}


@pytest.fixture
def bot(cli):
    folder = Path("bot")
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def test_push_creates_the_project_and_sends_only_the_bots_own_files(cli, bot, server, name):
    (bot / "notes.csv").write_text("private")
    result = cli("push", bot, "--json")
    assert result.json()["skipped"] == []
    assert "notes.csv is no part" in result.err
    project = Project(server.http, name)
    assert (project.get("/rules").text, ok(project.get())["language"]) == (RULES, "de")


def test_push_makes_the_rules_and_lists_the_folders_but_deletes_examples_only_to_prune(cli, bot, project):
    cli("push", bot)
    (bot / "bot.rules").write_text("[fly]\nto @city\n")
    (bot / "lists.json").write_text('{"city": ["Oslo"]}')
    (bot / "examples.jsonl").write_text('{"text": "fly me", "intent": "fly"}\n')

    report = cli("push", bot, "--json").json()
    assert report["deleted"] == {"rules": ["[greet] hello"], "list_entries": ["city: Rome"]}
    assert report["only_on_server"] == {"examples": ["greet: hi"]}
    assert [project.classify(text)["intent"] for text in ("hello", "to Rome")] == [None, None]
    assert cli("push", bot, "--prune", "--json").json()["deleted"] == {"examples": ["greet: hi"]}
    assert cli("history", "restore", "1").code == 0
    assert project.classify("to Rome")["intent"] == "fly"


def moved(project, text, **fields):
    return project.post("/examples/change", json={"where": {"search": text}, **fields})


SERVER_EDITS = {
    "take off": lambda p: p.post("/rules", json={"intent": "fly", "pattern": "take off"}),
    "[greet] hello": lambda p: p.delete("/rules/1"),
    "# Mind this": lambda p: p.upload(RULES + "# Mind this\n"),
    "city: Bern": lambda p: p.patch("/lists/city", json={"add": ["Bern"]}),
    "city: Rome": lambda p: p.patch("/lists/city", json={"remove": ["Rome"]}),
    "language = fr": lambda p: p.put(json={"language": "fr"}),
    "fly: hi": lambda p: moved(p, "hi", intent="fly"),
    "the example greet: hi": lambda p: moved(p, "hi", test=True),
    "the example fly: fly me": lambda p: p.delete("/examples", params={"intent": "fly"}),
    "welcome": lambda p: p.post("/intents/rename", json={"from": "greet", "to": "welcome"}),
}


@pytest.mark.parametrize(
    ("named", "pulled"),
    [(named, False) for named in SERVER_EDITS]
    + [(named, True) for named in ("[greet] hello", "language = fr", "the example fly: fly me")],
)
def test_a_push_from_any_clone_stops_until_it_has_pulled_the_servers_change(cli, bot, project, named, pulled):
    if pulled:
        ok(project.post("/import?mode=replace", content=archive.pack(contents(bot))))
    assert (cli("pull", bot, "--force") if pulled else cli("push", bot)).code == 0
    ok(SERVER_EDITS[named](project))
    clone, state = shutil.copytree(bot, "clone"), ok(project.get("/revisions"))["state"]
    for options in ((), ("--prune",)):
        stopped = cli("push", clone, *options)
        assert (stopped.code, named in stopped.err) == (1, True), stopped.err
    assert ok(project.get("/revisions"))["state"] == state
    assert cli("pull", clone).code == 0
    for name in ("bot.rules", "lists.json", "examples.jsonl"):
        Path(clone, name).write_text(FILES[name])
    assert cli("push", clone, "--prune").code == 0
    assert project.get("/rules").text == RULES


def test_a_first_push_deletes_nothing_of_the_servers_unless_forced(cli, bot, project):
    ok(project.upload("[old]\nold\n"))
    assert "[old] old" in cli("push", bot).err
    assert cli("push", bot, "--force").code == 0
    assert project.get("/rules").text == RULES


def test_a_push_that_changes_no_rule_still_counts_as_the_last(cli, bot, project):
    cli("push", bot)
    ok(project.post("/rules", json={"intent": "fly", "pattern": "take off"}))
    for rules in (RULES + "take off\n", RULES):
        (bot / "bot.rules").write_text(rules)
        assert cli("push", bot).code == 0


@pytest.mark.parametrize("pulled", [False, True])
def test_new_examples_on_the_server_stop_only_a_push_that_would_delete_them(cli, bot, project, pulled):
    cli("push", bot)
    if pulled:
        cli("pull", bot)
    project.teach({"greet": ["good day"]})
    file = bot / "examples.jsonl"
    file.write_text(FILES["examples.jsonl"] + '{"text": "by air", "intent": "fly"}\n')
    assert "greet: good day" in cli("push", bot, "--prune").err
    assert cli("push", bot, "--json").json()["only_on_server"] == {"examples": ["greet: good day"]}
    assert cli("push", bot, "--prune", "--json").json()["deleted"] == {"examples": ["greet: good day"]}


def test_a_folder_without_a_rule_file_has_not_seen_the_servers_new_rule(cli, bot, project):
    cli("push", bot)
    ok(project.post("/rules", json={"intent": "fly", "pattern": "take off"}))
    (bot / "bot.rules").unlink()
    assert cli("push", bot).code == 0
    (bot / "bot.rules").write_text(RULES)
    assert "take off" in cli("push", bot).err


def test_a_folder_that_leaves_a_setting_out_has_not_seen_the_servers_value(cli, bot, project):
    ok(project.put(json={"retention_days": 365}))
    assert cli("push", bot).code == 0
    (bot / "rulefuse.json").write_text(FILES["rulefuse.json"].replace('"de"', '"de", "retention_days": 7'))
    assert "retention_days = 365" in cli("push", bot).err
    assert cli("push", bot, "--force").code == 0
    for days in ("7", "14"):
        text = FILES["rulefuse.json"].replace('"de"', f'"de", "retention_days": {days}')
        for manifest in (FILES["rulefuse.json"], text):
            (bot / "rulefuse.json").write_text(manifest)
            assert cli("push", bot).code == 0
    assert ok(project.get())["retention_days"] == 14


def test_a_folder_that_was_pulled_from_one_project_is_pushed_to_another(cli, bot, project, server):
    cli("push", bot)
    live = Project(server.http)
    for rules in ("[a]\nhi\n", "[a]\nhey\n"):
        ok(project.upload(rules))
        assert cli("pull", bot).code == cli("push", bot, "-p", live.name).code == 0
    ok(live.upload("[a]\nhey\nho\n"))
    assert "[a] ho" in cli("push", bot, "-p", live.name).err


@pytest.mark.parametrize("old_balance", ["funds", "lost_card"])
def test_a_name_that_one_rename_frees_may_be_taken_by_another(cli, bank, old_balance):
    cli("pull", "bank")
    names, file = {"balance": old_balance, "lost_card": "balance"}, Path("bank/examples.jsonl")
    rows = map(json.loads, file.read_text().splitlines())
    file.write_text("".join(json.dumps(row | {"intent": names[row["intent"]]}) + "\n" for row in rows))
    assert cli("push", "bank", "--json").json()["renamed"] == names
    answers = [bank.classify(text)["intent"] for text in ("what is my balance", "i lost my card")]
    assert (answers, ok(bank.get())["examples"]) == ([old_balance, "balance"], 10)


def test_promote_leaves_the_settings_of_operation_alone(cli, project, server):
    operation = {
        "keep_messages": True,
        "retention_days": 365,
        "auto_train_delay": 5,
        "instant_learning": False,
    }
    live = Project(server.http, **operation)
    ok(project.put(json={"threshold": 0.7, "mask": False}))
    assert cli("promote", project.name, live.name, "--yes").code == 0
    assert ok(live.get()).items() >= (operation | {"mask": True, "threshold": 0.7}).items()


def test_push_fills_a_project_that_was_made_again_and_spares_a_part_whose_file_is_missing(cli, bot, project):
    cli("push", bot)
    ok(project.delete(params={"confirm": project.name}))
    cli("push", bot)
    (bot / "bot.rules").unlink()
    cli("push", bot)
    assert (project.get("/rules").text, ok(project.get())["examples"]) == (RULES, 2)


def test_an_intent_that_is_renamed_in_the_folder_stays_online(cli, bank):
    cli("pull", "bank")
    file = Path("bank/examples.jsonl")
    file.write_text(file.read_text().replace("lost_card", "card"))
    assert cli("push", "bank", "--json").json()["renamed"] == {"lost_card": "card"}
    assert (bank.classify("i lost my card")["intent"], ok(bank.get())["examples"]) == ("card", 10)
    assert "Merged card into balance" in cli("intents", "rename", "card", "balance").out


def test_an_example_that_is_relabelled_in_the_folder_leaves_its_old_intent(cli, bank):
    cli("pull", "bank")
    file = Path("bank/examples.jsonl")
    file.write_text(file.read_text().replace("lost_card", "balance", 1))
    assert cli("push", "bank", "--json").json()["conflicts"] == []
    assert [intent["examples"] for intent in ok(bank.get("/intents"))["intents"]] == [6, 4]


def test_promote_shows_the_difference_and_changes_nothing_until_told(cli, bank, server):
    live = Project(server.http, threshold=0.9)
    ok(live.upload("[old]\nold\n"))
    asked = cli("promote", bank.name, live.name)
    assert (asked.code, ok(live.get())["revision"]) == (1, 1)
    assert all(change in asked.out for change in ("[old] old", "threshold: 0.9 -> 0", "Model 1 goes live"))
    assert cli("promote", bank.name, live.name, "--yes").code == 0
    assert live.classify("someone has my card") == bank.classify("someone has my card") | {"revision": 2}
    assert "No rule, list, example" in cli("promote", bank.name, live.name, "--dry-run").out


def test_promote_names_the_conversations_that_it_adds_and_deletes(cli, project, server):
    live = Project(server.http)
    for side, conversation in ((project, "staged"), (live, "recorded")):
        turn = {"text": "hi", "intent": "greet", "conversation": conversation}
        ok(side.post("/import?filename=talks.jsonl", content=json.dumps(turn)))
    report = cli("promote", project.name, live.name, "--dry-run", "--json").json()
    assert report["new"] == {"conversations": ["staged"]}
    assert report["only_in_project"] == {"conversations": ["recorded"]}
    assert "To delete, conversations (1)" in cli("promote", project.name, live.name, "--yes").out
    assert "differs, unless" in cli("promote", project.name, live.name, "--dry-run").out


def test_a_push_that_does_not_compile_points_at_the_folders_line_and_changes_nothing(cli, bot, project):
    ok(project.upload("\n" * 20 + "[old]\nold\n"))
    (bot / "bot.rules").write_text("[fly]\nto @town\n")
    result = cli("push", bot)
    assert result.code == 1
    assert f"{bot / 'bot.rules'}:2:4: error" in result.err
    assert ok(project.get())["examples"] == 0


def test_pull_updates_a_folder_that_was_not_edited_and_leaves_other_files_alone(cli, bot, project):
    cli("push", bot)
    (bot / "README.md").write_text("mine")
    ok(project.post("/messages", json={"texts": ["my card number is 1234"]}))
    for text in ("good day", "good night"):
        project.teach({"greet": [text]})
        assert cli("pull", bot).code == 0
        assert text in (bot / "examples.jsonl").read_text()
    assert contents(bot).keys() == {*FILES, "README.md", "responses.json"}
    assert cli("pull", bot, "--json").json()["written"] == []
    assert not any(cli("push", bot, "--json").json()["added"].values())


def test_pull_overwrites_an_edit_only_when_forced(cli, project):
    ok(project.upload("[greet]\nhello\n"))
    cli("pull", "new/bot")
    Path("new/bot/bot.rules").write_text("[greet]\nhello\nhi\n")
    project.teach({"greet": ["good day"]})
    before = contents("new/bot")
    result = cli("pull", "new/bot")
    assert (result.code, contents("new/bot")) == (1, before)
    assert "bot.rules" in result.err
    assert cli("pull", "new/bot", "--force").code == 0
    assert Path("new/bot/bot.rules").read_text() == "[greet]\nhello\n"


def test_pull_overwrites_nothing_in_a_folder_that_it_has_never_seen(cli, bot, project):
    before = contents(bot)
    assert (cli("pull", bot).code, contents(bot)) == (1, before)


def test_pull_keeps_what_a_push_could_not_carry(cli, bot):
    (bot / "examples.jsonl").write_text('{"text": "hi", "intent": "greet", "note": "from the survey"}\n')
    assert cli("push", bot).code == 0
    assert f"written: {bot / 'examples.jsonl'} may hold edits" in cli("pull", bot).err


def test_a_forgotten_project_option_does_not_prune_the_default_project(cli, bot, name, monkeypatch):
    cli("push", bot)
    cli("pull", bot)
    monkeypatch.delenv("RULEFUSE_PROJECT")
    result = cli("push", bot, "--prune")
    assert result.code == 2
    assert f"pulled from the project {name}" in result.err


def test_push_carries_a_removed_annotation_and_test_flag(cli, bot, project):
    marked = '"fly", "test": true, "entities": [{"name": "x", "start": 4, "end": 6}]}'
    for text in (FILES["examples.jsonl"].replace('"fly"}', marked), FILES["examples.jsonl"]):
        (bot / "examples.jsonl").write_text(text)
        assert cli("push", bot).code == 0
        assert project.get("/export").text == text


def test_promote_does_not_delete_an_example_that_is_added_meanwhile(cli, project, monkeypatch):
    def late(client, data, **query):
        if "if_state" in query:
            project.teach({"greet": ["good day"]})
        return upload(client, data, **query)

    monkeypatch.setattr(promote, "upload", late)
    result = cli("promote", Project(project.http).name, project.name, "--yes")
    assert (result.code, "changed meanwhile" in result.err, ok(project.get())["examples"]) == (1, True, 1)


def test_an_older_folders_threshold_is_converted_once_and_is_no_edit(cli, project):
    ok(project.put(json={"threshold": 0.609}))
    cli("pull", "first")
    manifest = json.loads(Path("first/rulefuse.json").read_text())
    older = json.dumps(manifest | {"version": 2, "settings": manifest["settings"] | {"threshold": 0.7}})
    for clone in ("pushed", "pulled"):
        shutil.copytree("first", clone)
        Path(clone, "rulefuse.json").write_text(older)
    for _ in range(2):
        assert cli("push", "pushed", "--json").json()["settings"] == []
    assert cli("pull", "pulled", "--json").json()["written"] == ["rulefuse.json"]
    assert cli("push", "pulled", "--json").json()["settings"] == []

    ok(project.put(json={"threshold": 0.2}))
    assert (cli("push", "pushed").code, cli("pull", "pushed").code) == (1, 0)
    assert json.loads(Path("pushed/rulefuse.json").read_text())["settings"]["threshold"] == 0.2
    Path("pushed/rulefuse.json").write_text(older.replace("0.7", "0.8"))
    assert "may hold edits" in cli("pull", "pushed").err


def test_responses_are_pushed_and_pulled_and_one_edited_on_the_server_is_not_lost(cli, bot, project):
    cli("push", bot)
    ok(project.put("/responses/greet", json={"text": "Hallo"}))
    assert cli("push", bot).code == cli("pull", bot).code == 0
    assert json.loads((bot / "responses.json").read_text()) == {"greet": "Hallo"}
    for text in ("Moin", "Guten Tag"):
        (bot / "responses.json").write_text(json.dumps({"greet": text}))
        assert cli("push", bot).code == 0
    assert cli("classify", "hello").out.endswith("hello\tGuten Tag\n")
    ok(project.put("/responses/fly", json={"text": "Wohin?"}))
    assert "would delete the response of fly" in cli("push", bot).err
