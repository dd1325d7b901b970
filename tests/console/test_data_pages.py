from io import BytesIO
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.support.console import HOSTILE
from tests.support.formats import zipped
from tests.support.processes import wait_until
from tests.support.project import BANK, ok


def stored(project):
    return {row["text"]: row["intent"] for row in ok(project.get("/examples"))["examples"]}


def test_a_dropped_file_is_imported_with_a_report_and_exported_again(console, project):
    console.open("examples")
    rows = "".join(f"message number {n},intent_{n % 3}\n" for n in range(60))
    console.drop("bot.csv", f"text,intent\n{rows}message number 0,intent_1\n")
    expect(console.dialog).to_contain_text("61 examples of 3 intents")
    expect(console.dialog).to_contain_text("1 text under several intents")
    console.accept("Done")
    console.press("Next")
    expect(console.main).to_contain_text("51–61 of 61")

    console.press("Export…")
    with console.page.expect_download() as download:
        console.accept("Download")
    assert download.value.path().read_bytes() == project.get("/export?format=csv").content

    console.page.locator("[type=file]").set_input_files(
        {"name": "broken.json", "mimeType": "application/json", "buffer": b'{"a": [1,'}
    )
    expect(console.dialog).to_contain_text("Could not import broken.json")


def test_ambiguous_columns_are_asked_for(console, project):
    console.open("examples")
    rows = "hello there,guten tag,greet\nbye for now,bis sehr bald,leave\nhi to you,hallo du da,greet\n"
    console.drop("two.csv", f"english,german,kind\n{rows}")
    console.field("Column of texts").select_option("2")
    console.field("Column of intents").select_option("3")
    console.accept(f"Import into {project.name}")
    expect(console.dialog).to_contain_text("Imported two.csv")
    assert stored(project) == {"guten tag": "greet", "bis sehr bald": "leave", "hallo du da": "greet"}


def test_examples_are_added_found_changed_and_deleted(console, project):
    console.open("examples")
    console.press("Add examples")
    console.field("Texts, one a line").fill("hello\n\ntell a joke\nbye\n")
    console.field("Intent").fill("greet")
    console.accept("Save")
    console.field("Search").fill("joke")
    expect(console.main.locator("tbody tr")).to_have_count(1)
    console.press("Edit")
    console.field("Out of scope").check()
    console.accept("Save")
    console.field("Search").fill("bye")
    console.press("Delete", console.main.get_by_role("row", name="bye"))
    console.accept("Delete")
    assert stored(project) == {"hello": "greet", "tell a joke": None}


def test_a_dropped_text_file_becomes_a_list_and_edits_keep_other_peoples(console, project):
    console.open("lists")
    console.drop("city.txt", "Boston\r\nNew York\tnyc\r\n")
    console.accept("Create")
    boston = console.main.get_by_role("row", name="Boston")
    expect(boston).to_be_visible()
    entries = ok(project.get("/lists/city"))["entries"]
    ok(project.put("/lists/city", json={"entries": [*entries, "A | B"]}))
    boston.get_by_role("button", name="Delete").dblclick()
    expect(boston).to_have_count(0)
    assert ok(project.get("/lists/city"))["entries"] == [
        {"value": "New York", "synonyms": ["nyc"]},
        {"value": "A | B", "synonyms": []},
    ]


def test_the_inbox_is_worked_off_by_keyboard_after_one_fetch(console, project):
    ok(project.upload("[greet]\nhello\n"))
    ok(project.post("/messages", json={"texts": ["qwerty", "tell a joke", "send my parcel", "hello you"]}))
    keyboard, opened = console.page.keyboard, console.page.get_by_role("article")
    requests = console.record_requests()
    console.open("inbox")
    expect(opened).to_contain_text("qwerty")
    for key in "ouxjkjko/":
        keyboard.press(key)
    keyboard.type("track box\n")
    keyboard.press("1")
    expect(console.main).to_contain_text("Nothing to review")
    console.open("examples")
    wait_until(lambda: ok(project.get())["messages"] == 0)
    assert stored(project) == {"tell a joke": None, "send my parcel": "track box", "hello you": "greet"}
    assert len([url for url in requests if "/inbox?" in url]) == 1


def test_the_matrix_of_many_intents_opens_onto_the_wrong_examples(console, project):
    ok(project.upload("".join(f"[intent{n}]\nword{n}\n" for n in range(150))))
    project.teach(
        {f"intent{n}": [f"word{n}", f"word{(n + 1) % 150} {HOSTILE}"] for n in range(150)}, test=True
    )
    console.open("evaluation")
    console.press("Evaluate")
    expect(console.main).to_contain_text("Showing 16 of 150 intents")
    console.field("Intent to look at").select_option("intent140")
    console.press("intent140 answered as intent141: 1")
    expect(console.region("Wrong answers").get_by_role("link")).to_have_text([f"word141 {HOSTILE}"])


def test_training_is_cancelled_followed_and_rolled_back(console, project):
    project.teach(BANK)
    console.open("training")
    console.field("Recipe").select_option("word")
    console.press("Train")
    expect(console.page.get_by_role("progressbar")).to_be_visible()
    console.press("Cancel")
    expect(console.page.get_by_text("The training was cancelled.")).to_be_visible()
    for model in (1, 2):
        console.press("Train")
        console.await_job(console.page.get_by_role("row", name=f"{model} live"))

    project.teach({"balance": ["funds left"]})
    console.press("Roll back")
    expect(console.main).to_contain_text("Model 1 is out of date")
    assert project.classify("my balance")["model"] == 1
    console.open("playground", text="🎉 my balance")
    expect(console.region("The model alone").locator("mark")).to_have_text(["🎉", "my", "balance"])


def test_a_sequence_model_is_trained_tried_and_rolled_back(console, project):
    console.open("sequences")
    console.press("Train a model…")
    console.field("Name").fill("shapes")
    console.field("Task").select_option("classify")
    console.field("Sequences, one a line").fill("a b a")
    console.press("Train")
    expect(console.dialog).to_contain_text("has no label")
    console.field("Sequences, one a line").fill("ABA: a b a\nABA: c d c\nABB: a b b\nABB: c d d")
    console.accept("Train")
    console.await_job(console.field("Tokens"))
    # A copy that differs by a space is a second version, and spares a second training.
    with ZipFile(BytesIO(project.get("/export?format=zip").content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    files["models/0/manifest.json"] += b" "
    project.restore(zipped(files))
    console.page.reload()
    expect(console.region("shapes")).to_contain_text("version 2")
    console.field("Tokens").fill("x y x")
    # The answer moves the button.
    expect(console.region("shapes").get_by_role("status")).to_be_visible()
    console.press("Roll back")
    expect(console.region("shapes")).to_contain_text("version 1")
    answer = ok(project.post("/sequences/shapes/classify", json={"tokens": ["x", "y", "x"]}))
    assert answer["model"] == 1
    expect(console.region("shapes").get_by_role("status")).to_have_text(f"xyx→{answer['label']}")
