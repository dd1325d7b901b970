"""A change to the examples counts without a training: on every replica, after a restart and in an export."""

import pytest

from tests.support.processes import wait_until
from tests.support.project import Project, ok

HOURS = {"hours": ["when do you open", "opening hours", "when do you close"]}
PARAPHRASE = "when do you open today"


def answer(project, text=PARAPHRASE):
    found = project.classify(text, threshold=0.4)
    return found["intent"], pytest.approx(found["ranking"][0]["confidence"], abs=0.02)


def state(project):
    found = ok(project.get())
    return found["model"], found["unlearnt"], found["untrained_intents"]


def test_a_new_intent_answers_at_once_and_deleting_it_undoes_that(bank):
    before = answer(bank)
    bank.teach(HOURS)
    assert (answer(bank)[0], state(bank)) == ("hours", (1, 0, []))
    for example in ok(bank.get("/examples", params={"intent": "hours"}))["examples"]:
        ok(bank.delete(f"/examples/{example['id']}"))
    assert answer(bank) == before


def test_what_was_learnt_survives_a_rename_and_an_export(bank):
    bank.teach(HOURS)
    ok(bank.post("/intents/rename", json={"from": "hours", "to": "opening"}))
    copy = Project(bank.http).restore(bank.get("/export", params={"format": "zip"}).content)
    assert answer(copy) == answer(bank)
    assert answer(bank)[0] == "opening"


def test_tests_teach_nothing(bank):
    before = answer(bank)
    bank.teach(HOURS, test=True)
    assert (answer(bank), state(bank)) == (before, (1, 0, []))


def test_with_the_setting_off_only_a_training_changes_the_model(bank):
    before = answer(bank)
    ok(bank.put(json={"instant_learning": False}))
    bank.teach(HOURS)
    assert (answer(bank), state(bank)) == (before, (1, 3, ["hours"]))
    bank.train()
    assert (answer(bank)[0], state(bank)) == ("hours", (2, 0, []))


def test_another_replica_and_a_restarted_one_learn_the_same(deploy, bank_archive):
    deployment = deploy()
    first, second = deployment.serve(), deployment.serve()
    writing = Project(first.http, "bank").restore(bank_archive)
    reading = Project(second.http, "bank")
    assert answer(reading)[0] != "hours"
    writing.teach(HOURS)
    wait_until(lambda: answer(reading)[0] == "hours")
    first.stop()
    assert answer(Project(deployment.serve().http, "bank")) == answer(reading)


def test_a_project_with_the_setting_off_is_promoted_to_what_its_source_has_learnt(bank):
    bank.teach(HOURS)
    release, live = (
        bank.get("/export", params={"format": "zip"}).content,
        Project(bank.http, instant_learning=False),
    )
    for _ in range(2):
        ok(live.post("/import", params={"mode": "replace", "filename": "bank.zip"}, content=release))
        assert (answer(live), state(live)) == (answer(bank), (1, 0, []))
