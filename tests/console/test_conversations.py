from playwright.sync_api import expect

from tests.support.console import HOSTILE
from tests.support.project import ok

RULES = "[cancel]\ncancel\n[affirm]\n^ yes\n[faq/confirm]\nafter: cancel\n^ yes\n"


def test_a_response_is_edited_and_the_playground_holds_a_conversation(console, project):
    ok(project.upload(RULES))
    console.open("intents")
    console.press("Add a response…", console.page.get_by_role("row").filter(has_text="faq/confirm"))
    console.field("Response").fill(HOSTILE)
    console.accept("Save")
    expect(console.region("Intents")).to_contain_text(HOSTILE)

    console.open("playground")
    turns, message = console.field("Conversation").get_by_role("listitem"), console.field("Message")
    for text in ("cancel it", "yes"):
        message.fill(text)
        message.press("Enter")
    expect(turns).to_contain_text(["cancel it", HOSTILE])
    expect(console.region("Answer").get_by_role("heading")).to_have_text("faq/confirm")
    console.page.reload()
    message.fill("yes")
    expect(console.region("Answer").get_by_role("heading")).to_have_text("affirm")
    console.press("Take back the last turn")
    expect(console.region("Answer")).to_contain_text(HOSTILE)
    console.press("Start over")
    expect(turns).to_have_count(0)

    console.open("intents")
    console.press("Edit the response…")
    console.field("Response").fill("")
    console.accept("Save")
    assert ok(project.get("/responses")) == {"responses": []}


def test_the_inbox_shows_earlier_turns_and_takes_them_to_the_playground(console, project):
    ok(project.put(json={"keep_messages": True}))
    ok(project.upload(RULES))
    project.teach({"cancel": ["cancel it"]})
    for text in ("cancel it", "yes do"):
        project.classify(text, conversation="c1")
    console.open("inbox")
    expect(console.field("Conversation").get_by_role("listitem")).to_contain_text(["cancel it"])
    console.page.get_by_role("link", name="Open in the playground").click()
    expect(console.region("Answer").get_by_role("heading")).to_have_text("faq/confirm")
