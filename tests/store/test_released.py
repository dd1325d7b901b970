"""What a release stored opens in every later one. Each new format adds a folder to `released/`.

A folder holds a SQLite database, the export of its project `bank`, and the answers that they gave.
"""

import gzip
import json
from pathlib import Path

import pytest

from tests.support.processes import client
from tests.support.project import Project, ok

RELEASES = sorted(Path(__file__).with_name("released").iterdir())


def assert_answers(project, stored):
    for expected in stored["answers"]:
        answer = project.classify(expected["text"])
        assert (answer["intent"], answer["source"]) == (expected["intent"], expected["source"])
        for entity, released in zip(answer["entities"], expected["entities"], strict=True):
            assert {field: entity[field] for field in released} == released
        assert answer["confidence"] == pytest.approx(expected["confidence"], abs=0.02)
    shape = ok(project.post("/sequences/shape/classify", json={"tokens": ["x", "y", "x"]}))
    assert shape["label"] == "ABA"
    assert ok(project.get())["threshold"] == 0.069  # Stored as 0.1.
    assert project.get("/rules").text == stored["rules"]
    assert project.get("/export").text == stored["examples"]


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_database_and_export_open_whole(release, deploy):
    stored = json.loads((release / "expected.json").read_text())
    deployment = deploy()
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
