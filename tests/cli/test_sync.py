from pathlib import Path

import pytest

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


def test_push_deletes_nothing_and_names_what_the_folder_lacks_until_it_prunes(cli, bot, project):
    cli("push", bot)
    (bot / "bot.rules").write_text("[fly]\nto @city\n")
    (bot / "lists.json").write_text('{"city": ["Oslo"]}')
    (bot / "examples.jsonl").write_text('{"text": "fly me", "intent": "fly"}\n')
    lacking = {"rules": ["[greet] hello"], "list_entries": ["city: Rome"], "examples": ["greet: hi"]}

    assert cli("push", bot, "--json").json()["only_on_server"] == lacking
    assert [project.classify(text)["intent"] for text in ("hello", "to Rome")] == ["greet", "fly"]
    assert cli("push", bot, "--prune", "--json").json()["deleted"] == lacking
    assert [project.classify(text)["intent"] for text in ("hello", "to Rome")] == [None, None]
    assert ok(project.get())["examples"] == 1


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


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("examples.jsonl", '{"text": "hi", "intent": "greet", "note": "from the survey"}\n'),
        ("bot.rules", "# Why this rule is here\n[bye]\nbye\n"),
    ],
)
def test_pull_keeps_what_a_push_could_not_carry(cli, bot, project, file, text):
    ok(project.upload("[old]\nold\n"))
    (bot / "bot.rules").unlink()
    (bot / file).write_text(text)
    assert cli("push", bot).code == 0
    assert f"written: {bot / file} may hold edits" in cli("pull", bot).err


def test_a_forgotten_project_option_does_not_prune_the_default_project(cli, bot, name, monkeypatch):
    cli("push", bot)
    monkeypatch.delenv("RULEFUSE_PROJECT")
    result = cli("push", bot, "--prune")
    assert result.code == 2
    assert f"last used with the project {name}" in result.err
