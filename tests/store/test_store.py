import random
import time

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text, update

from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.data.example import Example
from rulefuse.data.traffic import Served
from rulefuse.errors import BadBundle, Conflict
from rulefuse.server.jobs.chores import Measurer
from rulefuse.server.jobs.compiler import Compiler
from rulefuse.server.jobs.queue import JobQueue, migrate
from rulefuse.server.services.edits import Edit, ReplaceRules
from rulefuse.server.store import (
    erasure,
    examples,
    files,
    jobs,
    messages,
    models,
    projects,
    quality,
    revisions,
    schema,
    turns,
)
from rulefuse.server.store.database import Database
from rulefuse.server.store.tables import Base, BlobPartRow, BlobRow, JobRow, MessageRow, TurnRow


@pytest.fixture
def database(database_url):
    database = Database(database_url)
    migrate(database)
    yield database
    database.engine.dispose()


@pytest.fixture
def session(database):
    with database.write() as session:
        yield session


def add_model(session, bundle):
    project = projects.lock(session, "default")
    columns = {"job_order": 0, "revision": 0, "data_version": 0, "size": 0, "info": {}}
    return models.add(session, project, INTENT_MODEL, files.put(session, bundle), **columns)


def rows(session, table):
    return session.scalar(select(func.count()).select_from(table))


def test_the_migrations_build_the_schema_that_the_code_expects(session):
    ours = {"include_name": lambda name, kind, _: kind != "table" or name in Base.metadata.tables}
    context = MigrationContext.configure(session.connection(), opts=ours)
    assert compare_metadata(context, Base.metadata) == []
    assert context.get_current_revision() == schema.HEAD


def test_a_database_from_a_later_release_is_left_alone(database):
    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="later Rulefuse"):
        migrate(database)


def test_files_of_any_size_come_back_whole(session):
    sizes = (0, 1, files.PART_BYTES - 1, files.PART_BYTES, files.PART_BYTES + 1, 2 * files.PART_BYTES)
    bundle = {str(size): random.Random(size).randbytes(size) for size in sizes}
    assert files.read_all(session, add_model(session, bundle)) == bundle


def test_storing_a_file_again_repairs_it(session):
    first = add_model(session, {"frozen": b"weights"})
    session.execute(update(BlobPartRow).values(data=b"rot"))
    with pytest.raises(BadBundle):
        files.read_all(session, first)
    add_model(session, {"frozen": b"weights"})
    assert files.read_all(session, first) == {"frozen": b"weights"}


def test_pruning_spares_the_live_model_and_the_one_before_and_shared_weights_are_stored_once(session):
    project = projects.lock(session, "default")
    versions = [add_model(session, {"frozen": b"weights", "head": bytes([n])}) for n in range(8)]
    assert rows(session, BlobRow) == 9
    for number in (1, 4):
        models.activate(session, project, versions[number - 1])
    models.prune(session, project, INTENT_MODEL, keep=2)
    assert [model.number for model in models.versions(session, project, INTENT_MODEL)] == [8, 7, 4, 3, 1]
    files.sweep(session)
    assert rows(session, BlobRow) == 6
    assert files.read_all(session, versions[0])["frozen"] == b"weights"


def test_job_history_is_pruned_but_open_jobs_and_the_totals_stay(session):
    project = projects.lock(session, "default")
    waiting = jobs.create(session, project, "train", "admin", {})
    for _ in range(5):
        jobs.succeed(session, jobs.create(session, project, "train", "admin", {}), {})
    session.execute(update(JobRow).where(JobRow.id != waiting.id).values(finished_at=time.time() - 3600))
    jobs.prune(session, keep=2)
    assert [job.status for job in jobs.recent(session, project, None, 9, 0)] == ["succeeded"] * 2 + ["queued"]
    assert [row.total for row in jobs.totals(session)] == [5]


def test_expired_traffic_is_deleted_and_uploads_are_not(session):
    project = projects.lock(session, "default")
    messages.upload(session, project, ["uploaded"])
    messages.record(session, project, [Served("old")])
    session.execute(update(MessageRow).values(seen_at=time.time() - 31 * 86_400))
    messages.record(session, project, [Served("new")])
    erasure.expire(session, project)
    assert set(session.scalars(select(MessageRow.text))) == {"uploaded", "new"}


def test_a_job_that_runs_twice_publishes_once_and_unreadable_automata_are_rebuilt(database):
    with database.write() as session:
        edit = Edit(action=ReplaceRules(text="[greet]\nhello\n"))
        job = JobQueue(database).submit(session, projects.lock(session, "default"), "compile", edit, "admin")
    for _ in range(2):
        Compiler(database).run(job.id)
    with database.write() as session:
        project = projects.lock(session, "default")
        assert project.revision == 1
        automata = revisions.load(session, project).digests["compiled/rules"]
        session.execute(update(BlobPartRow).filter_by(digest=automata).values(data=b"rot"))
        assert revisions.load(session, project).rules.intents == {"greet"}


def test_a_conversation_has_its_turns_in_order_with_labels_where_there_are_any(session):
    project = projects.lock(session, "default")
    said = [("hi", "greet"), ("call 020 7946 0958", None), ("parking?", "price"), ("how much", "price")]
    messages.record(
        session, project, [Served(text, intent, 0.5, "model", None, "c") for text, intent in said]
    )
    messages.record(session, project, [Served("how much", user="ann")])
    rows = {row.text: row for row in messages.newest(session, project, 9)}
    assert (rows["how much"].intent, rows["how much"].times) == ("price", 2)
    messages.take(session, project, [rows["hi"].id, rows["parking?"].id])
    examples.add(session, project, [Example("parking?", "parking", origin="traffic")])
    [held] = turns.conversations(session, project).values()
    assert [(turn.text, turn.intent, turn.labelled) for turn in held] == [
        (None, "greet", False),
        (messages.as_kept(project, said[1][0]), None, False),
        ("parking?", "parking", True),
        ("how much", "price", False),
    ]
    assert turns.earlier(session, project, [rows["how much"].id], 2) == {rows["how much"].id: held[1:3]}


def test_an_example_is_erased_with_its_user_after_the_message_has_expired(session):
    project = projects.lock(session, "default")
    old = time.time() - 31 * 86_400
    traffic = [
        Served(text, user="ann", conversation="c", seen_at=old) for text in ("i am ann", "i am ann", "ok")
    ]
    messages.record(session, project, traffic + [Served("hi", user=f"u{n}", seen_at=old) for n in range(30)])
    examples.add(session, project, [Example(text, "greet", origin="traffic") for text in ("i am ann", "hi")])
    erasure.expire(session, project)
    assert (rows(session, TurnRow), turns.conversations(session, project)) == (11, {})
    assert [erasure.erase_user(session, project, user)[0].examples for user in ("ann", "u0")] == [1, 0]


def test_what_another_replica_had_buffered_before_an_erasure_is_not_stored(session):
    project = projects.lock(session, "default")
    buffered = [Served("mine", user="ann"), Served("other", user="bob"), Served("anyone's")]
    erasure.erase_user(session, project, "ann")
    later = Served("again", user="ann", seen_at=time.time() + 60)
    assert erasure.not_erased(session, project, [*buffered, later]) == [*buffered[1:], later]
    erasure.clear(session, project)
    assert erasure.not_erased(session, project, [*buffered, later]) == [later]


def test_a_comparison_loses_the_messages_that_are_dismissed_expire_or_are_cleared(session):
    project = projects.lock(session, "default")
    messages.record(session, project, [Served("expired", seen_at=1), Served("dismissed"), Served("cleared")])
    job = jobs.create(session, project, "compare", "admin", {})
    jobs.succeed(session, job, {"messages": [{"text": t} for t in ("expired", "dismissed", "cleared")]})

    def quoted():
        return [row["text"] for row in session.scalar(select(JobRow.result))["messages"]]

    erasure.expire(session, project)
    assert quoted() == ["dismissed", "cleared"]
    messages.dismiss(session, project, [session.scalar(select(MessageRow.id).filter_by(text="dismissed"))])
    assert quoted() == ["cleared"]
    erasure.clear(session, project)
    assert quoted() == []


def test_a_burst_of_points_does_not_push_out_the_older_history(database, monkeypatch):
    monkeypatch.setattr(quality, "POINTS", 10)
    with database.write() as session:
        projects.create(session, "shop", {})
        project = projects.lock(session, "shop")
        for number in range(30):
            quality.add(session, project, 1, {"labelled": number})
            if number < 5:
                quality.history(session, project)[-1].measured_at = number * 86_400.0
        kept = [point.figures["labelled"] for point in quality.history(session, project)]
    assert (len(kept), kept[:5], kept[-1]) == (10, [0, 1, 2, 3, 4], 29)


def test_a_worker_measures_a_project_that_nobody_asks_about(database, database_url, monkeypatch, tmp_path):
    monkeypatch.setenv("RULEFUSE_DATABASE_URL", database_url)
    monkeypatch.setenv("RULEFUSE_DATA_DIR", str(tmp_path))
    samples = [Example(f"message {n}", "greet" if n % 4 else None, origin="sample") for n in range(20)]
    with database.write() as session:
        projects.create(session, "shop", {})
        examples.add(session, projects.lock(session, "shop"), samples)
    Measurer(database).measure_changed()
    with database.read() as session:
        assert quality.current(session)["shop"]["out_of_scope"]["value"] == 0.25
        assert "shop" not in [project.name for project in quality.unmeasured(session)]
