"""The manual's links lead somewhere, and its tutorial does what it shows."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "rules/README.md"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(folder, link):
    path, _, anchor = link.partition("#")
    return (folder / path).exists() and (not anchor or anchor in anchors(folder / path))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    links = re.findall(r"\]\((?!https?:)(.*?)\)", re.sub(r"`.*?`", "", prose(page)))
    whole = [page.name + link if link.startswith("#") else link for link in links]
    assert [link for link in whole if not resolves(page.parent, link)] == []


def test_every_page_that_the_code_names_exists():
    folders = ("app", "benchmarks", "deploy", "examples", "models")
    kinds = (".py", ".js", ".toml", ".rules", ".yml")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.suffix in kinds]
    files += [ROOT / name for name in (".env.example", "docker-compose.yml", "Dockerfile")]
    named = {link for file in files for link in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text())}
    assert named and [link for link in named if not resolves(ROOT, link)] == []


def on_a_terminal(script, **options):
    """What the commands print for a person, without colours."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(["bash", "-ec", script], stdout=theirs, stderr=subprocess.PIPE, **options) as shell:
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", 0) as terminal:  # Linux ends it with an error.
            while chunk := terminal.read(4096):
                shown += chunk
        assert shell.wait() == 0, shell.stderr.read().decode()
    return re.sub(r"\x1b\[[\d;]*m|\r", "", shown.decode())


def steady(output):
    """Without the model's confidence and its other guesses, which vary with the CPU."""
    return re.sub(r"\d\.\d\d(?=, by model)|^  guesses .*\n", "", output, flags=re.MULTILINE)


@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(deploy, tmp_path):
    deployment = deploy(encoder=None, admin_key=None)  # Its claims take a knowledge of English.
    server = deployment.serve()
    env = deployment.environment(url=server.url) | {"no_proxy": "127.0.0.1"}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    blocks = BLOCK.findall((ROOT / "docs/tutorial.md").read_text())
    script = "echo; echo ---\n".join(text if kind == "sh" else "" for kind, text in blocks)
    script = script.replace("curl -s http://127.0.0.1:8000", f"curl -s {server.url}")
    printed = on_a_terminal(script, cwd=tmp_path, env=env).split("\n---\n")
    shown = [(text, printed[at - 1]) for at, (kind, text) in enumerate(blocks) if kind == "text"]
    assert len(shown) >= 5
    for expected, output in shown:
        assert steady(expected) in steady(output)
    assert any('"intent":"confirm_cancel"' in output for output in printed)
