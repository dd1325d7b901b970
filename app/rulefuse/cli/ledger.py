"""Remembers what a folder and a project held at their last `pull` or `push`.

That is how both commands tell an edit from what is only out of date. The record lies in the data folder, so
nothing of it gets into git. Without one, `pull` overwrites nothing.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from rulefuse.cli.client import Client, Code, Failure
from rulefuse.data.artifacts import Files
from rulefuse.errors import InvalidInput
from rulefuse.formats import folder
from rulefuse.formats.contents import Contents
from rulefuse.formats.decode import decode
from rulefuse.formats.disk import write_whole
from rulefuse.server.settings import load_settings

VERSION = 1
# Without the messages, which may be users' own words and do not belong in git.
SYNCED = (folder.MANIFEST, folder.RULES, folder.LISTS, folder.EXAMPLES)


@dataclass(frozen=True)
class Ledger:
    """`digests` are of the files that the server took whole. `states` has the `folder` and the `server`."""

    file: Path
    project: str
    digests: dict[str, str]
    states: dict[str, dict[str, str]]

    @classmethod
    def open(cls, path: Path, client: Client, project_created: str) -> "Ledger":
        """The states do not count for a project that has been deleted and made again since."""
        name = sha256(os.fsencode(f"{client.url} {path.resolve()}")).hexdigest()
        file = load_settings().data_dir / "folders" / f"{name}.json"
        try:
            record = json.loads(file.read_bytes())
        except (OSError, ValueError):
            record = {}
        known = record.get("version") == VERSION and path.is_dir()
        if known and record["project"] == client.project:
            same = record.get("project_created") == project_created
            return cls(file, client.project, record["digests"], record.get("states", {}) if same else {})
        # A forgotten -p would send this bot to another project, and wipe that one's rules.
        if known and client.named_project is None:
            raise Failure(
                f"This folder was last used with the project {record['project']}, not {client.project}. "
                "Say which you mean with --project.",
                Code.USAGE,
            )
        return cls(file, client.project, {}, {})

    def knows(self, name: str, content: bytes) -> bool:
        return self.digests.get(name) == digest(content)

    def state(self, side: str) -> Contents | None:
        texts = self.states.get(side)
        return folder.from_files({name: text.encode() for name, text in texts.items()}) if texts else None

    def record(self, whole: Files, local: Contents, server: Contents, project_created: str) -> None:
        record = {
            "version": VERSION,
            "project": self.project,
            "project_created": project_created,
            "digests": {name: digest(content) for name, content in whole.items()},
            "states": {"folder": _texts(local), "server": _texts(server)},
        }
        # A build machine's home may be read-only, and a missing record errs on the safe side.
        with suppress(OSError, InvalidInput):
            self.file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.file.parent.mkdir(mode=0o700, exist_ok=True)
            write_whole(self.file, json.dumps(record).encode())


def digest(content: bytes) -> str:
    """Git on Windows changes line ends, which is no edit."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def taken_whole(files: Files, bot: Contents) -> dict[str, bytes]:
    """The pushed files of which the server kept everything: it keeps no skipped line and no unknown field."""
    kept = folder.to_files(bot)
    return {
        name: files[name]
        for name in SYNCED
        if name in files and (name == folder.RULES or _values(name, files[name]) == _values(name, kept[name]))
    }


def same(name: str, one: bytes, other: bytes) -> bool:
    """A manifest that differs only in its format's version holds no edit."""
    return digest(one) == digest(other) or (
        name == folder.MANIFEST and _values(name, one) == _values(name, other)
    )


def _texts(bot: Contents) -> dict[str, str]:
    files = folder.to_files(
        Contents(
            language=bot.language,
            settings=bot.settings,
            rules=bot.rules,
            lists=bot.lists,
            examples=bot.examples,
        )
    )
    return {name: files[name].decode() for name in SYNCED}


def _values(name: str, content: bytes) -> list[Any] | None:
    try:
        if name == folder.MANIFEST:
            return [folder.upgraded_manifest(content)]
        text = decode(content)
        documents = text.split("\n") if name == folder.EXAMPLES else [text]
        return [json.loads(document) for document in documents if document.strip()]
    except (ValueError, InvalidInput):
        return None
