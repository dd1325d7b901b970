from tests.support.processes import wait_until
from tests.support.project import BANK, ok


def check(project, rules):
    return ok(project.post("/rules/check", content=rules))


def stored_texts(project):
    return {message["text"]: message["times"] for message in ok(project.get("/messages"))["messages"]}


def test_check_finds_a_hidden_overlap_and_saves_nothing(project):
    rules = "[on]\nswitch pump (on)?\n[off]\nswitch pump (off)?\n"
    [overlap] = check(project, rules)["overlaps"]
    assert (overlap["rules"], overlap["lines"], overlap["example"]) == ([1, 2], [2, 4], "switch pump")
    assert ok(project.get())["revision"] == 0
    assert [error["line"] for error in check(project, "[a]\nflights?\n")["errors"]] == [2]


def test_check_says_which_examples_would_change_their_answer(project):
    project.teach(BANK)
    ok(project.upload("[balance]\nbalance\n[lost_card]\nstolen\n"))
    effect = check(project, "[balance]\nbalance\nmoney\n[lost_card]\nmissing\n")["effect"]
    assert (effect["checked"], effect["fixed"], effect["broken"]) == (10, 1, 1)
    assert [change["text"] for change in effect["changes"]] == [
        "my card was stolen",
        "how much money do i have",
    ]


def test_inspect_gives_samples_and_the_path_of_a_message(project):
    body = {"rules": "[greet]\n^ (hello | hi) there\n", "line": 2, "message": "Hi there"}
    found = ok(project.post("/rules/inspect", json=body))
    accepting = {state["id"] for state in found["automaton"]["states"] if state["accepting"]}
    assert set(found["samples"]) == {"hello there", "hi there"}
    assert [state in accepting for state in found["automaton"]["path"]] == [False, False, True]


def test_traffic_is_kept_only_when_asked_for_and_until_it_expires(project):
    project.classify("not kept")
    ok(project.put(json={"keep_messages": True}))
    for _ in range(2):
        project.classify("kept")
    ok(project.post("/messages", json={"texts": ["uploaded"]}))
    wait_until(lambda: stored_texts(project) == {"kept": 2, "uploaded": 1})
    ok(project.put(json={"retention_days": 1e-9}))
    assert stored_texts(project) == {"uploaded": 1}
    ok(project.delete("/messages"))
    assert stored_texts(project) == {}


def test_the_inbox_puts_doubt_first_groups_near_duplicates_and_labels_become_examples(bank):
    ok(bank.upload("[balance]\nstolen\nbalance\n"))
    texts = [
        "what is my balance now",
        "my card was stolen today!",  # Neither of these two is a random sample, which would stand alone.
        "My card was stolen today!!",
        "i lost my card",
    ]
    ok(bank.post("/messages", json={"texts": texts}))
    first, last = ok(bank.get("/inbox"))["groups"]
    assert (first["doubt"], [m["text"] for m in first["messages"]]) == ("disagreement", texts[1:3])
    assert last["doubt"] == "none"
    ok(
        bank.post(
            "/messages/label", json={"ids": [m["id"] for m in first["messages"]], "intent": "lost_card"}
        )
    )
    assert ok(bank.get("/examples", params={"search": "today", "intent": "lost_card"}))["total"] == 2
    ok(bank.post("/messages/dismiss", json={"ids": [last["messages"][0]["id"]]}))
    assert ok(bank.get("/inbox"))["groups"] == []


def test_a_label_takes_marks_and_is_undone_and_the_count_leaves_out_examples(project):
    project.teach({"greet": ["hi"]})
    ok(project.post("/messages", json={"texts": ["hi", "fly to Rome"]}))
    assert ok(project.get())["inbox"] == 1
    [[message]] = [group["messages"] for group in ok(project.get("/inbox"))["groups"]]
    mark = {"name": "city", "start": 7, "end": 11}
    body = {"ids": [message["id"]], "intent": "fly", "entities": {message["id"]: [mark | {"end": 99}]}}
    assert project.post("/messages/label", json=body).status_code == 422
    ok(project.post("/messages/label", json=body | {"entities": {message["id"]: [mark]}}))
    assert ok(project.get("/examples?intent=fly"))["examples"][0]["entities"] == [mark]
    back = {"messages": [{"text": "fly to Rome", "times": 3}], "intent": "fly"}
    assert ok(project.post("/messages/restore", json=back)) == ok(
        project.post("/messages/restore", json=back)
    )
    assert (ok(project.get())["examples"], stored_texts(project)) == (1, {"hi": 1, "fly to Rome": 3})


def test_a_suggested_rule_can_be_added_as_it_is(project):
    project.teach(BANK)
    best = ok(project.get("/rules/suggestions"))["suggestions"][0]
    ok(project.post("/rules", json={name: best[name] for name in ("intent", "pattern", "mode")}))
    assert project.classify(best["samples"][0])["intent"] == best["intent"]
    assert best not in ok(project.get("/rules/suggestions"))["suggestions"]


def test_a_check_uses_the_language_that_an_empty_project_was_just_given(project):
    project.classify("loads the project")
    ok(project.put(json={"language": "tr"}))
    assert len(check(project, "[a]\nIrmak\n[b]\nırmak\n")["overlaps"]) == 1


def test_answers_are_counted_by_source_but_not_those_that_are_explained_or_guessed(project):
    ok(project.upload("[greet]\nhello (?<name> .)\n"))
    for text in ("hello you", "hello Ann", "what", ""):
        project.classify(text)
    project.classify("hello you", explain=True)
    [[guess]] = ok(project.post("/entities/guess", json={"examples": [{"text": "hello Bo"}]}))["entities"]
    assert (guess["name"], guess["value"]) == ("name", "Bo")
    hours = ok(project.get("/activity"))["hours"]
    assert [sum(hour[source] for hour in hours) for source in ("rule", "model", "fallback")] == [2, 0, 2]
    assert {reason for hour in hours for reason in hour["reasons"]} == {"no_model", "empty"}
