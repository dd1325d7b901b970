"""The web console in a browser tab."""

from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.support.processes import ADMIN_KEY
from tests.support.project import ok

HOSTILE = '<img src=x onerror="alert(1)"><b>bold</b>'

_DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    for (const type of ["dragover", "drop"]) {
        document.body.dispatchEvent(new DragEvent(type, {dataTransfer, bubbles: true, cancelable: true}));
    }
}"""
_PLACE = """(element, words) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes(words));
    const [range, at] = [new Range(), walker.currentNode.data.indexOf(words)];
    range.setStart(walker.currentNode, at);
    range.setEnd(walker.currentNode, at + words.length);
    const {left, right, top, bottom} = range.getBoundingClientRect();
    return [left, right, (top + bottom) / 2];
}"""


class Console:
    def __init__(self, page, url, project):
        self.page, self.url, self.project = page, url, project
        self.faults = []
        self.main = page.get_by_role("main")
        self.dialog = page.get_by_role("dialog")
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._logged)

    def record_requests(self):
        urls = []
        self.page.on("request", lambda request: urls.append(request.url))
        return urls

    @contextmanager
    def slow(self, method, path):
        """Holds back the requests to a path below the project until the block ends."""
        held, address = [], f"{self.url}/projects/{self.project}{path}?"

        def hold(route):
            if route.request.method == method and held is not None:
                held.append(route)
            else:
                route.continue_()

        self.page.route(lambda url: url.startswith(address), hold)
        yield
        waiting, held = held, None
        for route in waiting:
            route.continue_()

    def saving(self):
        """A block that ends once the server has accepted a PUT."""
        return self.page.expect_response(lambda reply: reply.request.method == "PUT" and reply.ok)

    def _logged(self, message):
        # Chromium logs every refusal of the API and every lost connection, which tests provoke.
        refused = (
            "responded with a status of 4" in message.text or "ERR_INTERNET_DISCONNECTED" in message.text
        )
        refusal = refused and "/console/" not in message.location["url"]
        if message.type == "error" and not refusal:
            self.faults.append(message.text)

    def sign_in(self, key=ADMIN_KEY):
        self.page.goto(f"{self.url}/#key={key}")
        self.page.get_by_role("heading", level=1).wait_for()

    def open(self, name, **params):
        if self.page.url == "about:blank":
            self.sign_in()
        self.page.goto(f"{self.url}/#/{self.project}/{name}?{urlencode(params)}")
        self.page.locator(f'nav a[aria-current][href="#/{self.project}/{name}"]').wait_for()
        self.page.get_by_role("heading", level=1).wait_for()

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def press(self, name, within=None):
        """Waits for the button's last action to end, since a busy button ignores a click."""
        button = (within or self.page).get_by_role("button", name=name, exact=True).first
        button.and_(self.page.locator(":not([aria-busy], [aria-busy] [type=submit])")).click()

    def accept(self, name):
        """Presses a button of the open dialog, and waits for that dialog to go."""
        dialog = self.dialog.element_handle()
        self.press(name, self.dialog)
        dialog.wait_for_element_state("hidden")

    def await_job(self, outcome):
        failure = self.main.get_by_role("alert")
        outcome.or_(failure).wait_for(timeout=240_000)
        assert failure.all_inner_texts() == []

    def drop(self, filename, content):
        data = content.encode() if isinstance(content, str) else content
        self.page.evaluate(_DROP, [filename, list(data)])

    def select_words(self, within, words):
        """Drags the mouse from inside the first letter to inside the last, which asks for the entity."""
        within.scroll_into_view_if_needed()
        left, right, y = within.evaluate(_PLACE, words)
        self.page.mouse.move(left + 1, y)
        self.page.mouse.down()
        self.page.mouse.move(right - 1, y)
        self.page.mouse.up()
        expect(self.field("Entity")).to_be_focused()

    def toast(self, text):
        return self.page.locator(".toast").filter(has_text=text)


def stored(project):
    """The intent of each example."""
    return {row["text"]: row["intent"] for row in ok(project.get("/examples"))["examples"]}
