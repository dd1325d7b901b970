import pytest

from tests.support.project import ok


@pytest.fixture(scope="module")
def server(servers):
    return servers("sqlite")


@pytest.fixture
def shop(project):
    ok(
        project.upload(
            "[refund]\nrefund\nveto: no refund\n[order]\norder\nwhere is my order\n[gift]\nhint: voucher\n"
        )
    )
    return project


@pytest.mark.parametrize("text", ["", "   ", "???"])
def test_nothing_to_read_falls_back(shop, text):
    answer = shop.classify(text)
    assert (answer["intent"], answer["source"], answer["reason"]) == (None, "fallback", "empty")


def test_without_a_model_the_rule_with_most_literal_words_wins_and_shares_the_confidence(shop):
    answer = shop.classify("refund? where is my order")
    assert answer["ranking"] == [
        {"intent": "order", "confidence": 0.5},
        {"intent": "refund", "confidence": 0.5},
    ]
    assert shop.classify("order refund")["intent"] == "refund"


def test_a_veto_takes_its_intent_out(shop):
    assert shop.classify("no refund for this order")["ranking"] == [{"intent": "order", "confidence": 1.0}]


def test_a_hint_answers_where_there_is_no_model(shop):
    answer = shop.classify("a voucher please")
    assert (answer["intent"], answer["source"]) == ("gift", "rule")


def test_a_message_about_an_excluded_intent_falls_back(shop):
    assert shop.classify("refund my voucher", intents=["order", "gift"])["reason"] == "excluded"


def test_a_mistyped_filter_is_named(shop):
    response = shop.http.post("/classify", json={"text": "x", "project": shop.name, "intents": ["refnud"]})
    assert response.status_code == 422
    assert "'refnud'. Did you mean 'refund'?" in response.json()["detail"]


def test_a_batch_answers_as_single_requests_do(shop):
    texts = ["refund", "", "where is my order", "voucher", "nothing"] * 40
    results = ok(shop.http.post("/classify/batch", json={"texts": texts, "project": shop.name}))["results"]
    assert results == [shop.classify(text) for text in texts[:5]] * 40


def test_half_an_emoji_is_answered_with_its_offsets_intact(shop):
    body = f'{{"text": "\\ud83d\\u0000 refund", "project": "{shop.name}"}}'
    assert ok(shop.http.post("/classify", content=body))["matches"][0]["start"] == 3


@pytest.mark.parametrize("path", ["/classify", "/classify/batch"])
@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"text": 5}', b"\xff\xfe\xff", b"[" * 100_000])
def test_a_malformed_body_gets_a_problem_document(server, path, body):
    response = server.http.post(path, content=body)
    assert response.status_code in (400, 422)
    assert response.json()["status"] == response.status_code
    assert response.headers["content-type"] == "application/problem+json"


def test_explain_names_the_rules_that_came_close(project):
    ok(project.upload("[order]\nwhere is my parcel\n"))
    explanation = project.classify("where is my package", explain=True)["explanation"]
    assert [(miss["intent"], miss["expected"]) for miss in explanation["near_misses"]] == [
        ("order", ["parcel"])
    ]
    assert explanation["model_ranking"] == []


def test_multiple_adds_a_part_for_each_request(shop):
    text = "I want a refund and where is my order"
    assert "parts" not in shop.classify(text)
    assert shop.classify(text, multiple=True)["parts"] == [
        {"start": 0, "end": 15, "intent": "refund", "confidence": 1.0, "entities": []},
        {"start": 20, "end": 37, "intent": "order", "confidence": 1.0, "entities": []},
    ]
