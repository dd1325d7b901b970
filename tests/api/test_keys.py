import re

import pytest

from tests.support.processes import ADMIN_KEY, client, wait_until
from tests.support.project import Project, ok

OPEN = {"/health", "/ready", "/version", "/projects/{project}/version"}
FOR_CLASSIFY = re.compile(r".*/(classify|classify/batch|predict|model/parse|status|metrics|feedback)")
FOR_ADMIN = {("POST", "/keys"), ("GET", "/keys"), ("DELETE", "/keys/{id}"), ("DELETE", "/projects/{project}")}


def with_key(server, role, project=None):
    made = ok(server.http.post("/keys", json={"role": role, "project": project}))
    http = client(server.url, made["key"])
    http.made = made
    return http


def statuses(server, http, project):
    """The status of every route in the OpenAPI document, for a request that is otherwise plausible."""
    found = {}
    for path, operations in ok(server.http.get("/openapi.json"))["paths"].items():
        url = re.sub(r"\{\w+\}", "1", path.replace("{project}", project))
        for method in map(str.upper, operations):
            found[method, path] = http.request(method, url, json={"text": "hello"}).status_code
    return found


@pytest.mark.parametrize("key", [None, "rf_wrong"])
def test_every_route_but_the_probes_needs_a_key(server, project, key):
    found = statuses(server, client(server.url, key), project.name)
    assert {path for (_, path), status in found.items() if status != 401} == OPEN


def test_every_route_refuses_too_weak_a_key(server, project):
    found = statuses(server, with_key(server, "classify"), project.name)
    allowed = {path for (_, path), status in found.items() if status != 403}
    assert allowed == OPEN | {path for _, path in found if FOR_CLASSIFY.fullmatch(path)}
    found = statuses(server, with_key(server, "author"), project.name)
    assert {route for route, status in found.items() if status == 403} == FOR_ADMIN


def test_a_key_sees_nothing_of_another_project(server, project):
    own = Project(server.http)
    http = with_key(server, "admin", own.name)
    existing, absent = (statuses(server, http, name) for name in (project.name, "absent"))
    assert existing == absent
    assert {status for (_, path), status in existing.items() if "{project}" in path and path not in OPEN} == {
        403
    }
    assert http.post("/classify", json={"text": "hi", "project": project.name}).status_code == 403
    assert http.post("/classify/batch", json={"texts": ["hi"], "project": project.name}).status_code == 403
    assert http.get("/metrics").status_code == 403
    assert ok(http.get("/projects")) == {"projects": [own.name]}

    ok(project.upload("[greet]\nhello\n"))
    job = ok(project.get("/jobs"))["jobs"][0]["id"]
    assert [http.get(f"/jobs/{job}").status_code, http.post(f"/jobs/{job}/cancel").status_code] == [404, 404]

    foreign = with_key(server, "classify", project.name).made["id"]
    assert [key["id"] for key in ok(http.get("/keys"))["keys"]] == [http.made["id"]]
    assert http.delete(f"/keys/{foreign}").status_code == 404
    for wider in ({"role": "admin"}, {"role": "classify", "project": project.name}):
        assert http.post("/keys", json=wider).status_code == 403


def test_a_tied_key_defaults_to_its_project_and_only_authors_may_explain(server, project):
    ok(project.upload("[greet]\nhello\n"))
    http = with_key(server, "classify", project.name)
    assert ok(http.post("/classify", json={"text": "hello"}))["intent"] == "greet"
    assert http.post("/classify", json={"text": "hello", "explain": True}).status_code == 403


def test_revisions_record_their_key_and_a_revoked_key_stops_at_once(server, project):
    http = with_key(server, "author", project.name)
    ok(Project(http, project.name).upload("[greet]\nhello\n"))
    ok(server.http.delete(f"/keys/{http.made['id']}"))
    assert http.get(project.path).status_code == 401
    assert ok(project.get("/revisions"))["revisions"][0]["key"] == http.made["id"]


def test_a_key_does_not_outlive_its_project(server, project):
    http = with_key(server, "author", project.name)
    ok(project.delete())
    ok(project.put())
    assert http.get(project.path).status_code == 401


@pytest.mark.parametrize(("encoder", "status"), [("/srv/model", 403), ("../model", 422), ("~/model", 422)])
def test_an_author_cannot_name_a_path_on_the_server(server, project, encoder, status):
    reply = with_key(server, "author").post(f"{project.path}/train", json={"encoder": encoder})
    assert reply.status_code == status


def test_logs_have_request_ids_but_no_keys_and_no_text(server, project):
    http = with_key(server, "author", project.name)
    secret = http.made["key"]
    ok(
        http.post(
            f"/model/parse?token={secret}", json={"text": "zebra secret"}, headers={"X-Request-ID": "trace-1"}
        )
    )
    http.put(f"{project.path}/rules", content="[a]\nzebra?\n")
    reply = http.get(f"{project.path}/examples", params={"search": "zebra"})
    wait_until(lambda: reply.headers["x-request-id"] in server.output)
    assert '"request_id":"trace-1"' in server.output
    assert not any(text in server.output for text in (secret, ADMIN_KEY, "zebra"))
    assert secret not in server.http.get("/keys").text


def test_an_author_manages_only_the_classify_keys_of_a_project(server, project):
    author, wide = (ok(server.http.post("/keys", json={"role": role})) for role in ("author", "classify"))
    colleague = ok(server.http.post("/keys", json={"role": "author", "project": project.name}))
    headers = {"Authorization": f"Bearer {author['key']}"}
    made = ok(project.post("/keys", json={"name": "bot"}, headers=headers))
    assert (made["role"], made["project"], made["expires_at"]) == ("classify", project.name, None)
    assert project.post("/keys", json={"role": "admin"}, headers=headers).status_code == 422
    assert [key["id"] for key in ok(project.get("/keys", headers=headers))["keys"]] == [made["id"]]
    statuses = [
        project.delete(f"/keys/{k['id']}", headers=headers).status_code for k in (wide, colleague, made)
    ]
    assert statuses == [404, 404, 204]
