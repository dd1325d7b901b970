"""Where keys and users' text may go, and how the service is reached."""

import re

from tests.support.processes import ADMIN_KEY, client
from tests.support.project import Project, ok

ORIGIN = "https://chat.example"


def test_a_last_slash_is_answered_and_never_redirects_a_key(servers):
    with client(servers("sqlite").url, key=None) as http:
        reply = http.post("/model/parse/", params={"token": ADMIN_KEY}, json={"text": "hello"})
        assert (reply.status_code, reply.json()["text"]) == (200, "hello")
        for path in ("/model/parse//", "/static-offline-docs/", "/nothing/"):
            assert "location" not in http.post(path, params={"token": ADMIN_KEY}).headers


def test_no_other_origin_is_allowed_by_default(servers):
    reply = servers("sqlite").http.post("/classify", json={"text": "hi"}, headers={"Origin": ORIGIN})
    assert "access-control-allow-origin" not in reply.headers


def test_a_prefix_listed_origins_an_odd_data_folder_and_a_deleted_projects_text(deploy, tmp_path):
    data = tmp_path / "what? 100%20 #1"
    deployment = deploy(
        data_dir=data, root_path="/bots/nlu/", allowed_origins=f"{ORIGIN}:443/, http://a.example"
    )
    server = deployment.serve()
    assert {path.name for path in tmp_path.iterdir()} == {data.name}

    # Behind a proxy that keeps the prefix, and one that takes it off.
    for base in (f"{server.url}/bots/nlu", server.url):
        with client(base) as http:
            project = Project(http, "secret", keep_messages=True)
            ok(project.upload("[greet]\nxyzzyrule\n"))
            assert project.classify("xyzzyrule xyzzymessage")["intent"] == "greet"
            assert ok(project.post("/rules/check", content="[a]\nb\n"))["rules"] == 1
            assert http.get("/").is_success and http.get("/console/main.js").is_success
            links = re.findall(r"""["'](/[^"']+\.(?:js|json|css))["']""", http.get("/docs").text)
            assert len(links) == 3
            assert all(link.startswith("/bots/nlu/") and server.http.get(link).is_success for link in links)
            assert ok(http.get("/openapi.json"))["servers"] == [{"url": "/bots/nlu"}]
    assert server.http.get("/bots/nlu").headers["location"] == "/bots/nlu/"

    def allowed(origin):
        asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        before = server.http.options("/classify", headers={"Origin": origin, **asked})
        reply = server.http.post("/classify", json={"text": "hi"}, headers={"Origin": origin})
        return [r.headers.get("access-control-allow-origin") for r in (before, reply)]

    assert (allowed(ORIGIN), allowed("https://other.example")) == ([ORIGIN] * 2, [None] * 2)

    def traces():
        files = [path for path in data.rglob("*") if path.is_file()]
        return [path.name for path in files if b"xyzzy" in path.read_bytes()]

    project = Project(server.http, "secret")
    project.teach({"greet": ["xyzzyexample"]})
    assert ok(project.get("/messages"))["total"] and traces()
    ok(project.delete(params={"confirm": "secret"}))
    assert not traces()


def test_a_restart_prints_the_same_keys_unless_they_were_revoked(deploy):
    deployment = deploy()

    def start():
        server = deployment.serve("--demo", "--api-only")
        return server, re.findall(r"rf_\w+", server.output)

    server, (link, demo) = start()
    with client(server.url, link) as http:
        ok(server.http.delete(f"/keys/{ok(http.get('/keys/me'))['id']}"))
    server.stop()
    server, printed = start()
    assert (printed[0] != link, printed[1] == demo) == (True, True)
    assert len(ok(server.http.get("/keys"))["keys"]) == 2
