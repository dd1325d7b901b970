"""Follows the Dockerfile without Docker: each image becomes a folder with a new virtual environment.

Left out for their cost: bytecode, NVIDIA's libraries, and the download of torch, for which the tests' own
copy is linked in. The base image and the making of the user cannot be followed.
"""

import json
import os
import re
import shutil
import sys
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from tests.deploy.tools import PATH, ROOT, missing, need, run

VENV = "/opt/rulefuse"
_NOT_RUN = re.compile(r"^pip install .*\buv==|^useradd |nvidia-")
_NOT_SET = {"UV_COMPILE_BYTECODE", "UV_NO_CACHE"}


def instructions(target):
    """The (keyword, argument) pairs of a stage, after those of the stages that it is built on."""
    stages = {}
    for keyword, argument in re.findall(r"^([A-Z]+) (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE):
        if keyword == "FROM":
            parent, name = argument.split(" AS ")
            stages[name] = list(stages.get(parent, ()))
        else:
            stages[name].append((keyword, argument))
    return stages[target]


def variables(target):
    settings = (argument.split() for keyword, argument in instructions(target) if keyword == "ENV")
    return dict(pair.split("=", 1) for pairs in settings for pair in pairs)


@dataclass(frozen=True)
class Image:
    target: str
    venv: Path

    @property
    def command(self):
        return json.loads(dict(instructions(self.target))["CMD"])

    @property
    def packages(self):
        return {path.name.split("-")[0] for path in self.venv.glob("lib/*/site-packages/*.dist-info")}

    def environment(self, root):
        """Of a container whose own files are under `root`. Nothing of the tests' Python is within reach."""
        own = {"HOME": "/home", "TMPDIR": "/tmp"} | variables(self.target)
        for name, value in own.items():
            if value.startswith(VENV):
                own[name] = value.replace(VENV, str(self.venv)).replace("$PATH", "/usr/bin:/bin")
            elif value.startswith("/"):
                own[name] = f"{root}{value}"
                Path(own[name]).mkdir(parents=True, exist_ok=True)
        return own


class Builder:
    def __init__(self, folder):
        if sys.platform != "linux":
            missing("the images are for Linux")
        need("uv")
        self._folder = folder
        self._images = {}
        self.source = folder / "src"
        self.source.mkdir()
        # Should a step ask uv for torch, it gets none rather than gigabytes of CUDA.
        (folder / "excluded.txt").write_text("torch\n")

    def image(self, target):
        if target not in self._images:
            venv = self._folder / target
            self._follow(target, venv, done=set())
            self._images[target] = Image(target, venv)
        return self._images[target]

    def uv_environment(self, venv):
        return os.environ | {
            "PATH": PATH,
            "VIRTUAL_ENV": str(venv),
            "UV_EXCLUDE": str(self._folder / "excluded.txt"),
        }

    def _follow(self, stage, venv, done):
        """Stages that are copied into an image all work on the one environment, in place."""
        own = {
            name: v.replace(VENV, str(venv)) for name, v in variables(stage).items() if name not in _NOT_SET
        }
        for step in instructions(stage):
            if step in done:
                continue
            done.add(step)
            keyword, argument = step
            if keyword == "COPY":
                self._copy(*argument.split(), venv=venv, done=done)
            elif keyword == "RUN":
                self._run(argument, venv, self.uv_environment(venv) | own)

    def _copy(self, *words, venv, done):
        *sources, destination = words
        if sources[0].startswith("--from="):
            assert sources[1:] == [destination] == [VENV]
            self._follow(sources[0].removeprefix("--from="), venv, done)
            return
        for name in sources:
            assert f"!{name}" in (ROOT / ".dockerignore").read_text().splitlines()
            if (self.source / name).exists():
                continue
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, self.source / destination, ignore=lambda *_: ["__pycache__"])
            else:
                shutil.copy(ROOT / name, self.source / destination)

    def _run(self, command, venv, environment):
        if _NOT_RUN.search(command) or (command.startswith("uv build") and (self.source / "dist").exists()):
            return
        if "torch==" in command:
            _link_torch(venv, environment)
            return
        command = command.replace(f"uv venv {VENV}", f"uv venv --python '{sys.executable}' '{venv}'")
        assert VENV not in command
        run(command, shell=True, cwd=self.source, env=environment)


def _link_torch(venv, environment):
    torch = distribution("torch")
    # Where the tests' torch is a CUDA build, it finds NVIDIA's libraries beside its real folder.
    needs = [line for line in torch.requires if not re.search(r"extra ==|^(nvidia|cuda|triton)", line)]
    run(["uv", "pip", "install", *needs], env=environment)
    [packages] = venv.glob("lib/*/site-packages")
    for name in {line.split("/")[0] for line in torch.read_text("RECORD").splitlines()} - {".."}:
        (packages / name).symlink_to(torch.locate_file(name))
