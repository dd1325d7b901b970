"""The compose files, as Docker Compose itself reads them."""

import json
import re
import shutil
import subprocess

from tests.deploy.tools import PATH, ROOT, missing
from tests.support.processes import ADMIN_KEY

PASSWORD = "p@ss/w:o#r?d $HOME 100%"
SECRETS = {"POSTGRES_PASSWORD": PASSWORD, "RULEFUSE_ADMIN_KEY": ADMIN_KEY}


def configure(folder, settings, gpu=False):
    """Runs `config` on a copy, whose .env is .env.example with `settings` filled in."""
    for path in ROOT.glob("docker-compose*.yml"):
        shutil.copy(path, folder)
    shutil.copytree(ROOT / "deploy", folder / "deploy", dirs_exist_ok=True)
    example = (ROOT / ".env.example").read_text()
    if gpu:
        example = re.sub(r"(?m)^#(?=COMPOSE_FILE=)", "", example)
    (folder / ".env").write_text(example + "".join(f"{name}='{value}'\n" for name, value in settings.items()))
    return _compose("config", "--format", "json", cwd=folder)


def services(folder, gpu=False, **settings):
    done = configure(folder, SECRETS | settings, gpu)
    assert (done.returncode, done.stderr) == (0, "")
    # The output is itself a compose file, in which a dollar sign is doubled.
    return json.loads(done.stdout.replace("$$", "$"))["services"]


def _compose(*arguments, cwd):
    options = {"env": {"PATH": PATH}, "cwd": cwd, "capture_output": True, "text": True}
    for program in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(program[0], path=PATH):
            # Compose 1, which Debian 12 has under the same name, cannot read these files.
            version = subprocess.run([*program, "version"], **options).stdout
            if version.startswith("Docker Compose"):
                return subprocess.run([*program, *arguments], **options)
    return missing("Docker Compose 2 or later is not installed (conda-forge: docker-compose)")
