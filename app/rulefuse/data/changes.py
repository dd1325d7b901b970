"""Merges two edits of the same mapping, and tells a renamed intent from a deleted one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")
Filed = Sequence[tuple[K, str | None]]

PUSH = "Push"
"""The summary of a revision that was made from a folder."""

_ABSENT = object()


def rename_summary(old: str, new: str, merged: bool) -> str:
    """That of a revision. A push that has no record of its own finds renames by it."""
    return f"Merge {old} into {new}" if merged else f"Rename {old} to {new}"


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
    """From pairs of a thing and its intent: each intent that is gone, and where most of its things went."""
    old, new = dict.fromkeys(before), dict.fromkeys(after)
    arrived = {thing: intent for thing, intent in new if (thing, intent) not in old}
    remaining = {intent for _, intent in new}
    homes: dict[str, Counter[str | None]] = defaultdict(Counter)
    for thing, intent in old:
        if intent is not None and intent not in remaining:
            homes[intent][arrived.get(thing)] += 1
    return {
        name: home
        for name, found in homes.items()
        for home, times in found.most_common(1)
        if home and 2 * times > found.total()
    }


def renames_by_either(base: Filed[K], mine: Filed[K], theirs: Filed[K]) -> dict[str, str]:
    return renames(base, theirs) | renames(base, mine)
