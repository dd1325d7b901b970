"""The checkout, the programs that only these tests need, and the commands of the deployment page."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# A trained bot, where the test is not about training.
BANK_ZIP = ROOT / "tests/store/released/format-2/bank.zip"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
# The environment in which `rulefuse` is the code under test.
OWN_INSTALL = {"PATH": PATH, "PYTHONPATH": str(ROOT / "app")}


def missing(reason):
    pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


def need(*programs):
    for program in programs:
        if not shutil.which(program, path=PATH):
            missing(f"{program} is not installed (.ci/run shows where to get it)")


def run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def documented(heading):
    """The first block of commands under a heading."""
    section = (ROOT / "docs/guides/deploying.md").read_text().split(f"# {heading}\n")[1]
    return re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
