"""What a Rasa export needs and a project has no place for, kept in comments of its rule file.

A regex cannot be had back from the rule that it became, and an intent has no metadata here.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rulefuse.formats.documents import lines

_PREFIX = "# for Rasa: "


def regex_note(name: str, regex: str) -> str:
    return _PREFIX + json.dumps({"regex": name, "pattern": regex}, ensure_ascii=not regex.isprintable())


def metadata_note(intent: str, metadata: object) -> str:
    return _PREFIX + json.dumps({"intent": intent, "metadata": metadata})


def regexes(rules: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, pattern in _notes(rules, "regex", "pattern"):
        found.setdefault(name, []).append(str(pattern))
    return found


def metadata(rules: str) -> dict[str, Any]:
    return dict(_notes(rules, "intent", "metadata"))


def carried_over(rules: str, upload: str) -> str:
    """The rule file, with those of the upload's notes that it lacks."""
    held = {line for _, line in lines(rules)}
    return "".join(f"{n}\n" for _, n in lines(upload) if n.startswith(_PREFIX) and n not in held) + rules


def _notes(rules: str, name: str, body: str) -> Iterator[tuple[str, Any]]:
    for _, line in lines(rules):
        if line.startswith(_PREFIX):
            # Authors may write anything in a comment.
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                note = json.loads(line.removeprefix(_PREFIX))
                yield str(note[name]), note[body]
