import json
from contextlib import closing

import pytest

from rulefuse.data.settings import DEFAULT_THRESHOLD
from rulefuse.formats import archive
from tests.support.processes import client
from tests.support.project import Project, ok

NLU = """\
nlu:
- intent: order
  examples: |
    - one [latte](drink) please
    - yes
    - yes
- intent: affirm
  examples: |
    - yes
    - 007
    no dash
"""
MANIFEST = {"format": "rulefuse", "version": 3, "settings": {}}


@pytest.fixture(scope="module")
def server(servers):
    return servers("sqlite")


@pytest.fixture(scope="module")
def trained(server, bank_archive):
    project = Project(server.http).restore(bank_archive)
    ok(project.put(json={"threshold": 0.1, "fallback_intent": "None"}))
    ok(project.put("/lists/city", json={"entries": [{"value": "Köln", "synonyms": ["cologne"]}]}))
    ok(project.upload("# Branches\n[branch]\nbranch in (?<city> @city)\n"))
    project.teach({None: ["tell me a joke"], "balance": ["my balance"]}, test=True)
    ok(project.post("/messages", json={"texts": ["where is my money"]}))
    return project


def own_zip(rules="", examples=(), lists=None, **settings):
    files = {
        "rulefuse.json": json.dumps({**MANIFEST, "settings": settings}),
        "bot.rules": rules,
        "lists.json": json.dumps(lists or {}),
        "examples.jsonl": "\n".join(json.dumps({"text": text, "intent": "a"}) for text in examples),
    }
    return archive.pack({name: text.encode() for name, text in files.items()})


def send(project, content, filename="bot.zip", **query):
    return project.post("/import", content=content, params={"filename": filename, **query})


def exported(project, format="zip"):
    response = project.get("/export", params={"format": format})
    assert response.is_success, response.text
    return response.content


def test_a_file_is_read_as_the_caller_says_after_a_refusal(project):
    data = "Kérés,Cél\nun café,order\nun thé,order\n".encode("cp850")
    refusal = send(project, data, "a.csv", encoding="cp850")
    assert (refusal.status_code, refusal.json()["columns"]) == (422, ["Kérés", "Cél"])
    report = ok(send(project, data, "a.csv", encoding="cp850", text_column=1, intent_column=2, header=True))
    assert (report["examples"], report["encoding"], report["encoding_sample"]) == (2, "cp850", "Kérés,Cél")


def test_a_word_list_is_read_from_a_file(project):
    read = ok(project.post("/lists/parse", content="city,synonym\nRome,roma\n", params={"filename": "a.csv"}))
    assert read["entries"] == [{"value": "Rome", "synonyms": ["roma"]}]


def test_rasas_regexes_outlive_a_merge_into_other_rules(project):
    ok(project.upload("[greet]\nhi\n"))
    ok(send(project, NLU + "- regex: code\n  examples: |\n    - x\\d+\n", "nlu.yml"))
    data = exported(project, "rasa")
    assert b"- regex: code\n  examples: |\n    - x\\d+\n" in data and b"[latte](drink)" in data
    assert not any(ok(send(project, data, "nlu.yml"))["added"].values())


def test_an_import_reports_what_it_took_and_is_live_at_once(project):
    report = ok(send(project, NLU, "nlu.yml"))
    assert (report["intents"], report["examples"], report["duplicates"], report["lists"]) == (2, 4, 1, 1)
    assert report["entities"] == {"annotated": 1, "found": 1}
    assert report["conflicts"] == [{"text": "yes", "intents": ["order", "affirm"]}]
    assert [item["place"] for item in report["skipped"]] == ["line 11"]
    assert [entity["value"] for entity in project.classify("a LATTE")["entities"]] == ["latte"]


def test_a_repeated_import_changes_nothing(project):
    ok(project.upload("# Mine\n[greet]\nhello\n"))
    first, before = ok(send(project, NLU, "nlu.yml")), exported(project)
    again = ok(send(project, NLU, "nlu.yml"))
    assert (again["revision"], exported(project)) == (first["revision"], before)
    assert not any(again["added"].values())
    assert "# Mine\n[greet]\nhello\n" in project.get("/rules").text


@pytest.mark.parametrize(("database", "prune"), [("sqlite", False), ("sqlite", True), ("postgresql", True)])
def test_an_import_that_cannot_compile_leaves_nothing(servers, database, prune):
    project = Project(servers(database).http)
    ok(send(project, own_zip("[a]\nold\n", ["old"], {"city": ["Oslo"]})))
    before = exported(project)
    broken = own_zip("[a]\n@missing\n", ["new"], {"town": ["Rome"]}, language="tr", threshold=0.9)
    assert send(project, broken, prune=prune).status_code == 422
    assert exported(project) == before


def test_only_prune_deletes_what_the_zip_lacks(project):
    ok(send(project, own_zip("[a]\nold\n@city\n", ["old"], {"city": ["Oslo"]})))
    smaller, lacking = own_zip("[a]\nnew\n", ["new"]), {"rules": 2, "lists": 1, "examples": 1}
    assert ok(send(project, smaller))["not_in_file"].items() >= lacking.items()
    assert project.classify("Oslo")["intent"] == "a"
    assert ok(send(project, smaller, prune=True))["removed"].items() >= lacking.items()
    assert [ok(project.get())[kind] for kind in lacking] == [1, 0, 1]


def test_a_zip_changes_a_working_projects_settings_and_model_only_to_replace_it(trained, project):
    ok(send(project, own_zip("[a]\nold\n", ["old"], threshold=0.9)))
    zipped = exported(trained)
    report = ok(send(project, zipped))
    assert {"name": "threshold", "project": 0.9, "file": 0.1, "applied": False} in report["settings"]
    assert report["only_in_project"] == {"rules": ["[a] old"], "examples": ["a: old"]}
    assert [ok(project.get())[name] for name in ("threshold", "model")] == [0.9, None]

    before = exported(project), ok(project.get())
    tried = ok(send(project, zipped, mode="replace", dry_run=True))
    assert (exported(project), ok(project.get())) == before
    done = ok(send(project, zipped, mode="replace"))
    assert tried | {"dry_run": False, "revision": done["revision"]} == done
    assert [ok(project.get())[name] for name in ("threshold", "model", "rules")] == [0.1, 1, 1]
    assert sorted(exported(project, "jsonl").splitlines()) == sorted(exported(trained, "jsonl").splitlines())


def test_replacing_resets_a_setting_that_the_zip_leaves_out(project):
    ok(project.put(json={"threshold": 0.9}))
    ok(send(project, own_zip("[a]\na\n"), mode="replace"))
    assert ok(project.get())["threshold"] == DEFAULT_THRESHOLD


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_dry_run_shows_rows_and_stores_nothing(servers, database):
    project = Project(servers(database).http)
    report = ok(send(project, NLU, "nlu.yml", dry_run=True))
    assert (report["samples"][0], report["added"]["examples"]) == (
        {"text": "one latte please", "intent": "order"},
        4,
    )
    assert [ok(project.get())[name] for name in ("revision", "examples", "lists")] == [0, 0, 0]
    assert ok(send(project, NLU, "nlu.yml"))["added"] == report["added"]


def test_the_zip_restores_the_project_on_another_server(trained, servers):
    copy = Project(servers("postgresql").http)
    assert ok(send(copy, exported(trained)))["added"]["models"] == 1
    for text in ("branch in cologne", "someone stole my card", "how much money is there"):
        assert copy.classify(text) == {**trained.classify(text), "revision": 1}
    ignored = dict.fromkeys(("name", "revision", "changed_since_training", "edited_at"))
    assert ok(copy.get()) | ignored == ok(trained.get()) | ignored
    assert exported(copy, "jsonl") == exported(trained, "jsonl")
    assert copy.get("/rules").text == trained.get("/rules").text
    assert ok(send(copy, exported(trained)))["added"]["models"] == 0


@pytest.mark.parametrize(("role", "tied"), [("author", False), ("admin", True)])
def test_only_the_servers_admin_may_import_a_model(trained, server, project, role, tied):
    key = ok(server.http.post("/keys", json={"role": role, "project": project.name if tied else None}))
    with closing(client(server.url, key["key"])) as http:
        report = ok(send(Project(http, project.name), exported(trained)))
    assert [item["place"] for item in report["skipped"]] == ["model"]
    assert (ok(project.get())["model"], report["added"]["examples"]) == (None, 12)


def test_a_damaged_model_refuses_the_whole_zip(trained, project):
    files = archive.unpack(exported(trained))
    damaged = {name: b"x" if name.startswith("models/") else data for name, data in files.items()}
    assert send(project, archive.pack(damaged)).status_code == 422
    assert ok(project.get())["examples"] == 0


@pytest.mark.parametrize(("format", "filename"), [("jsonl", "a.jsonl"), ("csv", "a.csv"), ("rasa", "a.yml")])
def test_each_export_gives_the_same_examples_back(trained, project, format, filename):
    ok(send(project, exported(trained, format), filename))
    copied, original = (sorted(exported(p, "jsonl").splitlines()) for p in (project, trained))
    assert copied == original


def test_another_tools_file_cannot_prune(project):
    assert send(project, NLU, "nlu.yml", prune=True).status_code == 422


def test_a_form_upload_is_told_how_to_send_the_file(project):
    assert "--data-binary" in project.post("/import", files={"file": NLU}).json()["detail"]


def test_an_import_based_on_an_old_revision_is_refused(project):
    ok(project.upload("[a]\na\n"))
    assert project.post("/import", content=NLU, headers={"If-Match": '"0"'}).status_code == 412


def test_errors_in_an_imported_rule_file_point_into_that_file(project):
    ok(project.upload("\n" * 20 + "[old]\nold\n"))
    reply = project.post("/import", params={"filename": "new.rules"}, content="[fly]\n  to @town\n")
    assert [(error["line"], error["column"]) for error in reply.json()["errors"]] == [(2, 6)]


@pytest.mark.parametrize(("chosen", "language"), [("en", "en-GB"), ("en-AU", "en-AU")])
def test_an_empty_project_takes_the_region_and_time_zone_that_it_has_not_chosen(server, chosen, language):
    project = Project(server.http)
    ok(project.put(json={"language": chosen}))
    files = {
        "agent.json": b'{"language": "en-gb", "defaultTimezone": "Europe/London"}',
        "intents/hi_usersays_en-gb.json": b'[{"data": [{"text": "hello"}]}]',
    }
    project.restore(archive.pack(files))
    settings = ok(project.get())
    assert (settings["language"], settings["timezone"]) == (language, "Europe/London")
