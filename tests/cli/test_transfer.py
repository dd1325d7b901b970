import json
import sys
import threading
from pathlib import Path

from tests.support.processes import wait_until
from tests.support.project import Project, ok

NLU = """\
version: "3.1"
nlu:
- intent: order
  examples: |
    - one [latte](drink) please
    - a [flat white](drink)
    no dash here
- intent: greet
  examples: |
    - hello
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def test_import_creates_the_project_and_says_what_was_taken_and_skipped(cli, server, name):
    result = cli("import", write("nlu.yml", NLU), "--language", "de")
    assert "Read 2 intents, 3 examples, 1 list (rasa-yaml, language de)." in result.out
    assert "line 7: 'no dash here'" in result.out
    assert ok(server.http.get(f"/projects/{name}"))["examples"] == 3
    assert "No new rules or examples" in cli("import", "nlu.yml").out


def test_a_refused_import_leaves_no_project_behind(cli, server, name):
    result = cli("import", write("bad.rules", "[a]\nflights?\n@gone\n"))
    assert result.code == 1
    assert "line 3, column 1" in result.err
    assert name not in ok(server.http.get("/projects"))["projects"]


def test_a_rasa_project_is_read_whole_and_its_secrets_stay_at_home(cli):
    write("bot/nlu.yml", NLU)
    write("bot/more/faq.yml", "nlu:\n- intent: faq/hours\n  examples: |\n    - when are you open\n")
    for secret in ("credentials.yml", "endpoints.yml", ".rasa/cache.json"):
        write(f"bot/{secret}", "token: secret\n")
    report = cli("import", "bot", "--json").json()
    assert report["intents"] == 3
    assert [item["place"] for item in report["skipped"]] == ["nlu.yml, line 7"]


def test_columns_can_be_named(cli):
    write("t.csv", "one,two\nhello there,greet\n")
    assert cli("import", "t.csv", "--text-column", "one", "--intent-column", 2).code == 0
    assert cli("export").out == '{"text": "hello there", "intent": "greet"}\n'


def test_a_refused_table_comes_with_the_flags_that_read_it(cli):
    Path("t.csv").write_bytes("one,two\nun café please,a\nsome more tea,a\nall of it,b\n".encode("cp850"))
    refusal = cli("import", "t.csv", "--encoding", "cp850").err
    assert "un café please | a" in refusal
    result = cli("import", "t.csv", "--encoding", "cp850", *refusal.split("add: ")[1].split())
    assert "3 examples" in result.out and "Read as cp850" in result.err


def test_export_takes_its_format_from_the_ending_and_overwrites_only_when_forced(cli):
    cli("import", write("nlu.yml", NLU))
    assert cli("export", "nlu.yml").code == 1
    assert Path("nlu.yml").read_text() == NLU
    assert cli("export", "nlu.yml", "--force", "--json").json()["format"] == "rasa"
    assert "[latte](drink)" in Path("nlu.yml").read_text()
    assert cli("export", "out.txt").code == 2
    assert "Cannot write" in cli("export", "missing/out.csv").err


def test_an_import_that_outlasts_the_request_is_followed_to_its_full_report(offline, deploy):
    impatient = (
        "import rulefuse.server.api.service as s, rulefuse.cli.main as m; s.EDIT_WAIT_SECONDS = 4; m.main()"
    )
    deployment = deploy(program=(sys.executable, "-c", impatient))
    server = deployment.serve("--api-only")
    project = Project(server.http)

    def work_late():
        wait_until(lambda: '"status":202' in server.output)
        deployment.start("worker", "--queue", "compile")

    threading.Thread(target=work_late).start()
    aim = "--url", server.url, "--key", deployment.settings["admin_key"], "-p", project.name
    result = offline("import", write("nlu.yml", NLU), "--json", *aim)
    report = json.loads(result.out)
    assert "waiting for a worker" in result.err
    assert (report["added"]["examples"], len(report["skipped"])) == (3, 1)


def test_a_refused_import_or_a_dry_run_never_touches_the_language(cli, server, name):
    assert cli("import", write("nlu.yml", NLU), "--language", "de").code == 0
    assert cli("import", write("bad.yml", "nlu: [\n"), "--language", "fr").code == 1
    assert "language: de -> fr" in cli("import", "nlu.yml", "--language", "fr", "--dry-run").out
    project = ok(server.http.get(f"/projects/{name}"))
    assert (project["language"], project["revision"]) == ("de", 1)
    assert cli("import", "nlu.yml", "--language", "fr", "--json").json()["language"] == "fr"
