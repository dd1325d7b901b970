import pytest
from sqlalchemy import select

from rulefuse.formats import archive
from rulefuse.server.store import projects
from rulefuse.server.store.database import Database
from rulefuse.server.store.tables import JobRow
from tests.support.project import ok


@pytest.fixture
def keeping(project):
    ok(project.put(json={"keep_messages": True}))
    return project


def kept(project, **params):
    listed = ok(project.get("/messages", params=params))
    assert listed["total"] == len(listed["messages"])
    return {message["text"]: message for message in listed["messages"]}


def test_kept_messages_are_masked_unless_the_project_says_not_to(keeping):
    text = "charge 4111 1111 1111 1111 and write to ann@example.org"
    assert [keeping.classify(sent)["text"].strip() for sent in (text, f" {text}\n")] == [text, text]
    keeping.classify("my password is swordfish", keep=False)
    [(stored, message)] = kept(keeping).items()
    assert (len(stored), message["times"]) == (len(text), 2)
    assert "1111" not in stored and "ann@" not in stored
    ok(keeping.put(json={"mask": False}))
    keeping.classify(text)
    assert text in kept(keeping)


def test_messages_are_found_by_text_and_user_and_a_misspelt_filter_is_refused(keeping):
    keeping.classify("100% Wool", user=17)
    batch = {"project": keeping.name, "texts": ["wool socks", "hats"], "user": "bob"}
    ok(keeping.http.post("/classify/batch", json=batch))
    assert set(kept(keeping, search="WOOL")) == {"100% Wool", "wool socks"}
    assert set(kept(keeping, search="%")) == set(kept(keeping, user="17")) == {"100% Wool"}
    assert set(kept(keeping, search="wool", user="bob")) == {"wool socks"}
    assert "'user'. It takes none" in keeping.delete("/messages?user=bob").json()["detail"]
    assert "It takes limit, offset, search, user" in keeping.get("/messages?serach=x").json()["detail"]
    assert keeping.http.post("/classify?keep=false", json={"text": "hi"}).status_code == 422
    assert len(kept(keeping)) == 3


def test_erasing_a_user_leaves_nothing_that_was_only_theirs(keeping):
    keeping.classify("before signing in", conversation="c1")
    for text in ("hello", "i am ann smith", "ann lives at elm street"):
        keeping.classify(text, user="web/ann", conversation="c1")
    keeping.classify("hello", user="bob")
    ok(keeping.upload("[greet]\nhello\n"))
    ok(
        keeping.post(
            "/messages/label", json={"ids": [kept(keeping)["i am ann smith"]["id"]], "intent": "name"}
        )
    )
    [example] = ok(keeping.get("/examples"))["examples"]
    ok(keeping.patch(f"/examples/{example['id']}", json={"text": "I am Ann Smith", "test": True}))
    assert "Smith" in str(keeping.run("/evaluate"))
    feedback = {"project": keeping.name, "text": "ann's complaint", "right": False, "user": "web/ann"}
    ok(keeping.http.post("/feedback", json=feedback))
    keeping.classify("still in the buffer", user="web/ann")

    assert ok(keeping.delete("/users/web/ann")) == {"messages": 4, "conversations": 1, "examples": 1}
    assert {text: message["times"] for text, message in kept(keeping).items()} == {"hello": 1}
    assert (kept(keeping, user="web/ann"), ok(keeping.get())["examples"]) == ({}, 0)
    [job] = ok(keeping.get("/jobs?kind=evaluate"))["jobs"]
    assert "Smith" not in keeping.http.get(f"/jobs/{job['id']}").text
    assert ok(keeping.delete("/users/web/ann")) == {"messages": 0, "conversations": 0, "examples": 0}


def test_erasing_a_user_takes_their_words_out_of_past_imports(keeping, server):
    empty = keeping.get("/export?format=zip").content
    keeping.classify("i am ann smith", user="ann")
    ids = [kept(keeping)["i am ann smith"]["id"]]
    ok(keeping.post("/messages/label", json={"ids": ids, "intent": "name"}))
    assert keeping.post("/import?mode=sync&prune=true&fast_forward=true", content=empty).status_code == 409
    ok(keeping.post("/import?mode=replace", content=empty))

    def quoting():
        with Database(server.deployment.database_url).read() as session:
            own = JobRow.project_id == projects.get(session, keeping.name).id
            ends = session.execute(select(JobRow.result, JobRow.fault).where(own))
            return ["ann smith" in f"{result}{fault}" for result, fault in ends]

    assert quoting() == [True, True]
    ok(keeping.delete("/users/ann"))
    assert quoting() == [False, False]


def test_an_erased_users_words_leave_the_models_that_were_trained_on_them(keeping):
    keeping.teach({"balance": ["what is my balance"], "send": ["send money to ann", "send it now"]})
    name = {"name": "payee", "start": 14, "end": 29}
    labels = {"send money to Zébulon Quagmir": ("send", [name]), "do not call xanthippe": ("stop", [])}
    for text, (intent, entities) in labels.items():
        keeping.classify(text, user="u")
        id = kept(keeping)[text]["id"]
        label = {"ids": [id], "intent": intent, "entities": {id: entities}, "origin": "traffic"}
        ok(keeping.post("/messages/label", json=label))
    keeping.train(recipe="fast")

    def holders(*words):
        files = archive.unpack(keeping.get("/export", params={"format": "zip"}).content)
        return {n.split("/")[-1] for n, data in files.items() if any(w in data.lower() for w in words)}

    assert holders(b"quagmir", b"xanthippe") >= {
        "vocabulary.json",
        "words.json",
        "tagger.json",
        "phrasing.json",
    }
    assert ok(keeping.delete("/users/u"))["examples"] == 2
    assert holders(b"quagmir", b"bulon", b"xanthippe") == set()
    assert "vocabulary.json" in holders(b"money")
    assert (keeping.classify("what is my balance")["intent"], ok(keeping.get())["model_error"]) == (
        "balance",
        None,
    )
