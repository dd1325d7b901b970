"""The `rulefuse:` section of our Rasa export: all that reading `nlu:` would not give back."""

import json
from dataclasses import replace
from hashlib import sha256
from typing import Any

from rulefuse.data.example import Entry
from rulefuse.formats import folder
from rulefuse.formats.contents import Contents
from rulefuse.formats.documents import Node
from rulefuse.formats.draft import Draft, rule_file
from rulefuse.formats.vendors.rasa_notes import carried_over
from rulefuse.patterns import Source

KEY = "rulefuse"


def write(bot: Contents, derived: Contents) -> dict[str, Any]:
    """`derived` is what an import makes of the `nlu:` section. Empty if that is the bot already."""
    responses = {intent: text for intent, text in bot.responses.items() if intent not in derived.responses}
    if (bot.rules, bot.lists) == (derived.rules, derived.lists) and not responses:
        return {}
    lists = {name: entries for name, entries in bot.lists.items() if entries != derived.lists.get(name)}
    section = {
        "language": bot.language or "en",
        # Rasa takes any file with a key `rules` for one of stories.
        "rule_file": bot.rules,
        "lists": {name: folder.list_items(entries) for name, entries in lists.items()},
        "no_lists": sorted(derived.lists.keys() - bot.lists.keys()),
        "checksum": _checksum(derived),
    }
    return {KEY: section | ({"intent_responses": responses} if responses else {})}


def apply(draft: Draft, section: Node, derived: Contents) -> Contents:
    """If the file's entities were edited since the export, nothing of either side is dropped."""
    rules, lists = rule_file(section["rule_file"].raw), folder.read_lists(draft, section["lists"])
    if section["checksum"].text == _checksum(derived):
        dropped = set(section["no_lists"].texts)
        lists = {name: entries for name, entries in derived.lists.items() if name not in dropped} | lists
    else:
        rules = carried_over(Source(rules).merge(derived.rules).text, derived.rules)
        lists = derived.lists | {
            name: _joined(own, derived.lists.get(name, [])) for name, own in lists.items()
        }
    folder.read_responses(draft, section["intent_responses"])
    return replace(derived, rules=rules, lists=lists, responses=draft.responses)


def _joined(own: list[Entry], derived: list[Entry]) -> list[Entry]:
    return list(dict.fromkeys([*own, *derived]))


def _checksum(bot: Contents) -> str:
    lists = {name: folder.list_items(entries) for name, entries in bot.lists.items()}
    return sha256(json.dumps([bot.rules, lists], sort_keys=True).encode()).hexdigest()[:16]
