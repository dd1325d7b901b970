"""The inbox, the Overview and the Playground's corrections, as the bot changes under them."""

import random

from playwright.sync_api import expect

from tests.support.console import HOSTILE, stored
from tests.support.project import ok


def test_the_inbox_shows_feedback_and_does_not_bring_back_a_renamed_intent(console, server, project):
    ok(project.put(json={"keep_messages": True}))
    ok(project.upload("[greet]\nhello\n[bye]\nbye\n"))
    project.classify("hello and farewell")
    feedback = {"project": project.name, "right": False}
    ok(server.http.post("/feedback", json=feedback | {"text": "hello and farewell", "intent": "bye"}))
    opened = console.page.get_by_role("article")
    console.open("inbox")
    expect(opened).to_contain_text("The user got greet from a rule.")
    expect(opened).to_contain_text("Feedback calls the answer wrong, and suggests bye.")

    ok(project.post("/intents/rename", json={"from": "bye", "to": "leave"}))
    console.page.keyboard.press("1")
    expect(console.toast("renamed or deleted")).to_be_visible()
    expect(opened).to_contain_text("suggests leave")
    assert stored(project) == {}
    console.page.keyboard.press("1")
    expect(console.region("What changed")).to_contain_text("Label 20 more random samples")
    assert stored(project) == {"hello and farewell": "leave"}

    ok(server.http.post("/feedback", json=feedback | {"text": "see you", "intent": HOSTILE}))
    console.press("Refresh")
    expect(opened).to_contain_text("see you")
    console.page.keyboard.press("1")
    expect(opened).to_contain_text(f"There is no intent {HOSTILE}.")


def test_a_new_order_leaves_the_opened_card_and_what_is_typed_in_it(console, server, project):
    ok(project.post("/messages", json={"texts": ["qwerty", "tell a joke", "send my parcel"]}))
    opened = console.page.get_by_role("article")
    console.open("inbox")
    expect(opened).to_be_visible()
    ok(server.http.post("/feedback", json={"project": project.name, "text": "urgent", "right": False}))
    with console.slow("GET", "/inbox"):
        console.page.keyboard.type("o/half a na")
        text = opened.get_attribute("aria-label")
    expect(console.main.locator(".closed").filter(has_text="urgent")).to_be_visible()
    expect(opened).to_have_attribute("aria-label", text)
    console.page.keyboard.type("me")
    expect(console.field("Another intent")).to_have_value("half a name")


def test_a_new_order_loses_no_message_and_keeps_the_places_of_samples(console):
    rng, cases = random.Random(0), []
    for _ in range(200):
        numbers = list(range(rng.randrange(1, 15)))
        hidden = rng.sample(numbers, rng.randrange(len(numbers)))
        old = [{"messages": [n], "sample": n % 3 == 2} for n in numbers]
        fresh = [group for group in rng.sample(old, len(old)) if group["messages"][0] not in hidden]
        whole = rng.random() < 0.5
        cases.append([old, fresh if whole else fresh[:3], rng.choice(numbers), hidden, whole])
    console.sign_in()
    script = """cases => import('./console/inbox/order.js').then(({reordered}) => cases.map(
        ([old, fresh, at, hidden, whole]) =>
            reordered(old, fresh, {opened: old[at], hidden: new Set(hidden), whole})))"""
    for (old, fresh, at, hidden, _), new in zip(cases, console.page.evaluate(script, cases), strict=True):
        assert sorted(new, key=lambda group: group["messages"]) == old
        assert [group["sample"] for group in new] == [group["sample"] for group in old]
        assert all(new[n] == old[n] for n in [*range(at + 1), *hidden])
        wanted = [group for group in fresh if group in old[at + 1 :] and not group["sample"]]
        assert [group for group in new if group in wanted] == wanted


def test_the_overview_follows_the_live_state(console, project):
    ok(project.upload("[greet]\nhello\n"))
    project.run("/evaluate", examples=[{"text": "hello", "intent": "greet"}])
    console.open("overview")
    expect(console.region("Answers")).to_contain_text("No messages yet")
    expect(console.main.locator(".steps .done")).to_have_count(1)
    project.classify("hello")
    expect(console.region("Answers")).to_contain_text("By intentgreet1")
    quality = console.region("Quality on real messages")
    expect(quality).to_contain_text("Label 20 more random samples")
    project.teach(
        {"greet": [f"hello {n}" for n in range(15)], None: [f"hello kitty {n}" for n in range(5)]},
        origin="sample",
    )
    expect(quality).to_contain_text("Answers right75% of the answers given (53–89%)")
    ok(project.upload("[greet]\nhello\nveto: kitty\n"))
    expect(quality.get_by_role("img", name="Answers right over time: 75%, 100%")).to_be_visible()


def test_an_answer_is_corrected_with_one_press_and_that_is_undone(console, bank):
    text, answer = "where did my card go", console.region("Answer")
    console.open("playground", text=text)
    wrong = bank.classify(text)["intent"]
    [right] = {"balance", "lost_card"} - {wrong}
    console.press(right, console.page.get_by_role("group", name="Should be"))
    expect(answer.get_by_role("heading")).to_have_text(right)
    [example] = ok(bank.get("/examples", params={"text": text}))["examples"]
    assert (example["intent"], example["origin"]) == (right, "written")
    console.press("Undo")
    expect(answer.get_by_role("heading")).to_have_text(wrong)
    assert text not in stored(bank)
