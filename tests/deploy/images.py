"""Builds and runs the Dockerfile's images with Buildah, which needs no engine.

Nothing is pulled. Debian with its own Python, from debootstrap, takes the base image's name.
"""

import os
import re
import shutil
import sys
from pathlib import Path

from tests.deploy.tools import PATH, ROOT, missing, need, run

_CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"
_PACKAGES = "python3,python3-pip,python-is-python3,ca-certificates"
# How this machine reaches its packages.
_PASSED_ON = re.compile(r"(PIP|UV)_.*(INDEX|INDEX_URL|CERT|TIMEOUT)|SSL_CERT_FILE|(?i:(https?|no)_proxy)")


def instructions(target):
    """The (keyword, argument) pairs of a stage, after those of the stages that it is built on."""
    stages = {}
    for keyword, argument in re.findall(r"^([A-Z]+) (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE):
        if keyword == "FROM":
            parent, name = argument.split(" AS ")
            stages[name] = list(stages.get(parent, [(keyword, parent)]))
        else:
            stages[name].append((keyword, argument))
    return stages[target]


def variables(target):
    settings = (argument.split() for keyword, argument in instructions(target) if keyword == "ENV")
    return dict(pair.split("=", 1) for pairs in settings for pair in pairs)


class Buildah:
    """Keeps its images and containers in `folder`, apart from the machine's own."""

    def __init__(self, folder):
        if sys.platform != "linux" or os.geteuid():
            missing("debootstrap needs root on Linux")
        need("buildah", "debootstrap")
        self._folder = folder
        self.environment = os.environ | {"PATH": PATH, "BUILDAH_ISOLATION": "chroot"}
        self.command = ["buildah", "--root", folder / "images", "--runroot", folder / "run"]

    def __call__(self, *arguments):
        return run([*self.command, *arguments], env=self.environment).strip()

    def make_base(self):
        root = self._folder / "base"
        bootstrap = ["debootstrap", "--variant=minbase", f"--include={_PACKAGES}", "bookworm", root]
        run(bootstrap, env=self.environment)
        [managed] = root.glob("usr/lib/python3*/EXTERNALLY-MANAGED")
        managed.unlink()
        shutil.rmtree(root / "var/cache/apt")
        shutil.copy(f"/{_CERTIFICATES}", root / _CERTIFICATES)
        container = self("from", "scratch")
        self("copy", container, root, "/")
        settings = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
        settings["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin"
        self("config", *(f"--env={name}={value}" for name, value in settings.items()), container)
        self("commit", "--rm", container, dict(instructions("base"))["FROM"])

    def container(self, target):
        """Builds the image, and makes a container of it."""
        options = ["--build-arg=BYTECODE=0"]
        if (wheels := os.environ.get("PIP_FIND_LINKS")) and Path(wheels).is_dir():
            options += [f"--volume={wheels}:/wheels:ro", "--build-arg=TORCH_SOURCE=--find-links /wheels"]
        self("build", "--pull-never", "--target", target, "--tag", target, *options, ROOT)
        return self("from", "--pull-never", target)

    def close(self):
        self("rm", "--all")
        self("rmi", "--all", "--force")
