import json
import shutil
import subprocess
import sys

import yaml
from playwright.sync_api import expect

from tests.support.project import ok

AWKWARD = """it's "$HOME" `id` \\ $(id) 🎉 hello"""


def test_an_author_connects_a_bot_with_the_requests_as_they_are_shown(console, server, project):
    ok(project.upload("[greet]\nhello\n"))
    project.teach({"greet": [AWKWARD]})
    console.sign_in(ok(server.http.post("/keys", json={"role": "author"}))["key"])
    console.open("overview")
    expect(console.region("Next step: train")).to_be_visible()
    console.page.get_by_role("link", name="Connect your bot").click()
    console.press("New key")
    console.accept("Create")
    expect(console.page.locator(".secret")).to_be_visible()

    def shown(tab):
        console.page.get_by_role("tab", name=tab).click()
        return console.page.locator("pre").text_content()

    def run(*command):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert run(sys.executable, "-c", shown("Python")).startswith("greet 1.0")
    nlu = yaml.safe_load(shown("Rasa"))["nlu"]
    reply = server.http.post(f"{nlu['url']}/model/parse", params={"token": nlu["token"]}, json={"text": "eh"})
    assert ok(reply)["intent"]["name"] == "nlu_fallback"
    console.open("overview")
    expect(console.region("Answers")).to_contain_text("2 answersBy a rule 50.0%By the model 0%Fallback 50.0%")

    console.open("connect")
    if shutil.which("curl"):
        assert json.loads(run("sh", "-c", shown("curl")))["text"] == AWKWARD
    if shutil.which("node"):
        assert run("node", "--input-type=module", "-e", shown("JavaScript")).startswith("greet 1")
