import random
import re

from playwright.sync_api import expect

from tests.support.console import stored
from tests.support.processes import wait_until
from tests.support.project import ok


def annotations(project, text):
    [row] = ok(project.get("/examples", params={"text": text}))["examples"]
    return [
        (annotation["name"], text[annotation["start"] : annotation["end"]]) for annotation in row["entities"]
    ]


def test_examples_are_added_found_changed_and_deleted(console, project):
    project.teach({"other": ["hello"]})
    console.open("examples")
    console.press("Add examples")
    console.field("Texts, one a line").fill(" \n")
    console.field("Intent").fill("greet")
    console.press("Save")
    expect(console.dialog).to_contain_text("This is empty.")
    console.field("Texts, one a line").fill("hello\n\ntell a joke\nbye\n")
    expect(console.dialog).to_contain_text("This makes a new intent")
    console.accept("Save")
    console.accept("Keep only this intent")
    console.field("Search").fill("joke")
    expect(console.main.locator("tbody tr")).to_have_text([re.compile("tell a joke")])
    console.press("Edit")
    console.field("Out of scope").check()
    # As when a search that was typed just before ends: the table is drawn anew behind the dialog.
    opener = console.main.locator("[aria-label=Edit]").element_handle()
    console.main.locator("[type=search]").dispatch_event("input")
    opener.wait_for_element_state("hidden")
    console.accept("Save")
    expect(
        console.main.get_by_role("row", name="out of scope").get_by_role("button", name="Edit")
    ).to_be_focused()
    console.field("Search").fill("bye")
    console.press("Delete", console.main.get_by_role("row", name="bye"))
    console.accept("Delete")
    assert stored(project) == {"hello": "greet", "tell a joke": None}
    assert ok(project.get())["examples"] == 2


def test_rows_are_changed_in_bulk_and_intents_merged(console, project):
    project.teach({"greet": ["HEY", "hey", "yo"], "filler": [f"filler {n}" for n in range(60)]})
    console.open("examples")
    console.field("Select HEY").check()
    console.press("Set aside as tests")
    expect(console.main.get_by_role("row", name="not learnt")).to_contain_text("hey")
    console.field("Select yo").check()
    console.field("Select filler 1").click(modifiers=["Shift"])
    console.press("Relabel…")
    console.field("Intent").fill("misc")
    console.accept("Relabel")
    assert [text for text, intent in stored(project).items() if intent == "misc"] == [
        "yo",
        "filler 0",
        "filler 1",
    ]
    console.press("Undo", console.toast("Relabelled 3"))
    wait_until(lambda: "misc" not in stored(project).values())

    console.field("Search").fill("filler")
    expect(console.main).to_contain_text("60 examples")
    console.field("Select the page").check()
    console.press("Select all 60")
    console.press("Delete…")
    console.accept("Delete")
    assert list(stored(project)) == ["HEY", "hey", "yo"]

    project.teach({"hello": ["hello"]})
    console.open("intents")
    console.press("Rename or merge…")
    console.field("New name").fill("hello")
    expect(console.dialog).to_contain_text("This merges greet into hello")
    console.accept("Save")
    assert set(stored(project).values()) == {"hello"}


def test_entities_are_annotated_by_selecting_words_and_follow_an_edit(console, project):
    text = "🎉 fly to New York today"
    ok(project.upload("entity: (?<when> @date)\n[trip]\nto (?<city> rome)\n"))
    project.teach({"trip": [text], "greet": ["go to Rome tomorrow"]})
    console.open("examples")
    console.select_words(console.main.locator(".annotatable").first, "ew Yo")
    console.field("Entity").fill("city")
    console.page.keyboard.press("Enter")
    expect(console.main.locator("mark.entity")).to_have_text("New York")
    assert annotations(project, text) == [("city", "New York")]

    with console.slow("POST", "/entities/guess"):
        console.press("Edit")
        console.field("Text").fill(text := "please fly to New York today")
    console.press("Take the guesses", console.dialog)
    console.accept("Save")
    assert annotations(project, text) == [("city", "New York"), ("when", "today")]

    console.open("playground", text=" Go to Rome tomorrow", now="2022-03-15T09:00")
    expect(console.region("Entities")).to_contain_text("2022-03-16")
    console.select_words(console.region("Answer").locator(".sentence"), "Go")
    expect(console.field("Words")).to_have_value("go")
    console.page.keyboard.type("verb\n")
    expect(console.field("Intent")).to_have_value("greet")
    console.press("trip", console.dialog)
    console.press("Take the guesses")
    console.accept("Save")
    assert stored(project)["go to Rome tomorrow"] == "trip"
    assert {("verb", "go"), ("when", "tomorrow")} <= set(annotations(project, "go to Rome tomorrow"))


def test_the_inbox_is_worked_off_by_keyboard(console, project):
    ok(project.upload("[greet]\nhello\n[check_balance]\nbalance\n"))
    project.teach({"greet": ["hi"]})
    # None is a random sample, so they come in this order.
    texts = ["asdfg", "tell a joke", "send my parcel", "funds", "hello all", "hi"]
    ok(project.post("/messages", json={"texts": texts}))
    keyboard, opened = console.page.keyboard, console.page.get_by_role("article")
    console.open("inbox")
    expect(opened).to_contain_text("asdfg")
    expect(console.page.get_by_role("link", name="Inbox")).to_have_text("Inbox5")

    console.page.context.set_offline(True)
    keyboard.press("o")
    expect(console.main).to_contain_text("Not saved: asdfg")
    console.page.context.set_offline(False)
    for key in "oxouuuxjkjko":
        keyboard.press(key)
    expect(console.main).to_contain_text("Labelled tell a joke")
    console.select_words(opened.locator(".annotatable"), "parcel")
    keyboard.type("thing\n/track box\n")
    expect(opened).to_contain_text("There is no intent track box.")
    keyboard.type("\n/check_bal\n\n1")
    expect(console.main).to_contain_text("Nothing to review")
    expect(console.page.get_by_role("link", name="Inbox")).to_have_text("Inbox")
    assert stored(project) == {
        "hi": "greet",
        "tell a joke": None,
        "send my parcel": "track box",
        "funds": "check_balance",
        "hello all": "greet",
    }
    assert annotations(project, "send my parcel") == [("thing", "parcel")]


def test_a_topic_of_refused_messages_becomes_an_intent_in_one_step(console, project):
    gifts = ["buy gift card", "gift card prices", "can i buy a gift card"]
    ok(project.upload("entity: (?<kind> gift)\n"))
    example = {"text": "debit", "intent": "pay", "entities": [{"name": "kind", "start": 0, "end": 5}]}
    ok(project.post("/examples", json={"examples": [example]}))
    ok(project.post("/messages", json={"texts": ["are you open on sunday", "open this sunday", *gifts]}))
    console.open("inbox", view="topics")
    expect(console.main.locator("mark.guess")).to_have_count(3)
    console.field(gifts[1]).uncheck()
    console.press("Make an intent of 2")
    expect(console.main).to_contain_text("Labelled 2 messages as gift_card")
    assert stored(project) == {"debit": "pay", gifts[0]: "gift_card", gifts[2]: "gift_card"}
    assert annotations(project, gifts[0]) == []


def test_a_annotation_keeps_its_words_through_any_edit_elsewhere(console):
    rng, cases = random.Random(0), []
    for _ in range(300):
        before, after, other = (
            " ".join(rng.choices(["a", "to", "🎉", "R"], k=rng.randrange(4))) for _ in "123"
        )
        new = rng.choice([f"{other} Rome {after}", f"{before} Rome {other}", f"{other} Rome"])
        cases.append([[{"start": len(before) + 1, "end": len(before) + 5}], f"{before} Rome {after}", new])
    console.sign_in()
    script = "cases => import('./console/ui/annotator.js').then(m => cases.map(c => m.moved(...c)))"
    for (_, old, new), [annotation] in zip(cases, console.page.evaluate(script, cases), strict=True):
        assert new[annotation["start"] : annotation["end"]] == "Rome", (old, new)


def test_the_keyboard_annotates_whole_words_and_chooses_among_several(console, project):
    project.teach({"book": ["table at 12 for 2, room 2"]})
    console.open("examples")
    console.press("Edit")
    for name, presses in (("room", 1), ("guests", 0)):
        console.press("Annotate words…")
        console.field("Words").fill("2")
        expect(console.field("Which of them").locator("option")).to_have_count(2)
        for _ in range(presses):
            console.field("Which of them").press("ArrowDown")
        console.field("Entity").fill(name)
        console.field("Entity").press("Enter")
    console.accept("Save")
    [row] = ok(project.get("/examples"))["examples"]
    assert [(mark["name"], mark["start"]) for mark in row["entities"]] == [("guests", 16), ("room", 24)]
