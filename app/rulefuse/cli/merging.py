"""What a push sends: the folder's changes on top of the server's since the two last met."""

from collections import Counter, defaultdict
from dataclasses import replace

from rulefuse.cli.client import Client
from rulefuse.data.changes import PUSH, renames, three_way
from rulefuse.data.example import Entry, Example, distinct
from rulefuse.formats.contents import Contents
from rulefuse.formats.difference import surplus

Lists = dict[str, list[Entry]]


def merged(
    client: Client, base: Contents, mine: Contents, theirs: Contents, prune: bool
) -> tuple[Contents, list[str]]:
    """The bot to send, and a line for each thing that both sides changed."""
    reply = client.call("POST", f"{client.path}/rules/merge", json={"base": base.rules, "text": mine.rules})
    conflicts = [
        f"{clash['base'][0] if clash['base'] else 'new'}: here {_side(clash['mine'])}, "
        f"on the server {_side(clash['theirs'])}"
        for clash in reply["conflicts"]
    ]
    # A setting that the folder leaves out is one that it does not mind.
    old = _settings(theirs) | _settings(base)
    settings, clashes = three_way(old, old | _settings(mine), _settings(theirs))
    conflicts += [f"the setting {name}" for name in clashes]
    lists, entries = _merged_lists(base.lists, mine.lists, theirs.lists)
    examples, texts = _merged_examples(base.examples, mine.examples, theirs.examples, prune)
    language = str(settings.pop("language"))
    bot = replace(
        mine, rules=reply["text"], language=language, settings=settings, lists=lists, examples=examples
    )
    return bot, conflicts + entries + texts


def with_listed_examples(base: Contents, seen: Contents) -> Contents:
    """Pruning also deletes the examples that the last push listed as only on the server, and no later one."""
    own, held = _intents_by_text(base), _intents_by_text(seen)
    # A text that was relabelled on the server is not among them: the folder has it too.
    listed = [e for e in seen.examples if e.intent not in own[e.text] and own[e.text] <= held[e.text]]
    return replace(base, examples=base.examples + listed)


def relabelled(base: Contents, sent: Contents, theirs: Contents) -> list[Example]:
    """The examples that the folder has moved to another intent, and that nobody has labelled anew since."""
    old, own, other = map(_intents_by_text, (base, sent, theirs))
    moved = {t for t in own if own[t] - old[t] and other[t] - own[t] and other[t] <= old[t]}
    return [example for example in sent.examples if example.text in moved]


def undone(client: Client, mine: Contents, theirs: Contents, live: int) -> list[str]:
    """For a folder with no record, as a fresh clone is: the edits since the last push that it would undo."""
    history = client.call("GET", f"{client.path}/revisions", params={"limit": 10_000})["revisions"]
    pushed = next((revision["revision"] for revision in history if revision["summary"] == PUSH), live)
    if pushed == live:
        return []
    then = client.call("GET", f"{client.path}/revisions/{pushed}", params={"against": live})
    lists = dict(theirs.lists)
    for change in then["list_changes"]:
        gone, back = (
            [Entry(e["value"], tuple(e["synonyms"])) for e in change[k]] for k in ("removed", "added")
        )
        lists[change["name"]] = [e for e in lists.get(change["name"], ()) if e not in gone] + back
        if change["status"] == "deleted":
            del lists[change["name"]]
    base, now, own = (
        Contents(rules=r, lists=ls)
        for r, ls in ((then["text"], lists), (theirs.rules, theirs.lists), (mine.rules, mine.lists))
    )
    return [
        f"{verb} {line}"
        for verb, edits, reverts in (
            ("added", surplus(now, base), surplus(now, own)),
            ("deleted", surplus(base, now), surplus(own, now)),
        )
        for kind, lines in edits.items()
        for line in sorted(set(lines).intersection(reverts.get(kind, ())))
    ]


def _intents_by_text(bot: Contents) -> dict[str, set[str | None]]:
    intents = defaultdict(set)
    for example in bot.examples:
        intents[example.text].add(example.intent)
    return intents


def _side(lines: list[str]) -> str:
    return f"`{lines[0]}`" if lines else "deleted"


def _settings(bot: Contents) -> dict[str, object]:
    return bot.settings | ({"language": bot.language} if bot.language else {})


def _merged_lists(base: Lists, mine: Lists, theirs: Lists) -> tuple[Lists, list[str]]:
    names, _ = three_way(*(dict.fromkeys(side) for side in (base, mine, theirs)))
    lists, conflicts = {}, []
    for name in mine | theirs:
        old, own, other = (side.get(name, []) for side in (base, mine, theirs))
        if old in (own, other):
            entries = other if own == old else own
        else:
            kept, clashes = three_way(*map(_by_value, (old, own, other)))
            entries = list(kept.values())
            conflicts += [f"the entry {value} of {name}" for value, _ in clashes]
        if entries or name in names:
            lists[name] = entries
    return lists, conflicts


def _by_value(entries: list[Entry]) -> dict[tuple[str, int], Entry]:
    """A value may stand in a list more than once."""
    times: Counter[str] = Counter()
    found = {}
    for entry in entries:
        times[entry.value] += 1
        found[entry.value, times[entry.value]] = entry
    return found


def _merged_examples(
    base: list[Example], mine: list[Example], theirs: list[Example], prune: bool
) -> tuple[list[Example], list[str]]:
    """Unless the rest are pruned, only the folder's are sent, and not those that the server has dropped."""
    pairs = [[(e.text, e.intent) for e in side] for side in (base, mine, theirs)]
    names = renames(pairs[0], pairs[2]) | renames(pairs[0], pairs[1])
    old, own, other = (
        {
            (e.text, e.intent): e
            for e in distinct(
                replace(e, intent=names[e.intent]) if e.intent and e.intent in names else e for e in side
            )
        }
        for side in (base, mine, theirs)
    )
    kept, clashes = three_way(old, own, other)
    sent = [example for key, example in kept.items() if prune or key in own]
    return sent, [f"the example {text}" for text, _ in clashes if prune]
