import json
import re
import shutil
from pathlib import Path

import pytest

from rulefuse.cli import promote, sync
from rulefuse.cli.upload import upload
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


@pytest.mark.parametrize("options", [(), ("--prune",)])
def test_push_merges_with_what_was_changed_on_the_server(cli, bot, project, options):
    cli("push", bot)
    ok(project.post("/rules", json={"intent": "fly", "pattern": "take off"}))
    ok(project.patch("/lists/city", json={"add": ["Bern"], "remove": ["Rome"]}))
    ok(project.put(json={"threshold": 0.7}))
    ok(project.post("/examples/change", json={"where": {"search": "hi"}, "intent": "fly"}))
    (bot / "bot.rules").write_text(RULES + "[bye]\nbye\n")
    (bot / "lists.json").write_text('{"city": ["Oslo", "Rome", "Riga"]}')
    for again in (options, (), ("--prune",)):
        assert cli("push", bot, *again).code == 0
        assert project.get("/rules").text == RULES + "take off\n[bye]\nbye\n"
        assert [entry["value"] for entry in ok(project.get("/lists/city"))["entries"]] == [
            "Oslo",
            "Riga",
            "Bern",
        ]
        assert {example["intent"] for example in ok(project.get("/examples"))["examples"]} == {"fly"}
        assert ok(project.get())["threshold"] == 0.7


def test_push_stops_at_a_conflict_and_a_fresh_clone_at_any_later_edit(cli, bot, project):
    cli("push", bot)
    ok(project.upload(RULES.replace("hello", "hello there")))
    clone = shutil.copytree(bot, "clone")
    (bot / "bot.rules").write_text(RULES.replace("hello", "hello you"))
    for folder in (bot, clone):
        result = cli("push", folder)
        assert (result.code, "hello there" in result.err, ok(project.get())["revision"]) == (1, True, 2)
    assert cli("push", bot, "--force").code == 0
    assert project.classify("hello you")["intent"] == "greet"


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
    assert contents(bot).keys() == {*FILES, "README.md"}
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
    monkeypatch.delenv("RULEFUSE_PROJECT")
    result = cli("push", bot, "--prune")
    assert result.code == 2
    assert f"last used with the project {name}" in result.err


def test_push_carries_a_removed_mark_and_test_flag_and_stops_at_two_new_labels(cli, bot, project):
    file, marked = (
        bot / "examples.jsonl",
        '"fly", "test": true, "entities": [{"name": "x", "start": 4, "end": 6}]}',
    )
    file.write_text(FILES["examples.jsonl"].replace('"fly"}', marked))
    cli("push", bot)
    ok(project.post("/examples/change", json={"where": {"search": "hi"}, "test": True}))
    file.write_text(FILES["examples.jsonl"].replace("greet", "fly"))
    assert cli("push", bot).code == 0
    stored = {
        e["text"]: (e["intent"], e["test"], e["entities"]) for e in ok(project.get("/examples"))["examples"]
    }
    assert stored == {"hi": ("fly", True, []), "fly me": ("fly", False, [])}

    ok(project.post("/examples/change", json={"where": {"search": "hi"}, "intent": "hello"}))
    ok(project.delete("/rules/2"))
    assert cli("push", bot, "--json").json()["only_in_folder"]["rules"] == ["[fly] to @city"]
    ok(project.delete("/lists/city"))
    file.write_text(FILES["examples.jsonl"].replace("greet", "welcome"))
    (bot / "lists.json").write_text('{"city": ["Oslo", "Rome", "Riga"]}')
    assert re.search("the list city.*the example hi", cli("push", bot).err, re.DOTALL)


def test_a_stale_folder_neither_undoes_a_rename_nor_merges_a_new_intent_away(cli, bank):
    cli("pull", "bank")
    clone = shutil.copytree("bank", "clone")
    ok(bank.post("/examples/change", json={"where": {"search": "how much"}, "intent": "funds"}))
    ok(bank.post("/intents/rename", json={"from": "lost_card", "to": "card"}))
    stopped = cli("push", clone).err
    assert "Rename lost_card to card" in stopped and "funds would be merged into balance" in stopped
    Path("bank/bot.rules").write_text("[lost_card]\nfreeze\n")
    assert cli("push", "bank").code == 0
    intents = [(i["name"], i["examples"], i["rules"]) for i in ok(bank.get("/intents"))["intents"]]
    assert intents == [("balance", 3, 0), ("card", 5, 1), ("funds", 2, 0)]


@pytest.mark.parametrize("module", [sync, promote])
def test_an_example_that_is_added_meanwhile_is_not_deleted_unseen(cli, bot, project, monkeypatch, module):
    def late(client, data, **query):
        if "if_state" in query:
            project.teach({"greet": ["good day"]})
        return upload(client, data, **query)

    monkeypatch.setattr(module, "upload", late)
    source = Project(project.http).name
    result = cli("push", bot, "--prune") if module is sync else cli("promote", source, project.name, "--yes")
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
    assert cli("push", "pushed").code == cli("pull", "pushed").code == 0
    assert json.loads(Path("pushed/rulefuse.json").read_text())["settings"]["threshold"] == 0.2
    Path("pushed/rulefuse.json").write_text(older)
    assert "may hold edits" in cli("pull", "pushed").err
