"""Which of the jobs and authors that race for a project has the last word."""

import asyncio

import pytest

from rulefuse.data.artifacts import INTENT_MODEL
from rulefuse.data.example import Example
from rulefuse.formats.contents import Contents, StoredModel
from rulefuse.inference.model import lessons
from rulefuse.inference.runtime.onnx import Runtime
from rulefuse.patterns import Source, compile_rules
from rulefuse.server.jobs.compiler import Compiler
from rulefuse.server.jobs.demo import NAME, load_demo
from rulefuse.server.jobs.queue import JobQueue, migrate
from rulefuse.server.services.edits import Edit
from rulefuse.server.services.imports import plan_import
from rulefuse.server.services.replica import LazyReplica
from rulefuse.server.services.snapshot import load_snapshot
from rulefuse.server.services.summaries import unlearnt
from rulefuse.server.services.training import delete_sequence_model, publish
from rulefuse.server.store import examples, files, jobs, models, projects, revisions
from rulefuse.server.store.database import Database
from tests.support.intent_model import EXAMPLES, bank


@pytest.fixture
def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path / 'test.db'}")
    migrate(database)
    yield database
    database.engine.dispose()


def test_a_rollback_outlasts_the_trainings_before_it_but_not_those_after(database):
    with database.write() as session:
        project = projects.lock(session, "default")

        def ask():
            return jobs.create(session, project, "train", "admin", {})

        def goes_live(job):
            trained = StoredModel(INTENT_MODEL, {}, {"weights": job.id.encode()})
            return publish(session, job, project, trained, basis=project, held_back=None, keep=9)["activated"]

        first, second, running = ask(), ask(), ask()
        assert [goes_live(first), goes_live(second)] == [True, True]
        models.choose(session, project, models.get(session, project, INTENT_MODEL, 1))
        assert [goes_live(running), goes_live(ask())] == [False, True]


def test_deleting_a_sequence_model_cancels_its_trainings_only(database):
    with database.write() as session:
        project = projects.lock(session, "default")
        queued = [
            jobs.create(session, project, "sequence", "admin", {jobs.REQUEST: b'{"name": "%s"}' % name})
            for name in (b"doomed", b"other")
        ]
        delete_sequence_model(session, project, "doomed")
        assert [job.status for job in queued] == ["cancelled", "queued"]


@pytest.mark.parametrize(
    "brought", [[], [StoredModel(INTENT_MODEL, {}, {"manifest.json": b'{"labels": []}'})]]
)
def test_imported_messages_start_automatic_training_unless_their_model_comes_too(database, brought):
    action, attached = plan_import(Contents(messages=["hello"], models=brought), "replace")
    with database.write() as session:
        project = projects.lock(session, "default")
        job = JobQueue(database).submit(session, project, "compile", Edit(action=action), "admin", attached)
    Compiler(database).run(job.id)
    with database.read() as session:
        project = projects.get(session, "default")
        assert (project.revision, project.edited_at > project.train_asked_at) == (0, not brought)
        assert project.edited_at > 0


def test_the_demo_leaves_a_users_project_of_its_name_alone(database):
    with database.write() as session:
        projects.create(session, NAME, {})
    assert not load_demo(database)
    with database.write() as session:
        project = projects.lock(session, NAME)
        assert (project.revision, jobs.unfinished(session)) == (0, [])
        session.delete(project)
    assert [load_demo(database), load_demo(database)] == [True, True]
    with database.read() as session:
        assert projects.get(session, NAME).revision == 1


def test_a_model_that_cannot_be_refitted_serves_on_and_is_tried_again(database, encoder_folder, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    with database.write() as session:
        project = projects.lock(session, "default")
        job = jobs.create(session, project, "train", "admin", {})
        trained = StoredModel(INTENT_MODEL, {}, bank(encoder_folder, "fast").files)
        publish(session, job, project, trained, basis=project, held_back=None, keep=9)
        examples.add(session, project, [*EXAMPLES, Example("opening hours", "hours")])
        with monkeypatch.context() as patched:
            patched.setattr(lessons, "fit_correction", exhausted)
            failed = load_snapshot(session, project, None, Runtime(), {})
        assert failed.classifier.classify(["i lost my card"])[0].intent == "lost_card"
        assert (list(failed.faults), unlearnt(session, project, failed)) == ([INTENT_MODEL], 1)
        later = load_snapshot(session, project, failed, Runtime(), {})
        assert (later.faults, later.classifier.classify(["opening hours"])[0].intent) == ({}, "hours")


def test_a_helper_reads_the_current_rules_without_loading_the_project(database):
    async def read():
        replica = LazyReplica(database, Runtime(), 0)
        before = await replica.compiled("default")
        with database.write() as session:
            project, source = projects.lock(session, "default"), Source().replace("[greet]\nhello\n")
            new, _ = revisions.pack(source, compile_rules(source, {}, "en"), before)
            revisions.publish(session, project, files.put(session, new), "", "admin", 1)
        after, again = [await replica.compiled("default") for _ in range(2)]
        assert (before.rules.intents, after.rules.intents) == (set(), {"greet"})
        assert (again.rules is after.rules, replica.peek("default")) == (True, None)

    asyncio.run(read())
