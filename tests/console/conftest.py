import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.console import Console

_NO_NETWORK_CHATTER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def server(servers):
    return servers("sqlite")


# Not for the whole session: while Playwright runs, its event loop keeps other tests from starting their own.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The console's tests need chromium on PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_NO_NETWORK_CHATTER)


@pytest.fixture
def console(browser, server, project):
    """Fails the test if a script throws or the content security policy blocks anything."""
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        console = Console(context.new_page(), server.url, project.name)
        yield console
        assert console.faults == []
