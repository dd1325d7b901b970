import re

import pytest
from playwright.sync_api import expect

from tests.support.project import ok

RULES = "[fare]\nshow fares to (?<city> .)\n\n[greet]\nhello\n"


@pytest.fixture(autouse=True)
def rules(project):
    ok(project.upload(RULES))


def start_saving(console):
    console.press("Save…")
    console.press("Save", console.dialog)
    console.accept("Close")


def test_the_playground_marks_spans_by_code_point_and_leads_to_the_rule(console, project):
    console.open("playground")
    console.field("Message").fill("🎉🎉 Show fares to Köln now")
    answer = console.region("Answer")
    expect(answer.get_by_role("heading")).to_have_text("fare")
    expect(answer.locator("mark")).to_have_text(["Show fares to Köln", "Köln"])

    console.page.get_by_role("link", name="line 2").click()
    inspector = console.region("Rule inspector")
    expect(inspector).to_contain_text("Matches")
    expect(inspector.locator(".edge.taken text")).to_contain_text(["show", "fares", "to"])
    ok(project.upload(f"[moved]\nshow me\n{RULES}"))
    console.field("Message to trace").fill("show me")
    expect(inspector).to_contain_text("No match")
    inspector.get_by_role("group", name="Samples").get_by_role("button").first.click()
    expect(inspector).to_contain_text("Matches")


def test_findings_appear_while_typing_and_the_effect_before_saving(console, project):
    project.teach({"greet": ["good morning"]})
    console.open("rules")
    editor, checks = console.field("Rule file"), console.region("Checks")
    editor.fill(RULES + "🎉 flights?\n")
    console.press("line 6", checks)
    column = ok(project.post("/rules/check", content=editor.input_value()))["errors"][0]["column"]
    assert editor.evaluate("input => input.selectionStart") == len(RULES) + column
    console.press("Save…")
    console.press("Save", console.dialog)
    expect(console.dialog.locator(".problem")).to_contain_text("flights")
    console.accept("Cancel")

    text = RULES + "hello there\ngood morning\n[other]\nhello\n"
    editor.fill(text)
    expect(checks).to_contain_text("Overlap")
    expect(checks).to_contain_text("Redundant")
    editor.press("Control+s")
    expect(console.dialog.get_by_role("row", name="good morning")).to_contain_text("now right")
    assert project.get("/rules").text == RULES
    console.accept("Save")
    expect(console.main).to_contain_text("Revision 2 is live")
    assert project.get("/rules").text == text


def test_unsaved_text_outlasts_another_page_and_a_reload(console, project):
    console.page.on("dialog", lambda warning: warning.accept())
    console.open("rules")
    console.field("Rule file").fill(RULES + "howdy")
    console.open("playground")
    expect(console.main).to_contain_text("unsaved")
    console.page.reload()
    ok(project.upload(f"# theirs\n{RULES}"))
    console.open("rules")
    expect(console.field("Rule file")).to_have_value(RULES + "howdy")
    console.field("Rule file").fill(RULES)
    expect(console.main).not_to_contain_text("Revision 1 is live")
    console.press("Discard")
    console.accept("Discard")
    expect(console.field("Rule file")).to_have_value(f"# theirs\n{RULES}")


def test_someone_elses_edit_is_merged_before_the_review_and_a_list_edit_is_no_conflict(console, project):
    project.teach({"fare": ["how much is it"], "greet": ["howdy"]})
    console.open("rules")
    console.field("Rule file").fill(RULES + "how\n")
    with console.slow("PUT", "/rules"):
        start_saving(console)
        ok(project.upload(RULES.replace("[fare]\n", "[fare]\nhow much\n")))
        console.field("Rule file").fill(RULES + "howdy\n")
    expect(console.dialog).to_contain_text("how much")
    console.accept("Merge")
    expect(console.dialog).to_contain_text("1 would get another answer")
    console.accept("Cancel")
    expect(console.field("Rule file")).to_have_value(re.compile("how much.*howdy", re.DOTALL))
    with console.saving(), console.slow("PUT", "/rules"):
        start_saving(console)
        ok(project.put("/lists/city", json={"entries": ["boston"]}))
        console.open("history")
    assert project.get("/rules").text == RULES.replace("[fare]\n", "[fare]\nhow much\n") + "howdy\n"


def test_a_pasted_regex_is_converted_and_a_link_finds_its_rule_in_the_draft(console, project):
    ok(project.put("/lists/city", json={"entries": ["boston"]}))
    console.open("rules")
    console.field("Rule file").fill(
        "[trip]\nfrom @city to @city\nhint: \\b(show|list)\\s+flights?\\b\n" + RULES
    )
    expect(console.region("Checks").get_by_role("listitem")).to_have_count(1)
    console.press("Use the word pattern")
    expect(console.region("Checks")).to_contain_text("Nothing to correct")
    expect(console.field("Rule file")).to_have_value(re.compile(r"\nhint: \(show \| list\) .*\n\[fare"))

    console.open("playground", text="hello")
    console.page.get_by_role("link", name="line 5").click()
    inspector = console.region("Rule inspector")
    expect(inspector.get_by_role("heading")).to_have_text("Line 8greet")
    console.field("Rule file").press("Control+Home")
    console.field("Rule file").press("ArrowDown")
    expect(inspector.locator(".state")).to_have_count(7)


def test_history_shows_the_difference_and_restores(console, project):
    ok(project.upload(RULES.replace("hello", "hi")))
    console.open("history")
    expect(console.page.locator(".diff .gone code")).to_have_text(["hello"])
    expect(console.page.locator(".diff .added code")).to_have_text(["hi"])
    console.page.get_by_role("button", name="Revision 1").click()
    ok(project.upload(RULES.replace("hello", "howdy")))
    ok(project.put("/lists/city", json={"entries": [{"value": "New York", "synonyms": ["nyc"]}]}))
    console.press("Restore…")
    expect(console.dialog).to_contain_text("This deletes 1 word list: @city")
    expect(console.dialog.locator(".gone code")).to_have_text(["howdy", "New York | nyc"])
    console.accept("Restore")
    expect(console.page.get_by_role("heading", name="Revision 5")).to_be_visible()
    expect(console.region("Revision")).to_contain_text("New York | nyc")
    assert project.get("/rules").text == RULES


def test_a_suggested_rule_is_added_with_one_click(console, project):
    things = ["shoes", "a hat", "this coat", "the lamp", "my desk", "two chairs", "that sofa", "one bed"]
    project.teach({"refund": [f"refund {t}" for t in things], "order": [f"order {t}" for t in things]})
    console.open("suggestions")
    card = console.page.get_by_role("article").filter(has_text="refund")
    expect(card).to_contain_text("8 right")
    console.press("Add hint", card)
    expect(card).to_contain_text("Added")
    assert project.classify("refund everything")["intent"] == "refund"


def test_the_playground_shows_a_periods_other_reading(console):
    console.sign_in()
    resolved = {
        "type": "period",
        "from": "May 1",
        "to": "May 2",
        "alternatives": [{"from": "May 8", "to": "May 9"}],
    }
    entity = {"name": "when", "value": "then", "source": "rule", "resolved": resolved}
    script = "a => import('./console/playground/entities.js').then(m => m.entitiesCard(a).textContent)"
    assert "or from May 8 until May 9" in console.page.evaluate(script, {"entities": [entity]})
