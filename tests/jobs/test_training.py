import pytest

from tests.support.processes import wait_until
from tests.support.project import BANK, finish, labelled, ok


def test_the_model_answers_where_no_rule_does(bank):
    answer = bank.classify("so my card was stolen")
    assert (answer["intent"], answer["source"], answer["model"]) == ("lost_card", "model", 1)
    assert [ranked["intent"] for ranked in answer["ranking"]] == ["lost_card", "balance"]


def test_a_rule_for_an_intent_that_the_model_never_saw_counts_at_once(bank):
    assert ok(bank.get())["model_stale"] is False
    before = bank.classify("so i lost my card")["ranking"]
    ok(bank.upload("[warranty]\nzorbex\n"))
    assert bank.classify("is zorbex covered")["intent"] == "warranty"
    assert bank.classify("so i lost my card")["ranking"] == before
    assert ok(bank.get())["changed_since_training"] == ["rules"]


def test_the_model_chooses_among_the_intents_that_rules_name(bank):
    ok(bank.upload("[balance]\nmy card\n[lost_card]\ncard\n"))
    answer = bank.classify("i lost my card")
    assert (answer["intent"], answer["source"]) == ("lost_card", "rule")
    assert sum(ranked["confidence"] for ranked in answer["ranking"]) == pytest.approx(1)


def test_a_hint_adds_weight_but_not_to_the_networks_own_ranking(bank):
    before = bank.classify("so i lost my card", explain=True)
    ok(bank.upload("[balance]\nhint: card\n"))
    after = bank.classify("so i lost my card", explain=True)
    shares = [
        {r["intent"]: r["confidence"] for r in answer["ranking"]}["balance"] for answer in (before, after)
    ]
    assert shares[1] > shares[0]
    assert after["explanation"]["model_ranking"] == before["explanation"]["model_ranking"]
    assert [word["word"] for word in after["explanation"]["words"]] == ["so", "i", "lost", "my", "card"]


def test_taking_an_intent_out_makes_the_rest_no_more_certain(bank):
    full = bank.classify("so i lost my card")
    narrowed = bank.classify("so i lost my card", intents=["balance"])
    assert (narrowed["intent"], narrowed["reason"], narrowed["ranking"]) == (
        None,
        "excluded",
        full["ranking"][1:],
    )


def test_a_hint_for_an_untrained_intent_answers_only_where_the_model_would_fall_back(bank):
    ok(bank.upload("[gift]\nhint: card\n[lost_card]\nveto: gift\n"))
    assert [bank.classify(f"i lost my {card}")["intent"] for card in ("card", "gift card")] == [
        "lost_card",
        "gift",
    ]


def test_an_intent_with_no_rule_and_no_example_left_is_never_returned(bank):
    ok(bank.delete("/examples", params={"intent": "lost_card"}))
    answer = bank.classify("i lost my card")
    assert (answer["intent"], [ranked["intent"] for ranked in answer["ranking"]]) == (None, ["balance"])


def test_the_threshold_needs_no_retraining(bank):
    assert bank.classify("purple giraffes juggle")["source"] == "model"
    ok(bank.put(json={"threshold": 1}))
    answer = bank.classify("purple giraffes juggle")
    assert (answer["source"], len(answer["ranking"])) == ("fallback", 2)


def test_a_request_brings_its_own_threshold(bank):
    text = "purple giraffes juggle"
    shown = bank.classify(text)["confidence"]
    ok(bank.put(json={"threshold": 1}))
    for threshold, source in ((0, "model"), (shown, "model"), (shown + 1e-4, "fallback"), (None, "fallback")):
        assert bank.classify(text, threshold=threshold)["source"] == source
        body = {"project": bank.name, "texts": [text], "threshold": threshold}
        assert ok(bank.http.post("/classify/batch", json=body))["results"][0]["source"] == source
    assert bank.http.post("/classify/batch", json=body | {"threshold": 1.5}).status_code == 422


def test_the_same_seed_gives_the_same_scores_and_versions_roll_back(bank):
    first = bank.classify("is my money gone")
    assert bank.train()["model"] == 2
    assert bank.classify("is my money gone") == {**first, "model": 2}
    ok(bank.post("/models/1/activate"))
    assert bank.classify("is my money gone") == first
    assert [(m["model"], m["active"]) for m in ok(bank.get("/models"))["models"]] == [(2, False), (1, True)]
    assert bank.post("/models/9/activate").status_code == 404


def test_a_model_that_does_clearly_worse_on_the_tests_is_kept_but_not_live(bank):
    ok(bank.put(json={"instant_learning": False}))
    for intent in BANK:
        ok(bank.delete("/examples", params={"intent": intent}))
    bank.teach(BANK, test=True)
    swapped = {"balance": BANK["lost_card"], "lost_card": BANK["balance"]}
    bank.teach({intent: [f"{text} now" for text in texts] for intent, texts in swapped.items()})
    result = bank.train()
    assert (result["model"], result["activated"]) == (2, False)
    assert "test examples" in result["reason"]
    assert bank.classify("i lost my card")["model"] == 1


def test_evaluation_reports_on_the_answer_the_network_and_each_rule(bank):
    ok(bank.upload("[balance]\nplease\n"))
    report = bank.run("/evaluate", examples=labelled(BANK))
    assert (report["accuracy"], report["network"]["accuracy"]) == (0.9, 1.0)
    assert report["confusions"] == [{"expected": "lost_card", "predicted": "balance", "count": 1}]
    assert [wrong["text"] for wrong in report["wrong"]] == ["block my card please"]
    assert report["macro_f1"] == pytest.approx((10 / 11 + 8 / 9) / 2)
    assert [(rule["precision"], rule["coverage"]) for rule in report["rules"]] == [(0.5, 0.2)]
    assert sum(part["count"] for part in report["calibration"]["bins"]) == 10


def test_a_project_retrains_by_itself_after_edits_settle(bank):
    ok(bank.put(json={"auto_train": True, "auto_train_delay": 1}))
    bank.teach({"greet": ["hello there", "good morning", "hi", "hey you"]})
    wait_until(lambda: bank.classify("hi")["model"] == 2, 240)
    assert ok(bank.get())["model_stale"] is False
    assert ok(bank.get("/models"))["models"][0]["recipe"] == "word"


def test_a_cancelled_training_publishes_nothing(bank):
    job = ok(bank.post("/train", json={"recipe": "fast"}))
    wait_until(lambda: ok(bank.http.get(f"/jobs/{job['id']}"))["status"] == "running", 240)
    assert ok(bank.http.post(f"/jobs/{job['id']}/cancel"))["status"] == "cancelled"
    bank.run("/evaluate", examples=labelled(BANK))  # Runs only once the training's process has gone.
    assert [version["model"] for version in ok(bank.get("/models"))["models"]] == [1]


def test_tests_are_never_trained_on_and_too_little_data_fails_with_advice(project):
    project.teach(BANK, test=True)
    job = finish(project.http, ok(project.post("/train")))
    assert job["status"] == "failed"
    assert "example" in job["error"]


def test_a_missing_encoder_fails_the_job_and_the_rules_serve_on(bank, tmp_path):
    ok(bank.upload("[greet]\nhello\n"))
    job = finish(bank.http, ok(bank.post("/train", json={"encoder": str(tmp_path / "absent")})))
    assert job["status"] == "failed"
    assert "absent" in job["error"]
    assert bank.classify("hello")["intent"] == "greet"


def test_an_unknown_recipe_is_refused_at_once(project):
    response = project.post("/train", json={"recipe": "../default"})
    assert response.status_code == 422
    assert "fast" in response.json()["detail"]
