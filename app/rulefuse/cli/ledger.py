"""Remembers which content of a folder's files a server is known to have had.

That is how `pull` tells a file that is only out of date from one that was edited. The record lies in the data
folder, so nothing of it gets into git. Without one, `pull` overwrites nothing.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from rulefuse.cli.client import Client, Code, Failure
from rulefuse.data.artifacts import Files
from rulefuse.errors import InvalidInput
from rulefuse.formats.disk import write_whole
from rulefuse.server.settings import load_settings

VERSION = 1


@dataclass(frozen=True)
class Ledger:
    file: Path
    project: str
    digests: dict[str, str]

    @classmethod
    def open(cls, folder: Path, client: Client) -> "Ledger":
        name = sha256(os.fsencode(f"{client.url} {folder.resolve()}")).hexdigest()
        file = load_settings().data_dir / "folders" / f"{name}.json"
        try:
            record = json.loads(file.read_bytes())
        except (OSError, ValueError):
            record = {}
        known = record.get("version") == VERSION and folder.is_dir()
        if known and record["project"] == client.project:
            return cls(file, client.project, record["digests"])
        # A forgotten -p would send this bot to another project, and with --prune wipe that one.
        if known and client.named_project is None:
            raise Failure(
                f"This folder was last used with the project {record['project']}, not {client.project}. "
                "Say which you mean with --project.",
                Code.USAGE,
            )
        return cls(file, client.project, {})

    def knows(self, name: str, content: bytes) -> bool:
        return self.digests.get(name) == digest(content)

    def record(self, files: Files) -> None:
        digests = {name: digest(content) for name, content in files.items()}
        record = {"version": VERSION, "project": self.project, "digests": digests}
        # A build machine's home may be read-only, and a missing record errs on the safe side.
        with suppress(OSError, InvalidInput):
            self.file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.file.parent.mkdir(exist_ok=True)
            write_whole(self.file, json.dumps(record).encode())


def digest(content: bytes) -> str:
    """Git on Windows changes line ends, which is no edit."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()
