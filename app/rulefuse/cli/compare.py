"""How a bot folder differs from what a server holds."""

import json
from typing import Any

from rulefuse.data.artifacts import Files
from rulefuse.formats import folder
from rulefuse.formats.contents import Contents
from rulefuse.formats.decode import decode
from rulefuse.patterns import Source, header


def surplus(server: Contents, local: Contents) -> dict[str, list[str]]:
    """What the server holds and the folder lacks, by kind, each thing as a line to read."""
    theirs, ours = _contents(server), _contents(local)
    found = {kind: [line for key, line in theirs[kind].items() if key not in ours[kind]] for kind in theirs}
    return {kind: lines for kind, lines in found.items() if lines}


def _contents(bot: Contents) -> dict[str, dict[object, str]]:
    outline = Source(bot.rules).outline
    return {
        "rules": {
            rule.identity: f"{header(rule.name) if rule.name else ''} "
            f"{'' if rule.kind == 'decide' else f'{rule.kind}: '}{rule.pattern}".strip()
            for rule in outline.rules
        },
        "definitions": {line.name: f"@{line.name}" for line in outline.definitions},
        "lists": {name: name for name in bot.lists},
        "list_entries": {
            (name, entry.value, phrase): f"{name}: {phrase}"
            for name, entries in bot.lists.items()
            for entry in entries
            for phrase in (entry.value, *entry.synonyms)
        },
        "examples": {(e.text, e.intent): f"{e.intent or 'out of scope'}: {e.text}" for e in bot.examples},
    }


def taken_whole(files: Files, bot: Contents, merged: bool) -> dict[str, bytes]:
    """The pushed files of which the server kept everything.

    It keeps no line that it skipped, no field that it does not know, and no comment of a `merged` rule file.
    """
    kept = folder.to_files(bot)
    return {
        name: files[name]
        for name in (folder.MANIFEST, folder.RULES, folder.LISTS, folder.EXAMPLES)
        if name in files
        and (not merged if name == folder.RULES else _values(name, files[name]) == _values(name, kept[name]))
    }


def _values(name: str, content: bytes) -> list[Any] | None:
    text = decode(content)
    documents = text.split("\n") if name == folder.EXAMPLES else [text]
    try:
        return [json.loads(document) for document in documents if document.strip()]
    except ValueError:
        return None
