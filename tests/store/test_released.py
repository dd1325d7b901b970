"""What a release stored opens in every later one. Each new format adds a folder to `released/`.

A folder holds a SQLite database, the export of its project `bank`, and the answers that they gave.
"""

import gzip
import json
from pathlib import Path

import pytest
from sqlalchemy import text as sql

from rulefuse.data.example import Example, Mark
from rulefuse.server.jobs.queue import migrate
from rulefuse.server.store import examples, messages, projects
from rulefuse.server.store.database import Database
from rulefuse.server.store.examples import fingerprint
from rulefuse.server.store.tables import ExampleRow, PushRow
from tests.support.processes import client
from tests.support.project import Project, ok
from tests.support.schema import add_project, migrate_to

RELEASES = sorted(Path(__file__).with_name("released").iterdir())


def assert_answers(project, stored):
    for expected in stored["answers"]:
        answer = project.classify(expected["text"])
        assert (answer["intent"], answer["source"]) == (expected["intent"], expected["source"])
        for entity, released in zip(answer["entities"], expected["entities"], strict=True):
            assert {field: entity[field] for field in released} == released
    shape = ok(project.post("/sequences/shape/classify", json={"tokens": ["x", "y", "x"]}))
    assert shape["label"] == "ABA"
    assert ok(project.get())["threshold"] == 0.069  # Stored as 0.1.
    assert project.get("/rules").text == stored["rules"]
    assert project.get("/export").text == stored["examples"]


def assert_opens_whole(release, deployment):
    stored = json.loads((release / "expected.json").read_text())
    (deployment.folder / "data").mkdir()
    (deployment.folder / "data" / "rulefuse.db").write_bytes(
        gzip.decompress((release / "rulefuse.db.gz").read_bytes())
    )
    server = deployment.serve()

    bank = Project(client(server.url, stored["key"]), "bank")
    assert_answers(bank, stored)
    assert ok(bank.get("/messages"))["total"] == 1
    ok(bank.post("/revisions/1/restore"))
    assert bank.get("/rules").text == ""

    assert_answers(Project(server.http).restore((release / "bank.zip").read_bytes()), stored)


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_database_and_export_open_whole(release, deploy):
    assert_opens_whole(release, deploy())


def test_stored_texts_are_trimmed_and_the_last_push_is_remembered(database_url):
    city = json.dumps([{"name": "city", "start": 4, "end": 8}])
    database = Database(database_url)
    with database.write() as session:
        migrate_to(session, "0002")
        add_project(session, "bank", {})
        for text, test, entities in (
            (" to Oslo", False, city),
            ("to Oslo", True, None),
            (" to Rome\n", False, city),
        ):
            session.execute(
                sql(
                    "INSERT INTO examples (project_id, digest, text, intent, test, entities) "
                    "VALUES (1, :digest, :text, 'fly', :test, :entities)"
                ),
                {"digest": fingerprint(text, "fly"), "text": text, "test": test, "entities": entities},
            )
            session.execute(
                sql(
                    "INSERT INTO messages (project_id, digest, text, uploaded, times, seen_at) "
                    "VALUES (1, :digest, :text, true, 2, 0)"
                ),
                {"digest": fingerprint(text), "text": text},
            )
        session.execute(
            sql(
                "INSERT INTO revisions (project_id, number, summary, key, rules, created_at) "
                "VALUES (1, 1, 'Push', '', 0, 0), (1, 2, 'Add rule 1', '', 1, 0)"
            )
        )
    migrate(database)
    with database.read() as session:
        project, marks = projects.get(session, "bank"), (Mark("city", 3, 7),)
        assert examples.everything(session, project, ExampleRow.intent == "fly") == [
            Example("to Oslo", "fly", True, marks),
            Example("to Rome", "fly", False, marks),
        ]
        times = {row.text: row.times for row in messages.newest(session, project, 10)}
        assert (times["to Oslo"], times["to Rome"]) == (4, 2)
        assert session.get(PushRow, project.id).rules_revision == 1
    database.engine.dispose()
