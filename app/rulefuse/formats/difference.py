"""What one bot holds and another lacks."""

from rulefuse.formats.contents import Contents
from rulefuse.patterns import Source, header

Lines = dict[str, list[str]]


def surplus(one: Contents, other: Contents) -> Lines:
    """What only `one` holds, by kind, each thing as a line to read."""
    return difference(one, other)[0]


def difference(one: Contents, other: Contents) -> tuple[Lines, Lines]:
    """What only the first holds, and what only the second does."""
    first, second = things(one), things(other)
    return _only(first, second), _only(second, first)


def _only(held: dict[str, dict[object, str]], others: dict[str, dict[object, str]]) -> Lines:
    found = {kind: [line for key, line in held[kind].items() if key not in others[kind]] for kind in held}
    return {kind: lines for kind, lines in found.items() if lines}


def things(bot: Contents) -> dict[str, dict[object, str]]:
    """By kind, each thing's identity with a line to read."""
    outline = Source(bot.rules).outline
    return {
        "rules": {
            rule.identity: f"{header(rule.name) if rule.name else ''} "
            f"{'' if rule.kind == 'decide' else f'{rule.kind}: '}{rule.pattern}".strip()
            for rule in outline.rules
        },
        "definitions": {line.identity: f"@{line.name} = {line.pattern}" for line in outline.definitions},
        "lists": {name: name for name in bot.lists},
        "list_entries": {
            (name, entry.value, phrase): f"{name}: {phrase}"
            for name, entries in bot.lists.items()
            for entry in entries
            for phrase in (entry.value, *entry.synonyms)
        },
        "examples": {(e.text, e.intent): f"{e.intent or 'out of scope'}: {e.text}" for e in bot.examples},
        "responses": {(intent, text): f"{intent}: {text}" for intent, text in bot.responses.items()},
    }
