from playwright.sync_api import expect

from tests.support.console import stored
from tests.support.project import Project, ok


def entries(project):
    return {entry["value"]: entry["synonyms"] for entry in ok(project.get("/lists/city"))["entries"]}


def test_a_dropped_file_is_previewed_imported_and_exported_again(console, project):
    console.open("examples")
    rows = "".join(f"message number {n},intent_{n % 3}\n" for n in range(60))
    console.drop("bot.csv", f"text,intent\n{rows}message number 0,intent_1\n")
    expect(console.dialog).to_contain_text("61 examples of 3 intents")
    expect(console.dialog).to_contain_text("1 text under several intents")
    assert stored(project) == {}
    console.accept(f"Import into {project.name}")
    console.press("Next")
    expect(console.main).to_contain_text("51–61 of 61")

    console.press("Export…")
    with console.page.expect_download() as download:
        console.accept("Download")
    assert download.value.path().read_bytes() == project.get("/export?format=zip").content

    console.page.locator("[type=file]").set_input_files(
        {"name": "broken.json", "mimeType": "application/json", "buffer": b'{"a": [1,'}
    )
    expect(console.dialog.get_by_role("alert")).to_contain_text("JSON")


def test_columns_and_the_encoding_are_confirmed_and_a_zip_can_replace(console, server, project):
    console.open("examples")
    rows = "hello there,grüß dich,greet\nbye for now,bis sehr bald,leave\n"
    console.drop("two.csv", f"english,german,kind\n{rows}".encode("mac_roman"))
    console.field("Column of intents").select_option("3")
    console.field("Column of texts").select_option("2")
    console.field("The first row is a header").check()
    console.field("Encoding").select_option("mac_roman")
    console.accept(f"Import into {project.name}")
    assert stored(project) == {"grüß dich": "greet", "bis sehr bald": "leave"}

    other = Project(server.http)
    other.teach({"greet": ["hallo"]})
    console.drop("bot.zip", other.get("/export?format=zip").content)
    console.field("How to import").select_option("replace")
    expect(console.dialog.get_by_role("group").filter(has_text="To be deleted")).to_contain_text(
        "bis sehr bald"
    )
    project.teach({"greet": ["moin"]})
    console.press(f"Import into {project.name}")
    expect(console.dialog).to_contain_text("has changed since the preview")
    expect(console.dialog).to_contain_text("moin")
    console.accept(f"Import into {project.name}")
    assert stored(project) == {"hallo": "greet"}


def test_a_table_becomes_a_list_whose_edits_can_be_undone_and_keep_other_peoples(console, project):
    console.open("lists")
    towns = "".join(f"town {n},\n" for n in range(60))
    console.drop("city.csv", f"city,synonym\nZürich,Züri\n{towns}Boston,beantown\n".encode("latin-1"))
    expect(console.dialog).to_contain_text("62 entries")
    console.accept("Import")
    assert (entries(project)["Zürich"], stored(project)) == (["Züri"], {})

    console.press("Next")
    ok(project.patch("/lists/city", json={"add": ["A | B"]}))
    boston = console.main.get_by_role("row", name="Boston")
    boston.get_by_role("button", name="Delete").dblclick()
    expect(boston).to_have_count(0)
    expect(console.main).to_contain_text("51–62 of 62")
    expect(console.main.get_by_role("row", name="A | B").get_by_role("button", name="Delete")).to_be_focused()
    console.press("Undo")
    expect(boston).to_contain_text("beantown")
    expect(console.main.locator(":focus")).to_have_accessible_name("Delete")

    console.press("Add entries")
    console.field("Entries, one a line").fill("boston")
    console.page.keyboard.press("Escape")
    console.page.keyboard.press("Escape")
    console.accept("Add")
    expect(console.toast("1 joined an entry")).to_be_visible()
    assert len(entries(project)) == 63

    ok(project.upload("[trip]\nto @city\n"))
    console.press("Delete list…")
    console.accept("Delete")
    expect(console.dialog.get_by_role("link")).to_have_text(["line 2"])


def test_a_list_takes_a_built_in_values_name_only_after_asking(console, project):
    console.open("lists")
    console.press("New list")
    console.field("Name").fill("money")
    console.field("Entries, one a line").fill("cash\nCash | coins")
    question = console.page.get_by_role("dialog", name="Replace the built-in @money?")
    console.press("Create")
    console.press("Cancel", question)
    expect(console.dialog).to_contain_text("Choose another name")
    assert ok(project.get("/lists"))["lists"] == []
    console.press("Create")
    console.press("Replace it", question)
    expect(console.toast('"Cash" was joined to the entry "cash"')).to_be_visible()
