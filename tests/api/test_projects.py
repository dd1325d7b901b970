from tests.support.project import BANK, ok


def test_settings_left_out_keep_their_values(project):
    ok(project.put(json={"language": "de", "threshold": 0.7}))
    settings = ok(project.put(json={"auto_train_delay": 5}))
    assert (settings["language"], settings["threshold"], settings["auto_train_delay"]) == ("de", 0.7, 5)


def test_a_misspelt_setting_is_named(project):
    response = project.put(json={"langauge": "de"})
    assert response.status_code == 422
    assert "langauge" in response.json()["detail"]


def test_deleting_data_needs_the_name_and_leaves_nothing_to_a_namesake(project):
    ok(project.upload("[greet]\nhello\n"))
    project.teach(BANK)
    assert project.delete().status_code == 409
    assert project.delete(params={"confirm": project.name}).status_code == 204
    assert project.http.post("/classify", json={"text": "hello", "project": project.name}).status_code == 404
    assert ok(project.put())["examples"] == 0
    assert project.classify("hello")["intent"] is None


def test_the_default_project_always_exists(server):
    ok(server.http.delete("/projects/default", params={"confirm": "default"}))
    assert ok(server.http.post("/classify", json={"text": "hello"}))["reason"] == "no_model"


def test_examples_are_added_once_listed_edited_and_deleted(project):
    assert project.teach(BANK) == {"added": 10, "duplicates": 0}
    assert project.teach(BANK) == {"added": 0, "duplicates": 10}
    listed = ok(project.get("/examples"))["examples"]
    assert ok(project.get("/examples", params={"limit": 2, "offset": 3}))["examples"] == listed[3:5]
    found = ok(project.get("/examples", params={"intent": "lost_card", "search": "STOLEN"}))
    assert found["total"] == 1
    path = f"/examples/{found['examples'][0]['id']}"
    assert ok(project.patch(path, json={"intent": None}))["text"] == "my card was stolen"
    assert ok(project.get("/examples", params={"out_of_scope": True}))["total"] == 1
    assert project.patch(path, json={"text": "i lost my card", "intent": "lost_card"}).status_code == 409
    ok(project.delete(path))
    assert ok(project.delete("/examples", params={"intent": "balance"})) == {"deleted": 5}
    assert ok(project.get("/intents"))["intents"] == [{"name": "lost_card", "examples": 4, "rules": 0}]


def test_one_bad_example_is_named_and_none_is_stored(project):
    examples = [{"text": "fine", "intent": "a"}, {"text": "nul\0", "intent": "a"}]
    response = project.post("/examples", json={"examples": examples})
    assert response.json()["errors"][0]["field"] == "examples.1.text"
    assert ok(project.get())["examples"] == 0


def test_a_search_is_text_not_a_pattern(project):
    project.teach({"offer": ["50% off", "500 off"]})
    assert ok(project.get("/examples", params={"search": "50%"}))["total"] == 1
    project.teach({"about": ["Über uns"]})
    assert ok(project.get("/examples", params={"search": "über"}))["total"] == 1
