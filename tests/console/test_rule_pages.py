import random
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


def test_someone_elses_edit_is_merged_and_a_list_edit_is_no_conflict(console, project):
    console.open("rules")
    console.field("Rule file").fill(RULES + "how\n")
    ok(project.upload(RULES.replace("[fare]\n", "[fare]\nhow much\n")))
    with console.slow("PUT", "/rules"):
        start_saving(console)
        console.field("Rule file").fill(RULES + "howdy\n")
    expect(console.dialog).to_contain_text("how much")
    console.accept("Merge")
    expect(console.field("Rule file")).to_have_value(re.compile("how much.*howdy", re.DOTALL))
    ok(project.put("/lists/city", json={"entries": ["boston"]}))
    with console.saving(), console.slow("PUT", "/rules"):
        start_saving(console)
        console.open("history")
    assert project.get("/rules").text == RULES.replace("[fare]\n", "[fare]\nhow much\n") + "howdy\n"


def test_a_merge_loses_no_line_and_moves_no_rule_to_another_intent_unannounced(console):
    def edited(lines, side):
        lines = list(lines)
        for n in range(rng.randrange(4)):
            at = rng.randrange(len(lines) + 1)
            lines[at : at + rng.randrange(3)] = [f"{side}{n}"] * rng.randrange(3)
        return lines

    rng = random.Random(0)
    bases = [[rng.choice(["", str(n)]) for n in range(rng.randrange(1, 15))] for _ in range(300)]
    cases = [["\n".join(lines) for lines in (b, edited(b, "mine"), edited(b, "their"))] for b in bases]
    console.sign_in()

    def merge(cases, part="text"):
        script = "cases => import('./console/editor/diff.js').then(m => cases.map(c => m.merge(...c)))"
        return [merged[part] for merged in console.page.evaluate(script, cases)]

    assert merge([[base, mine, base] for base, mine, _ in cases]) == [mine for _, mine, _ in cases]
    assert merge([[base, mine, mine] for base, mine, _ in cases]) == [mine for _, mine, _ in cases]
    for (base, mine, theirs), merged in zip(cases, merge(cases), strict=True):
        assert set(mine.split()) - set(base.split()) <= set(merged.splitlines())
        assert set(theirs.split()) - set(base.split()) <= set(merged.split())
    assert merge([["[a]\nx", "[a]\nx\nmine", "[a]\nx\n[b]\ntheirs"], ["x", "mine", "theirs"]]) == [
        "[a]\nx\nmine\n[b]\ntheirs",
        "mine\n# theirs: theirs",
    ]
    base, longer = "[a]\nx\n[b]\ny", "[a]\nx\n[b]\ny\nnew"
    cases = [[base, longer, "[a]\nx"], [base, "[a]\nx", longer], [base, longer, "[c]\nx\n[b]\ny"]]
    stray = {"rule": "new", "from": "[b]", "to": "[a]"}
    assert merge(cases, "strays") == [[stray], [stray], []]


def test_history_shows_the_difference_and_restores(console, project):
    ok(project.upload(RULES.replace("hello", "hi")))
    console.open("history")
    expect(console.page.locator(".diff .gone code")).to_have_text(["hello"])
    expect(console.page.locator(".diff .added code")).to_have_text(["hi"])
    console.page.get_by_role("button", name="Revision 1").click()
    ok(project.upload(RULES.replace("hello", "howdy")))
    console.press("Restore…")
    expect(console.dialog.locator(".gone code")).to_have_text(["howdy"])
    console.accept("Restore")
    expect(console.page.get_by_role("heading", name="Revision 4")).to_be_visible()
    assert project.get("/rules").text == RULES


def test_a_suggested_rule_is_added_with_one_click(console, project):
    things = ["shoes", "a hat", "this coat", "the lamp", "my desk", "two chairs", "that sofa", "one bed"]
    project.teach({"refund": [f"refund {t}" for t in things], "order": [f"order {t}" for t in things]})
    console.open("suggestions")
    card = console.page.get_by_role("article").filter(has_text="refund")
    expect(card).to_contain_text("8 right")
    console.press("Add rule", card)
    expect(card).to_contain_text("Added")
    assert project.classify("refund everything")["intent"] == "refund"
