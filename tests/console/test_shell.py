from playwright.sync_api import expect

from tests.support.console import HOSTILE
from tests.support.processes import ADMIN_KEY
from tests.support.project import ok

PAGES = (
    "overview playground connect rules suggestions lists history examples intents inbox training evaluation "
    "sequences settings"
)
BEYOND_THE_EDGE = """() => [...document.querySelectorAll("button, a, input, select")]
    .filter((control) => control.getBoundingClientRect().right > innerWidth)
    .map((control) => control.outerHTML)"""


def test_a_link_signs_in_and_leaves_its_key_nowhere(console):
    requests = console.record_requests()
    console.sign_in()
    console.page.reload()
    expect(console.region("Answers")).to_be_visible()
    assert ADMIN_KEY not in console.page.evaluate("navigation.entries().map((entry) => entry.url).join()")
    assert not [url for url in requests if ADMIN_KEY in url or not url.startswith(console.url)]
    assert console.page.context.cookies() == []

    console.press("Sign out")
    console.page.reload()
    expect(console.main).to_contain_text("admin.key")
    assert ADMIN_KEY not in console.page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_the_form_says_why_a_key_will_not_do_and_a_revoked_one_signs_out(console, server, project):
    bot, author = (
        ok(server.http.post("/keys", json={"role": role, "project": project.name}))
        for role in ("classify", "author")
    )
    console.page.goto(f"{console.url}/#/default/rules")
    for key, reason in [("wrong", "not valid"), (bot["key"], "role author")]:
        console.field("API key").fill(key)
        console.press("Sign in")
        expect(console.page.get_by_role("alert")).to_contain_text(reason)
    console.field("API key").fill(author["key"])
    console.press("Sign in")
    expect(console.field("Project").locator("option")).to_have_text([project.name])
    expect(console.main).to_contain_text(f"The project {project.name}.")

    console.open("rules")
    expect(console.region("Checks")).to_contain_text("Nothing to correct")
    ok(server.http.delete(f"/keys/{author['id']}"))
    console.field("Rule file").fill("# unsaved")
    expect(console.main).to_contain_text("unsaved edits are kept")
    console.field("API key").fill(f"{console.url}/#key={ADMIN_KEY}")
    console.press("Sign in")
    expect(console.field("Rule file")).to_have_value("# unsaved")


def test_a_project_is_created_configured_and_deleted(console, server, project):
    name = f"{project.name}-new"
    console.open("playground")
    console.press("New project")
    console.field("Name").fill(project.name)
    console.press("Create")
    expect(console.dialog).to_contain_text("already a project")
    console.field("Name").fill(name)
    zone = console.page.evaluate("Intl.DateTimeFormat().resolvedOptions().timeZone")
    expect(console.field("Time zone")).to_have_value(zone)
    console.field("Time zone").fill("Asia/Tokyo")
    console.accept("Create")
    expect(console.field("Project")).to_have_value(name)

    console.page.get_by_role("link", name="Settings").click()
    console.field("Keep classified messages").check()
    console.field("Language").fill("tr")
    ok(server.http.put(f"/projects/{name}", json={"threshold": 0.9}))
    console.project = name
    # Leaving drops no save, and the links follow a project that is still loading.
    with console.saving(), console.slow("GET", ""):
        console.press("Save the settings")
        console.field("Project").select_option(project.name)
        expect(console.main).to_contain_text(f"Of the project {project.name}.")
        console.field("Project").select_option(name)
        expect(console.page.get_by_role("link", name="Inbox")).to_have_attribute("href", f"#/{name}/inbox")
    saved = ok(server.http.get(f"/projects/{name}"))
    assert (saved["keep_messages"], saved["language"], saved["threshold"]) == (True, "tr", 0.9)
    assert saved["timezone"] == "Asia/Tokyo"

    ok(server.http.put(f"/projects/{name}", json={"retention_days": 5}))
    console.field("Language").fill("no such")
    console.page.set_viewport_size({"width": 380, "height": 500})
    console.press("Save the settings")
    expect(console.main.get_by_text("This must be a language tag")).to_be_in_viewport()
    console.field("Language").fill("tr")
    console.press("Save the settings")
    expect(console.field("Days to keep a message")).to_have_value("5")

    for purpose in ("old", "new"):
        console.press("New key")
        console.field("What it is for").fill(purpose)
        console.accept("Create")
        expect(console.main.get_by_role("row", name=f"{purpose} key_")).to_be_visible()
    console.press("Revoke…", console.main.get_by_role("row", name="old key_"))
    expect(console.dialog).to_contain_text("Revoke old?")
    console.accept("Revoke")
    expect(console.page.locator(".secret")).to_have_count(1)
    key = console.page.locator(".secret").inner_text()
    assert ok(server.http.post("/classify", json={"text": "x"}, headers={"Authorization": f"Bearer {key}"}))

    console.press("Delete…")
    console.field(f"Type {name} to confirm").fill(name)
    console.accept("Delete")
    expect(console.toast(f"The project {name} is deleted")).to_be_visible()
    expect(console.region("Answers")).to_be_visible()
    assert server.http.get(f"/projects/{name}").status_code == 404


def test_unsaved_settings_wait_on_their_page(console, project):
    console.open("settings")
    for label in ("Mask personal data", "Learn at once"):
        console.field(label).uncheck()
    console.open("rules")
    expect(console.toast("are not saved")).to_be_visible()
    console.open("settings")
    expect(console.main).to_contain_text("These changes are not saved yet")
    console.press("Save the settings")
    expect(console.main).not_to_contain_text("not saved yet")
    assert ok(project.get()).items() >= {"mask": False, "instant_learning": False}.items()
    console.field("Mask personal data").check()
    console.press("Discard")
    expect(console.field("Mask personal data")).not_to_be_checked()


def test_deleting_a_project_with_its_own_key_ends_in_a_confirmation(console, server, project):
    console.sign_in(ok(server.http.post("/keys", json={"role": "admin", "project": project.name}))["key"])
    console.open("settings")
    console.press("Delete…")
    console.field(f"Type {project.name} to confirm").fill(project.name)
    console.accept("Delete")
    expect(console.main).to_contain_text(f"The project {project.name} is deleted")
    expect(console.page.get_by_role("alert")).to_have_count(0)


def test_every_page_of_a_blank_project_opens(console):
    for name in PAGES.split():
        console.open(name)
        expect(console.page.locator(".loading")).to_have_count(0)
        expect(console.page.get_by_role("alert")).to_have_count(0)
    console.page.goto(f"{console.url}/#/../rules")
    expect(console.main).to_contain_text("no project named")
    console.page.get_by_role("link", name="Examples").click()
    expect(console.page.get_by_role("heading", name="Examples", exact=True)).to_be_visible()


def test_hostile_text_stays_text_and_fits_a_narrow_window(console, project):
    long = "w" * 300
    ok(project.post("/rules", json={"intent": HOSTILE, "pattern": "bold"}))
    ok(project.put("/lists/things", json={"entries": [{"value": HOSTILE, "synonyms": [HOSTILE]}, long]}))
    ok(project.post("/rules", json={"intent": HOSTILE, "pattern": "@things"}))
    ok(project.post("/messages", json={"texts": [f"{HOSTILE} {long}"]}))
    project.teach({HOSTILE: [HOSTILE, long]})
    console.page.set_viewport_size({"width": 380, "height": 700})
    for name in ("playground", "rules", "lists", "history", "examples", "intents", "inbox", "connect"):
        console.open(name, text=f"{HOSTILE} {long}", line=2)
        expect(console.main).to_contain_text("<b>bold</b>")
        expect(console.page.locator(".loading")).to_have_count(0)
        expect(console.main.locator("img, b")).to_have_count(0)
        assert console.page.evaluate("document.documentElement.scrollWidth") <= 380, name
        assert console.page.evaluate(BEYOND_THE_EDGE) == []
