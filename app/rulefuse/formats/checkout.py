"""A bot folder in git: the files that `pull` writes, and the note of what state of a project they were."""

import json
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b

import orjson
from pydantic import AwareDatetime, BaseModel, NonNegativeInt

from rulefuse.data.artifacts import Files
from rulefuse.data.validation import validated
from rulefuse.errors import InvalidInput
from rulefuse.formats import folder
from rulefuse.formats.contents import Contents
from rulefuse.formats.decode import decode

# Without the messages, which may be users' own words and do not belong in git.
SYNCED = (folder.MANIFEST, folder.RULES, folder.LISTS, folder.EXAMPLES, folder.RESPONSES)
_NOTE = "pulled"


class Pulled(BaseModel):
    """`since` is when the project was made, which tells it from another of the same name."""

    project: str
    since: AwareDatetime
    revision: NonNegativeInt
    examples: NonNegativeInt
    digests: dict[str, str]


class Checkout(BaseModel):
    """The folder that a zip was made from. It has a digest for each of its files."""

    pulled: Pulled | None
    digests: dict[str, str]


def pulled_from(files: Files) -> Pulled | None:
    note = folder.upgraded_manifest(files[folder.MANIFEST]).get(_NOTE)
    return validated(Pulled, note) if isinstance(note, dict) else None


def of_upload(files: Files, bot: Contents) -> Checkout:
    """The digests are of what was read, so they do not fit a file with a skipped line or unknown field."""
    read = folder.to_files(replace(bot, messages=[]))
    return Checkout(pulled=pulled_from(files), digests=digests({n: read[n] for n in SYNCED if n in files}))


def with_note(files: Files, pulled: Pulled) -> dict[str, bytes]:
    manifest = json.loads(files[folder.MANIFEST]) | {_NOTE: pulled.model_dump(mode="json")}
    return {**files, folder.MANIFEST: (json.dumps(manifest, ensure_ascii=False, indent=2) + "\n").encode()}


def digests(files: Files) -> dict[str, str]:
    return {name: digest(name, files[name]) for name in SYNCED if name in files}


def digest(name: str, content: bytes) -> str:
    """Of what the file says. Line ends, the layout of JSON and the format's version are no edits."""
    with suppress(ValueError, TypeError, InvalidInput):  # Then it equals no file that a server wrote.
        content = _canonical(name, content)
    return blake2b(content, digest_size=8).hexdigest()


def _canonical(name: str, content: bytes) -> bytes:
    if name == folder.RULES:
        return decode(content).replace("\r\n", "\n").encode()
    if name == folder.MANIFEST:
        values = [folder.upgraded_manifest(content) | {_NOTE: None}]
    else:
        documents = content.split(b"\n") if name.endswith(".jsonl") else [content]
        values = [orjson.loads(document) for document in documents if document.strip()]
    return orjson.dumps(values, option=orjson.OPT_SORT_KEYS)
