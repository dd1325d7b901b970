import asyncio

import pytest

from rulefuse import AsyncClient, Bot, Client
from rulefuse.errors import NotFound
from tests.support.processes import ADMIN_KEY
from tests.support.project import Project, ok


@pytest.fixture
def faq(project):
    ok(project.upload("[faq/hours]\nopen\n[greet]\nhello\n[hi]\nhey\n"))
    ok(project.put("/responses/faq/hours", json={"text": "At nine."}))
    return project


def responses(project):
    return {found["intent"]: found["text"] for found in ok(project.get("/responses"))["responses"]}


def test_an_answer_has_its_intents_response_until_that_is_deleted(faq):
    assert ok(faq.get("/responses/faq/hours"))["text"] == faq.classify("open?")["response"] == "At nine."
    assert "response" not in faq.classify("hello") | faq.classify("what")
    assert faq.classify("are you open", multiple=True)["parts"][0]["response"] == "At nine."
    selected = ok(faq.post("/model/parse", json={"text": "open"}))["response_selector"]["default"]
    assert selected["response"]["responses"] == [{"text": "At nine."}]
    assert faq.put("/responses/gret", json={"text": "Hi"}).status_code == 404
    assert faq.put("/responses/greet", json={"text": " "}).status_code == 422
    assert [faq.delete("/responses/faq%2Fhours").status_code for _ in range(2)] == [204, 404]
    assert "response" not in faq.classify("open?")


def test_a_response_follows_a_rename_and_a_merge_keeps_the_targets(faq):
    ok(faq.put("/responses/greet", json={"text": "Hello!"}))
    ok(faq.post("/intents/rename", json={"from": "greet", "to": "hi"}))
    assert faq.classify("hey")["response"] == "Hello!"
    merged = ok(faq.post("/intents/rename", json={"from": "hi", "to": "faq/hours"}))
    assert responses(faq) == {"faq/hours": "At nine."} and "Hello!" in merged["warnings"][0]


def test_a_corrected_sheet_updates_its_answers_and_a_replacing_zip_deletes_the_rest(faq, server):
    archive = faq.get("/export?format=zip").content
    for fee in ("It is $5.", "It is $6."):
        report = ok(faq.post("/import?filename=faq.csv", content=f"question,answer\nWhat fee?,{fee}\n"))
    assert responses(faq) == {"faq/hours": "At nine.", "what_fee": "It is $6."}
    assert (report["added"]["responses"], "$5" in report["warnings"][0]) == (1, True)
    ok(faq.post("/import?mode=replace", content=archive))
    assert responses(faq) == responses(Project(server.http).restore(archive)) == {"faq/hours": "At nine."}


def test_a_bot_and_both_clients_give_the_same_answers(faq, server, tmp_path):
    (tmp_path / "bot.zip").write_bytes(faq.get("/export?format=zip").content)
    bot, texts = Bot.load(tmp_path / "bot.zip"), ["open", "hello"]

    async def awaited():
        async with AsyncClient(server.url, ADMIN_KEY, faq.name) as client:
            with pytest.raises(NotFound):
                await client.call("GET", f"{faq.path}/responses/greet")
            return await asyncio.gather(*map(client.classify, texts)), await client.classify(texts)

    with Client(server.url, ADMIN_KEY, faq.name) as client:
        assert asyncio.run(awaited()) == (client.classify(texts), bot.classify(texts, keep=False, user="a"))
        assert client.call("DELETE", f"{faq.path}/responses/faq/hours") is None
    assert bot.rename("faq/hours", "hours").classify("open").response == "At nine."
