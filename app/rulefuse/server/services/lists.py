"""Changes of single entries of a word list, and the difference between two states of one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from rulefuse.data.example import Entry
from rulefuse.errors import StaleRevision
from rulefuse.patterns.syntax.rule import excerpt
from rulefuse.text import tokenize

LISTED = 200
_WARNED = 3


@dataclass(frozen=True)
class ListChange:
    """An entry whose synonyms changed is both removed and added. Only the first `LISTED` are given."""

    name: str
    status: Literal["added", "deleted", "changed"]
    added: list[Entry]
    removed: list[Entry]
    added_count: int
    removed_count: int


def list_change(name: str, old: Sequence[Entry] | None, new: Sequence[Entry] | None) -> ListChange:
    before, after = dict.fromkeys(old or ()), dict.fromkeys(new or ())
    added, removed = [e for e in after if e not in before], [e for e in before if e not in after]
    return ListChange(
        name,
        "added" if old is None else "deleted" if new is None else "changed",
        added[:LISTED],
        removed[:LISTED],
        len(added),
        len(removed),
    )


def edited(
    entries: Sequence[Entry], remove: Sequence[Entry | str], add: Sequence[Entry], language: str
) -> tuple[list[Entry], Mapping[str, int], list[str]]:
    """The entries, counts and warnings. New entries take the places of those removed.

    A whole entry is removed only if it is still as given.
    """
    held = set(entries)
    # With all of its additions in place, this is a retry.
    repeated = bool(add) and held.issuperset(add)
    for seen in remove:
        if isinstance(seen, Entry) and seen not in held and not repeated:
            raise StaleRevision(f'The entry "{excerpt(seen.value)}" was changed or deleted meanwhile.')
    doomed = set(remove)
    rows = [None if entry in doomed or entry.value in doomed else entry for entry in entries]
    free = [place for place, entry in enumerate(rows) if entry is None][::-1]
    counts = {"added": 0, "removed": len(free)}

    def words(value: str) -> str:
        return " ".join(token.word for token in tokenize(value, language)) or value

    places: dict[str, int] = {}
    for place, entry in enumerate(rows if add else ()):
        if entry:
            places.setdefault(words(entry.value), place)
    warnings = []
    for entry in add:
        place = places.setdefault(words(entry.value), free[-1] if free else len(rows))
        if place < len(rows) and (twin := rows[place]):
            rows[place] = Entry(twin.value, tuple(dict.fromkeys((*twin.synonyms, *entry.synonyms))))
            if twin.value != entry.value or (remove and not repeated):
                warnings.append(f'"{excerpt(entry.value)}" was joined to the entry "{excerpt(twin.value)}".')
            continue
        counts["added"] += 1
        if free:
            rows[free.pop()] = entry
        else:
            rows.append(entry)
    kept = [entry for entry in rows if entry]
    return kept, counts, (warnings + _shared_phrases(kept, add))[:_WARNED]


def _shared_phrases(entries: Sequence[Entry], added: Sequence[Entry]) -> list[str]:
    """A match gives one value, so a phrase of two entries stands for only one of them."""
    values: dict[str, dict[str, None]] = {p.casefold(): {} for e in added for p in (e.value, *e.synonyms)}
    for entry in entries if added else ():
        for phrase in (entry.value, *entry.synonyms):
            values.get(phrase.casefold(), {})[entry.value] = None
    return [
        f'"{excerpt(phrase)}" is in both "{excerpt(first)}" and "{excerpt(rest[0])}", and gives only one.'
        for phrase, found in values.items()
        if len(found) > 1
        for first, *rest in [found]
    ]
