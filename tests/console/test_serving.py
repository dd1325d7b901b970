import pytest

from tests.support.processes import client


@pytest.fixture
def stranger(server):
    with client(server.url, key=None) as http:
        yield http


@pytest.mark.parametrize(("path", "kind"), [("/", "text/html"), ("/console/main.js", "text/javascript")])
def test_files_need_no_key_and_carry_a_strict_policy(stranger, path, kind):
    reply = stranger.get(path)
    policy = reply.headers["content-security-policy"]
    assert reply.headers["content-type"].startswith(kind)
    assert {"default-src 'none'", "frame-ancestors 'none'", "trusted-types 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy
    assert reply.headers["referrer-policy"] == "no-referrer"
    assert "set-cookie" not in reply.headers


def test_an_unchanged_file_is_not_sent_again(stranger):
    etag = stranger.get("/console/main.js").headers["etag"]
    assert stranger.get("/console/main.js", headers={"If-None-Match": etag}).status_code == 304


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/nowhere", 404),
        ("POST", "/nowhere", 404),
        ("GET", "/classify", 405),
        ("GET", "/console/missing.js", 404),
        ("GET", "/console/%2e%2e/limits.py", 404),
    ],
)
def test_other_addresses_still_get_problem_documents(stranger, method, path, status):
    reply = stranger.request(method, path)
    assert (reply.status_code, reply.json()["status"]) == (status, status)


def test_the_console_is_not_part_of_the_api_schema(stranger):
    assert not {"/", "/console/{path}"} & stranger.get("/openapi.json").json()["paths"].keys()
