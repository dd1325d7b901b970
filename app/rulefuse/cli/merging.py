"""What a push sends: the folder's changes on top of the server's since the two last met."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import fields, replace

from rulefuse.cli.client import Client
from rulefuse.data.changes import PUSH, rename_summary, renames, renames_by_either, three_way
from rulefuse.data.example import Entry, Example, distinct
from rulefuse.formats.contents import Contents
from rulefuse.formats.difference import surplus
from rulefuse.patterns import Source
from rulefuse.patterns.syntax.merge import filed

Lists = dict[str, list[Entry]]
ByText = dict[str, dict[str | None, Example]]


def merged(
    client: Client, base: Contents, mine: Contents, theirs: Contents, prune: bool
) -> tuple[Contents, list[str]]:
    """The bot to send, and a line for each thing that both sides changed."""
    names = renames_by_either(*map(_filed, (base, mine, theirs)))
    body = {"base": base.rules, "text": mine.rules, "renamed": names}
    reply = client.call("POST", f"{client.path}/rules/merge", json=body)
    conflicts = [
        f"{clash['base'][0] if clash['base'] else 'new'}: here {_side(clash['mine'])}, "
        f"on the server {_side(clash['theirs'])}"
        for clash in reply["conflicts"]
    ]
    # A setting that the folder leaves out is one that it does not mind.
    old = theirs.stated_settings | base.stated_settings
    settings, clashes = three_way(old, old | mine.stated_settings, theirs.stated_settings)
    conflicts += [f"the setting {name}" for name in clashes]
    lists, entries = _merged_lists(base.lists, mine.lists, theirs.lists)
    old_texts, own_texts, other_texts = (_by_text(side, names) for side in (base, mine, theirs))
    examples, texts = _merged_examples(old_texts, own_texts, other_texts, prune)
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


def undone(client: Client, mine: Contents, theirs: Contents, live: int) -> list[str]:
    """For a folder with no record, as a fresh clone is: the edits since the last push that it would undo."""
    history = client.call("GET", f"{client.path}/revisions", params={"limit": 10_000})["revisions"]
    pushed = next((revision["revision"] for revision in history if revision["summary"] == PUSH), None)
    later = [revision["summary"] for revision in history if revision["revision"] > (pushed or 0)]
    lines = _undone_intents(mine, theirs, later)
    return lines + _undone_rules(client, mine, theirs, pushed, live) if pushed and later else lines


def _undone_intents(mine: Contents, theirs: Contents, summaries: list[str]) -> list[str]:
    own, held = ({intent for _, intent in _filed(side) if intent} for side in (mine, theirs))
    starts = tuple(rename_summary(intent, "", merge) for intent in own - held for merge in (False, True))
    stored, sent = ([(e.text, e.intent) for e in side.examples] for side in (theirs, mine))
    # It may as well have been split off on the server, and a merge cannot be undone.
    return [summary for summary in summaries if summary.startswith(starts)] + [
        f"the intent {old} would be merged into {new}"
        for old, new in renames(stored, sent).items()
        if new in held
    ]


def _undone_rules(client: Client, mine: Contents, theirs: Contents, pushed: int, live: int) -> list[str]:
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


def _filed(bot: Contents) -> list[tuple[Hashable, str | None]]:
    return [*((example.text, example.intent) for example in bot.examples), *filed(Source(bot.rules))]


def _merged_lists(base: Lists, mine: Lists, theirs: Lists) -> tuple[Lists, list[str]]:
    names, _ = three_way(*(dict.fromkeys(side) for side in (base, mine, theirs)))
    lists, conflicts = {}, []
    for name in mine | theirs:
        old, own, other = (side.get(name, []) for side in (base, mine, theirs))
        if old in (own, other):
            entries = other if own == old else own
        elif name not in names:
            entries = own
            conflicts.append(f"the list {name}, which one side has deleted")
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


def _by_text(bot: Contents, names: Mapping[str, str]) -> ByText:
    found: ByText = {}
    for example in distinct(
        replace(e, intent=names[e.intent]) if e.intent and e.intent in names else e for e in bot.examples
    ):
        found.setdefault(example.text, {})[example.intent] = example
    return found


def _merged_examples(
    base: ByText, mine: ByText, theirs: ByText, prune: bool
) -> tuple[list[Example], list[str]]:
    """Unless the rest are pruned, only the folder's texts are sent, and not those that the server dropped."""
    if not prune:
        # A text's new intent takes the place of its old one. To lose an intent without that is a deletion.
        mine = {
            text: own if own.keys() - base.get(text, own).keys() else base.get(text, {}) | own
            for text, own in mine.items()
        }
    kept, clashes = three_way(base, mine, theirs)
    conflicts = []
    for text in clashes:
        if prune or text in mine:
            if example := _by_field([side.get(text, {}) for side in (base, mine, theirs)]):
                kept[text] = {example.intent: example}
            else:
                conflicts.append(f"the example {text}")
    return [e for text, found in kept.items() if prune or text in mine for e in found.values()], conflicts


def _by_field(sides: list[dict[str | None, Example]]) -> Example | None:
    """One side may have relabelled an example that the other has annotated, or made a test."""
    if any(len(side) != 1 for side in sides):
        return None
    old, own, other = (
        {field.name: getattr(example, field.name) for field in fields(Example)}
        for side in sides
        for example in side.values()
    )
    values, clashes = three_way(old, own, other)
    return None if clashes else Example(**values)
