"""What a project's examples teach a trained model beyond what its network has learnt.

Lessons follow from the bundle and the examples alone. So every replica finds the same ones, they last through
restarts and exports, and deleting a label undoes it.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rulefuse.data.example import Example
from rulefuse.inference.model.arrays import Floats, Integers, from_npz, to_npz
from rulefuse.inference.model.correction import Correction, fit_correction
from rulefuse.inference.model.exact_match import IDLE, OUT_OF_SCOPE, ExactMatch, Keys, index_examples
from rulefuse.inference.model.head import Head

# So many go into the head, the newest first. All others still count word for word.
MOST_LESSONS, MOST_TRAFFIC = 2_000, 1_500


@dataclass(frozen=True, eq=False)
class Lessons:
    table: Integers
    """The exact-match table of all the examples. The other fields have a row for each lesson."""
    keys: Integers
    labels: Integers
    traffic: NDArray[np.bool_]
    embeddings: NDArray[np.float16]

    def same_as(self, other: "Lessons") -> bool:
        compared = ("table", "keys", "labels", "traffic")
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in compared)

    def without(self, keys: Sequence[int]) -> "Lessons":
        left = ~np.isin(self.keys, keys)
        table = np.ascontiguousarray(self.table[:, ~np.isin(self.table[0], keys)])
        return Lessons(table, self.keys[left], self.labels[left], self.traffic[left], self.embeddings[left])

    def to_bytes(self) -> bytes:
        return to_npz(vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**from_npz(data))

    @classmethod
    def none(cls, trained: ExactMatch) -> Self:
        nothing = np.zeros(0, np.int64)
        return cls(trained.table, nothing, nothing, np.zeros(0, bool), np.zeros((0, 0), np.float16))


def teaching(examples: Sequence[Example], keys: Mapping[str, Keys]) -> list[Example]:
    """Those that count: none with a test's words, or with no words."""
    tested = {keys[example.text][:1] for example in examples if example.test} | {()}
    return [example for example in examples if keys[example.text][:1] not in tested]


def _first_places(outputs: Sequence[str]) -> dict[str, int]:
    """An intent that was merged has several outputs, and the first stands for it."""
    return {name: place for place, name in reversed(list(enumerate(outputs)))}


def _tabulate(
    taught: Sequence[Example], keys: Mapping[str, Keys], outputs: Sequence[str], idle: Integers
) -> tuple[Integers, Integers]:
    """Their labels and their table."""
    places = {None: OUT_OF_SCOPE} | _first_places(outputs)
    labels = np.array([places.setdefault(e.intent, len(outputs) + len(places)) for e in taught], np.int64)
    return labels, index_examples([keys[example.text] for example in taught], labels, idle)


def _codes(keys: Integers, labels: Integers, outputs: Sequence[str]) -> Integers:
    """A number for each pair of words and an intent. Outputs that were merged are one intent."""
    firsts = _first_places(outputs)
    merged = np.array([firsts[name] for name in outputs], np.int64).take(labels, mode="clip")
    return keys ^ np.where((labels >= 0) & (labels < len(outputs)), merged, labels)


def count_changes(
    examples: Sequence[Example], keys: Mapping[str, Keys], outputs: Sequence[str], learnt: ExactMatch
) -> int:
    """Of the distinct wordings whose intents are not those learnt."""
    taught = teaching(examples, keys)
    _, table = _tabulate(taught, keys, outputs, learnt.idle)
    old, new = (rows[:, rows[1] != IDLE] for rows in (learnt.table, table))
    before, after = _codes(old[0], old[1], outputs), _codes(new[0], new[1], outputs)
    changed = {*old[0, ~np.isin(before, after)].tolist(), *new[0, ~np.isin(after, before)].tolist()}
    spellings = {key for e in taught for key in keys[e.text][1:] if key != keys[e.text][0]}
    return len(changed - spellings)


def find_lessons(
    taught: Sequence[Example],
    keys: Mapping[str, Keys],
    outputs: Sequence[str],
    trained: ExactMatch,
    known: Lessons,
    embed: Callable[[Sequence[str]], Floats],
) -> Lessons:
    """Only the texts that `known` lacks are embedded."""
    labels, table = _tabulate(taught, keys, outputs, trained.idle)
    own = np.array([keys[example.text][0] for example in taught], np.int64)
    unseen = np.flatnonzero(
        ~np.isin(_codes(own, labels, outputs), _codes(trained.table[0], trained.table[1], outputs))
    )
    # Of examples that differ only in case or punctuation, one is enough.
    distinct = {(own[row], labels[row]): row for row in unseen.tolist()}
    rows = _chosen(list(distinct.values())[::-1], taught)
    # In an order that does not depend on how the examples came to be.
    rows.sort(key=lambda row: (own[row], labels[row]))
    vectors = dict(zip(known.keys.tolist(), known.embeddings, strict=True))
    if new := [row for row in rows if own[row] not in vectors]:
        fresh = embed([taught[row].text for row in new]).astype(np.float16)
        vectors.update(zip(own[new].tolist(), fresh, strict=True))
    traffic = np.array([taught[row].origin != "written" for row in rows], bool)
    embeddings = np.array([vectors[key] for key in own[rows].tolist()], np.float16)
    return Lessons(table, own[rows], labels[rows], traffic, embeddings)


def refit(
    head: Head, lessons: Lessons, outputs: Sequence[str], trained: ExactMatch
) -> tuple[Head, Correction | None]:
    """The head without the examples that are gone, and the correction that the lessons make to it."""
    before, now = (_codes(table[0], table[1], outputs) for table in (trained.table, lessons.table))
    gone = before[~np.isin(before, now)]
    if not (held := ~np.isin(_codes(head.keys, head.labels, outputs), gone)).all():
        head = replace(head, examples=head.examples[held], labels=head.labels[held], keys=head.keys[held])
    if len(lessons.keys) == 0 and len(outputs) == len(head.centres):
        return head, None
    embeddings = lessons.embeddings.astype(np.float32).reshape(len(lessons.keys), len(head.weights))
    return head, fit_correction(head, embeddings, lessons.labels, lessons.traffic, len(outputs))


def _chosen(newest_first: list[int], examples: Sequence[Example]) -> list[int]:
    """Written examples are taken from their intents in turn. Traffic is not, or its mix would change."""
    traffic = [row for row in newest_first if examples[row].origin != "written"][:MOST_TRAFFIC]
    seen: Counter[str | None] = Counter()
    turns = {}
    for row in newest_first:
        if examples[row].origin == "written":
            turns[row] = seen[examples[row].intent] = seen[examples[row].intent] + 1
    return traffic + sorted(turns, key=turns.__getitem__)[: MOST_LESSONS - len(traffic)]
