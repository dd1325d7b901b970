from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.project import ok

RULES = """\
# Travel
@ask = what is | show | list
entity: (?<city> @city)

[airfare]
^ @ask .{0,5} (airfare | /fares?/)
veto: ground transportation

[book_flight]
from (?<origin> @city) to (?<destination> @city)
"""
CITIES = {"entries": ["Denver", "boston", {"value": "New York", "synonyms": ["nyc"]}]}


@pytest.fixture
def travel(project):
    ok(project.put("/lists/city", json=CITIES))
    assert ok(project.upload(RULES)) == {"revision": 2}
    return project


def rules_of(project):
    return ok(project.get("/rules", headers={"Accept": "application/json"}))["rules"]


def test_an_uploaded_rule_answers_as_soon_as_the_write_returns(travel):
    assert travel.classify("show fares to Denver") == {
        "text": "show fares to Denver",
        "intent": "airfare",
        "confidence": 1.0,
        "source": "rule",
        "reason": None,
        "ranking": [{"intent": "airfare", "confidence": 1.0}],
        "matches": [{"rule": 2, "intent": "airfare", "mode": "decide", "start": 0, "end": 10}],
        "entities": [
            {"name": "city", "value": "Denver", "start": 14, "end": 20, "source": "rule", "confidence": 1.0}
        ],
        "revision": 2,
        "model": None,
    }


def test_the_file_comes_back_as_it_was_written(travel):
    response = travel.get("/rules")
    assert (response.text, response.headers["etag"]) == (RULES, '"2"')


def test_unchanged_rules_keep_their_ids(travel):
    before = {rule["pattern"]: rule["id"] for rule in rules_of(travel)}
    ok(travel.upload("[greet]\nhello\n" + RULES))
    after = {rule["pattern"]: rule["id"] for rule in rules_of(travel)}
    assert after == {**before, "hello": 5}


def test_a_file_that_does_not_compile_reports_every_error_and_changes_nothing(travel):
    response = travel.upload("[a]\nflights?\nfly to @nowhere\n")
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert [error["line"] for error in response.json()["errors"]] == [2, 3]
    assert travel.get("/rules").text == RULES
    assert ok(travel.post("/rules", json={"intent": "greet", "pattern": "hello"}))["revision"] == 3


@pytest.mark.parametrize("rules", ["[a]\na .{40} b\n", "@a = x @a\n[a]\n@a\n", "[a]\n" + "(" * 10_000 + "\n"])
def test_rules_past_a_limit_are_refused(project, rules):
    response = project.upload(rules)
    assert response.status_code == 422
    assert response.json()["errors"][0]["message"]


def test_single_rules_are_added_changed_and_deleted(travel):
    rule = ok(travel.post("/rules", json={"intent": "greet", "pattern": "hello"}))["id"]
    assert travel.classify("hello")["intent"] == "greet"
    ok(travel.put(f"/rules/{rule}", json={"intent": "greet", "pattern": "howdy"}))
    assert [travel.classify(text)["intent"] for text in ("hello", "howdy")] == [None, "greet"]
    ok(travel.delete(f"/rules/{rule}"))
    assert travel.classify("howdy")["intent"] is None
    assert travel.delete(f"/rules/{rule}").status_code == 404
    assert "# Travel" in travel.get("/rules").text


def test_a_pattern_cannot_smuggle_in_more_lines(project):
    assert project.post("/rules", json={"intent": "a", "pattern": "x\n[b]\ny"}).status_code == 422


def test_if_match_guards_against_lost_updates(travel):
    tag = travel.get("/rules").headers["etag"]
    ok(travel.upload("[a]\nfirst\n", **{"If-Match": tag}))
    assert travel.upload("[a]\nsecond\n", **{"If-Match": tag}).status_code == 412
    assert travel.get("/rules").text == "[a]\nfirst\n"


def test_of_concurrent_writes_on_one_revision_exactly_one_wins(project):
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda n: project.upload(f"[a]\nword{n}\n", **{"If-Match": '"0"'}), range(8))
    assert sorted(reply.status_code for reply in replies) == [200] + [412] * 7


def test_twenty_concurrent_editors_lose_nothing_and_bad_edits_spoil_no_good_one(project):
    def edit(n):
        return project.post("/rules", json={"intent": f"i{n}", "pattern": f"word{n}" if n % 5 else "bad?"})

    with ThreadPoolExecutor(25) as pool:
        replies = list(pool.map(edit, range(25)))
    assert [reply.status_code for reply in replies] == [201 if n % 5 else 422 for n in range(25)]
    assert sorted(reply.json()["revision"] for reply in replies if reply.is_success) == list(range(1, 21))
    assert {rule["intent"] for rule in rules_of(project)} == {f"i{n}" for n in range(25) if n % 5}


def test_a_list_edit_is_live_at_once_and_a_list_in_use_cannot_be_deleted(travel):
    ok(travel.put("/lists/city", json={"entries": ["Oslo", {"value": "New York", "synonyms": ["nyc"]}]}))
    entities = travel.classify("from oslo to NYC")["entities"]
    assert {(e["name"], e["value"]) for e in entities} >= {("origin", "Oslo"), ("destination", "New York")}
    assert ok(travel.get("/lists"))["lists"] == [{"name": "city", "entries": 2}]
    assert ok(travel.get("/lists/city"))["entries"][1] == {"value": "New York", "synonyms": ["nyc"]}
    assert travel.delete("/lists/city").status_code == 422


def test_restoring_makes_a_new_revision_with_the_old_rules_and_lists(travel):
    ok(travel.upload("[greet]\nhello\n"))
    ok(travel.delete("/lists/city"))
    assert "+hello" in ok(travel.get("/revisions/3"))["diff"]
    assert ok(travel.post("/revisions/2/restore")) == {"revision": 5}
    assert travel.classify("from boston to nyc")["intent"] == "book_flight"
    assert ok(travel.post("/rules", json={"intent": "bye", "pattern": "bye"}))["id"] == 6
    assert [r["revision"] for r in ok(travel.get("/revisions"))["revisions"]] == [6, 5, 4, 3, 2, 1]
    assert travel.post("/revisions/99/restore").status_code == 404


def test_a_change_of_language_recompiles_rules_and_lists(project):
    ok(project.put("/lists/name", json={"entries": ["Işık"]}))
    ok(project.upload("[where]\nIrmak\n@name\n"))
    assert project.classify("ırmak nerede")["intent"] is None
    ok(project.put(json={"language": "tr"}))
    assert [project.classify(text)["intent"] for text in ("ırmak nerede", "ışık")] == ["where", "where"]


def test_a_rule_file_is_read_as_windows_saves_it(project):
    ok(project.upload("[drink]\r\ncafé au lait\r\n".encode("utf-16")))
    assert project.classify("un café au lait")["intent"] == "drink"


def test_a_file_that_curl_stripped_of_its_line_ends_does_not_empty_the_project(travel):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = travel.upload(RULES.replace("\n", ""), **form)
    assert (response.status_code, travel.get("/rules").text) == (422, RULES)
    assert "--data-binary" in response.json()["detail"]
    ok(travel.upload(RULES + "[greet]\nhello\n", **form))
