import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from rulefuse import limits
from tests.support.project import BANK, Project, ok

MEBIBYTE = b" " * 2**20


@pytest.mark.parametrize(
    ("method", "path", "limit"),
    [
        ("POST", "/classify", limits.CLASSIFY_BODY_BYTES),
        ("POST", "/classify/batch", limits.CLASSIFY_BODY_BYTES),
        ("PUT", "/projects/default/rules", limits.BODY_BYTES),
        ("POST", "/projects/default/examples", limits.BODY_BYTES),
        ("POST", "/projects/default/import", limits.BODY_BYTES),
    ],
)
def test_a_body_past_the_limit_is_refused_whether_or_not_it_is_chunked(servers, method, path, limit):
    parts = [MEBIBYTE] * (limit // len(MEBIBYTE) + 1)
    for content in (b"".join(parts), iter(parts)):
        reply = servers("sqlite").http.request(method, path, content=content)
        assert (reply.status_code, "MiB" in reply.json()["detail"]) == (413, True)


def test_messages_batches_and_rule_files_past_their_limits_name_the_limit(project):
    refusals = {
        limits.MESSAGE_CHARS: project.http.post("/classify", json={"text": "a" * (limits.MESSAGE_CHARS + 1)}),
        limits.BATCH_TEXTS: project.http.post(
            "/classify/batch", json={"texts": ["a"] * (limits.BATCH_TEXTS + 1)}
        ),
        limits.RULES: project.upload("[a]\n" + "".join(f"w{n}\n" for n in range(limits.RULES + 1))),
        limits.LIST_ENTRIES: project.put("/lists/big", json={"entries": ["a"] * (limits.LIST_ENTRIES + 1)}),
    }
    for limit, reply in refusals.items():
        assert reply.status_code == 422
        assert str(limit) in reply.text.replace(",", "")


@pytest.mark.parametrize("bad", ["\0", "a\0b", "\ud800", "a \udfff"], ids=ascii)
def test_nuls_and_lone_surrogates_never_give_a_500(project, bad):
    requests = [
        ("PUT", "", {"language": bad}),
        ("PUT", "", {"fallback_intent": bad}),
        ("PUT", "", {bad: bad}),
        ("POST", "/rules", {"intent": bad, "pattern": "a"}),
        ("POST", "/rules", {"intent": "a", "pattern": f'"{bad}" /{bad}/'}),
        ("POST", "/rules/inspect", {"rules": f"[a]\nb {bad}", "line": 2, "message": bad}),
        ("PUT", "/lists/a", {"entries": [bad, {"value": "a", "synonyms": [bad]}]}),
        ("POST", "/examples", {"examples": [{"text": bad, "intent": "a"}]}),
        ("POST", "/examples", {"examples": [{"text": "a", "intent": bad}]}),
        ("POST", "/import", [{"text": bad, "intent": bad}, {"text": "a", "intent": "b"}]),
        ("POST", "/messages", {"texts": [bad]}),
        ("POST", "/train", {"recipe": bad}),
        ("POST", "/train", {"encoder": f"/{bad}"}),
        ("POST", "/evaluate", {"examples": [{"text": bad, "intent": "a"}]}),
        ("POST", "/sequences/s/train", {"task": "classify", "sequences": [[bad]], "labels": [bad]}),
        ("POST", "/sequences/s/predict", {"tokens": [bad]}),
    ]
    requests = [(method, project.path + path, body) for method, path, body in requests] + [
        ("POST", "/classify", {"text": bad, "project": project.name, "explain": True}),
        ("POST", "/classify", {"text": "a", "intents": [bad]}),
        ("POST", "/rules/convert", {"regex": bad}),
        ("POST", "/keys", {"role": "classify", "name": bad}),
    ]
    for method, path, body in requests:
        assert project.http.request(method, path, content=json.dumps(body)).status_code < 500, (path, body)
    assert project.upload(f"[a]\nb {bad}\n# {bad}\n".encode(errors="surrogatepass")).status_code < 500
    for path in (
        "/projects/%00",
        "/jobs/%00",
        f"{project.path}/lists/%00",
        f"{project.path}/examples?search=%00",
    ):
        assert project.http.get(path).status_code in (404, 422)


def test_queues_and_memory_are_bounded(deploy, bank_archive):
    deployment = deploy(inference_queue=1, model_memory_mb=1)
    deployment.start("worker", "--queue", "compile")
    server = deployment.serve("--api-only")
    banks = [Project(server.http).restore(bank_archive) for _ in range(3)]

    # With room for hardly one project, each still answers, by loading on demand.
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda bank: bank.classify("i lost my card")["intent"], banks * 4)) == {
            "lost_card"
        }

    long_ones = {"texts": ["a " * 100] * 20, "project": banks[0].name}
    full = server.http.post("/classify/batch", json=long_ones)
    assert (full.status_code, full.headers["retry-after"]) == (429, "1")
    assert banks[0].classify(long_ones["texts"][0])["model"] == 1

    replies = [banks[0].post("/train", json={"seed": seed}) for seed in range(limits.QUEUED_JOBS + 1)]
    assert [reply.status_code for reply in replies] == [202] * limits.QUEUED_JOBS + [429]
    ok(server.http.post(f"/jobs/{replies[0].json()['id']}/cancel"))
    assert banks[0].post("/train").status_code == 202


def test_a_bundle_from_a_later_release_is_refused_and_nothing_is_imported(project, bank_archive):
    later = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(bank_archive)) as source, zipfile.ZipFile(later, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            if name.endswith("/manifest.json"):
                data = json.dumps({**json.loads(data), "format": 99})
            target.writestr(name, data)
    project.teach({"balance": BANK["balance"]})
    reply = project.post("/import", params={"filename": "bot.zip"}, content=later.getvalue())
    assert (reply.status_code, "later" in reply.json()["detail"]) == (422, True)
    assert ok(project.get())["examples"] == 5


@pytest.mark.parametrize("flood", [{"intents": [1] * 100_000}, dict.fromkeys(map(str, range(100_000)))])
def test_a_flood_of_faults_is_not_described_one_by_one(servers, flood):
    for path, body in ("/classify", {"text": "a"}), ("/classify/batch", {"texts": ["a"]}):
        assert len(servers("sqlite").http.post(path, json=body | flood).json()["errors"]) == 1
