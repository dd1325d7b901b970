"""Thresholds that were stored before they were compared with the confidence."""

import json

import pytest
from sqlalchemy import JSON, bindparam, select, text

from rulefuse import Bot
from rulefuse.data.settings import threshold_from_format_2
from rulefuse.errors import InvalidInput
from rulefuse.server.jobs.queue import migrate
from rulefuse.server.store.database import Database
from rulefuse.server.store.tables import JobRow, ProjectRow
from tests.support.schema import add_project, migrate_to


def test_the_conversion_keeps_the_ends_and_the_order():
    converted = [threshold_from_format_2(step / 100) for step in range(101)]
    assert (converted[0], converted[50], converted[100]) == (0, 0.4, 1)
    assert converted == sorted(set(converted))


def test_a_databases_settings_and_reports_are_converted_once(database_url):
    def report(threshold):
        return {"accuracy": 0.5, "threshold": threshold, "thresholds": [{"threshold": threshold}]}

    def results(threshold):
        compared = {"a": report(threshold), "b": None}
        return [("evaluate", report(threshold)), ("compare", compared), ("evaluate", None)]

    document = bindparam("document", type_=JSON(none_as_null=True))
    add_job = text(
        "INSERT INTO jobs (id, project_id, kind, key, status, progress, created_at, result) "
        "VALUES (:id, 1, :kind, '', 'succeeded', 1, 0, :document)"
    ).bindparams(document)
    database = Database(database_url)
    with database.write() as session:
        migrate_to(session, "0002")
        for name, stored in {"default": {}, "strict": {"threshold": 0.7, "language": "de"}}.items():
            add_project(session, name, stored)
        for number, (kind, result) in enumerate(results(0.7)):
            session.execute(add_job, {"id": str(number), "kind": kind, "document": result})
    for _ in range(2):
        migrate(database)
        with database.read() as session:
            assert session.scalars(select(ProjectRow.settings).order_by(ProjectRow.id)).all() == [
                {"threshold": 0.4},
                {"threshold": 0.609, "language": "de"},
            ]
            assert session.execute(select(JobRow.kind, JobRow.result).order_by(JobRow.id)).all() == results(
                0.609
            )
    database.engine.dispose()


def load(folder, version, threshold):
    manifest = {"format": "rulefuse", "version": version, "settings": {"threshold": threshold}}
    (folder / "rulefuse.json").write_text(json.dumps(manifest))
    (folder / "bot.rules").write_text("[greet]\nhello\n")
    return Bot.load(folder)


@pytest.mark.parametrize(
    ("version", "stated", "read"), [(1, 0.7, 0.609), (2, "0.7", 0.609), (2, 1, 1), (3, 0.7, 0.7)]
)
def test_a_folders_threshold_is_converted_once(tmp_path, version, stated, read):
    load(tmp_path, version, stated).save(tmp_path / "bot.zip")
    assert Bot.load(tmp_path / "bot.zip").settings.threshold == read


@pytest.mark.parametrize("stated", [3, -1, "high", None, [0.5]])
def test_an_older_folders_wrong_threshold_is_named(tmp_path, stated):
    with pytest.raises(InvalidInput, match="threshold"):
        load(tmp_path, 2, stated)
