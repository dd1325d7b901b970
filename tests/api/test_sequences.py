from itertools import permutations

from tests.support.project import ok

PAIRS = list(permutations("abcd", 2))


def test_a_sequence_model_trains_serves_unseen_tokens_and_rolls_back(project):
    aba, abb = [[a, b, a] for a, b in PAIRS], [[a, b, b] for a, b in PAIRS]
    labels = ["ABA"] * len(aba) + ["ABB"] * len(abb)
    result = project.run("/sequences/shape/train", task="classify", sequences=aba + abb, labels=labels)
    assert (result["model"], result["activated"]) == (1, True)
    assert ok(project.post("/sequences/shape/classify", json={"tokens": ["x", "y", "x"]}))["label"] == "ABA"
    assert project.post("/sequences/shape/predict", json={"tokens": ["x", "y"]}).status_code == 422

    assert project.run("/sequences/shape/train", task="predict", sequences=aba)["model"] == 2
    assert ok(project.post("/sequences/shape/predict", json={"tokens": ["x", "y"]}))["token"] == "x"
    ok(project.post("/sequences/shape/models/1/activate"))
    assert ok(project.post("/sequences/shape/classify", json={"tokens": ["x", "y", "y"]}))["label"] == "ABB"
    assert ok(project.get("/sequences"))["sequences"]["shape"]["model"] == 1
    assert project.classify("hello")["model"] is None

    ok(project.delete("/sequences/shape"))
    assert project.post("/sequences/shape/classify", json={"tokens": ["x", "y", "y"]}).status_code == 404
    assert "no sequence model 'shape'" in project.post("/sequences/shape/models/1/activate").json()["detail"]


def test_late_fusion_for_classification_is_refused_at_once(project):
    body = {"task": "classify", "fusion": "late", "sequences": [["a"], ["b"]], "labels": ["x", "y"]}
    reply = project.post("/sequences/shape/train", json=body)
    assert (reply.status_code, "Late fusion" in reply.json()["detail"]) == (422, True)


def test_a_flood_of_faults_is_not_described_one_by_one(project):
    unknown_fields = {"task": "predict", "sequences": PAIRS} | dict.fromkeys(map(str, range(1000)))
    for route, body in ("train", unknown_fields), ("predict", {"tokens": [1] * 1000}):
        assert len(project.post(f"/sequences/shape/{route}", json=body).json()["errors"]) == 1
