"""Merges two edits of the same mapping, and tells a renamed intent from a deleted one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

_ABSENT = object()


def three_way(base: Mapping[K, V], mine: Mapping[K, V], theirs: Mapping[K, V]) -> tuple[dict[K, V], list[K]]:
    """Each side's changes, and the keys that both changed differently. There, mine stands."""
    merged, conflicts = {}, []
    for key in {**mine, **theirs}:
        old, own, other = (side.get(key, _ABSENT) for side in (base, mine, theirs))
        chosen = theirs if own == old else mine
        if own != old and other not in (old, own):
            conflicts.append(key)
        if key in chosen:
            merged[key] = chosen[key]
    return merged, conflicts


def renames(before: Iterable[tuple[K, str | None]], after: Iterable[tuple[K, str | None]]) -> dict[str, str]:
    """From pairs of a thing and its intent: each intent that has another name, or has joined another.

    Most of its things must have gone there. Its old name may be in use again, as when two names are swapped,
    so all of the renames are to be applied at once.
    """
    old, new = dict.fromkeys(before), dict.fromkeys(after)
    arrived = {thing: intent for thing, intent in new if (thing, intent) not in old}
    homes: dict[str, Counter[str | None]] = defaultdict(Counter)
    for thing, intent in old:
        if intent is not None:
            homes[intent][intent if (thing, intent) in new else arrived.get(thing)] += 1
    moves = {
        name: home
        for name, found in homes.items()
        for home, times in found.most_common(1)
        if home and home != name and 2 * times > found.total()
    }
    in_use, taken_over = {intent for _, intent in new}, set(moves.values())
    return {
        name: home
        for name, home in moves.items()
        if name not in in_use
        or ((name in taken_over or not homes[name][name]) and (home not in homes or home in moves))
    }
