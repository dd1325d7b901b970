"""Swaps the values in an example for others of their kind, so that a value is not taken for a request.

Values can be what tells two intents apart ("turbo 200", "turbo 300"). So an intent gets another's values only
where the two have one in common; it also gets the listed values that no example holds.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from rulefuse.inference.model.features import MAX_WORDS
from rulefuse.patterns import WordList
from rulefuse.patterns.matching.wordlist import Lookup, Message
from rulefuse.text import Token
from rulefuse.training.data.items import Item, Span, Words

SWAP_SHARE = 0.5

# A few hundred steps draw no more than this from a list.
_MOST_LISTED = 2_000

Labels = tuple[int, ...]


class ValueSwapper:
    """A value is a marked span or, for a list that no example marks, an entry of that list."""

    def __init__(self, items: Sequence[Item], lists: Mapping[str, WordList], rng: random.Random) -> None:
        self._rng = rng
        lists_of = _lists_of_marks(items, lists)
        taken = {name for names in lists_of.values() for name in names}
        unmarked = {name: entries for name, entries in lists.items() if name not in taken}
        self._listed = _listed_spans(items, unmarked)
        seen: dict[str, dict[Labels, dict[Words, None]]] = defaultdict(lambda: defaultdict(dict))
        for item in items:
            for span in self._values(item):
                seen[span.name][item.labels][item.words[span.first : span.last]] = None
        requests = Counter(item.words[i] for item in items for i in item.unmarked())
        self._pools: dict[tuple[str, Labels], list[list[Words]]] = {}
        for name, by_labels in seen.items():
            used = {value for values in by_labels.values() for value in values}
            unseen, misleading = _unseen([lists[n] for n in lists_of.get(name, [name])], used, requests, rng)
            for labels, own in by_labels.items():
                related = [
                    value for other in by_labels.values() if other.keys() & own.keys() for value in other
                ]
                self._pools[name, labels] = [pool for pool in (related, unseen, misleading) if pool]

    def swap(self, item: Item, share: float = SWAP_SHARE) -> Item:
        """Each value is swapped with the chance `share`. The item's spans move with their words."""
        edge = len(item.words)
        for span in sorted(self._values(item), key=lambda span: (-span.last, span.first)):
            pools = self._pools.get((span.name, item.labels))
            if pools and span.last <= edge and self._rng.random() < share:
                swapped = item.spliced(span.first, span.last, self._rng.choice(self._rng.choice(pools)))
                if len(swapped.words) <= MAX_WORDS and len(swapped.spans) == len(item.spans):
                    item, edge = swapped, span.first
        return item

    def _values(self, item: Item) -> tuple[Span, ...]:
        return item.spans + self._listed.get(item, ())


def _entries(entries: WordList, words: Words) -> dict[tuple[int, int], str | None]:
    """The value of each entry among the words, by its first and last."""
    _, found = Lookup("", entries, None).tag(Message(words, [Token(word, 0, 0) for word in words], ""))
    return {span: entry.value for span, entry in found.items()}


def _lists_of_marks(items: Sequence[Item], lists: Mapping[str, WordList]) -> dict[str, list[str]]:
    """For each marked entity, the lists of its name or that hold most of its values."""
    marked: dict[str, set[Words]] = defaultdict(set)
    for item in items:
        for span in item.spans:
            marked[span.name].add(item.words[span.first : span.last])
    return {
        entity: [
            name
            for name, entries in lists.items()
            if name == entity or 2 * sum((0, len(v)) in _entries(entries, v) for v in values) > len(values)
        ]
        for entity, values in marked.items()
    }


def _listed_spans(items: Sequence[Item], lists: Mapping[str, WordList]) -> dict[Item, tuple[Span, ...]]:
    """An entry may be a request's own words. It is a value only if the intent's examples hold several."""
    found = [
        (item, Span(name, first, last), value)
        for item in dict.fromkeys(items)
        for name, entries in lists.items()
        for (first, last), value in _entries(entries, item.words).items()
        if all(span.last <= first or span.first >= last for span in item.spans)
    ]
    variety = Counter(kind for kind, _ in {((span.name, item.labels), value) for item, span, value in found})
    spans: dict[Item, tuple[Span, ...]] = defaultdict(tuple)
    for item, span, _ in found:
        if variety[span.name, item.labels] > 1:
            spans[item] += (span,)
    return dict(spans)


def _unseen(
    lists: Sequence[WordList], used: set[Words], requests: Counter[str], rng: random.Random
) -> tuple[list[Words], list[Words]]:
    """Listed values that no example holds as one, and those of them that are half made of requests' words."""
    values = [
        v for entries in lists for phrase in entries.phrases if (v := tuple(phrase.split(" "))) not in used
    ]
    misleading = [value for value in values if 2 * sum(word in requests for word in value) >= len(value)]
    return rng.sample(values, min(len(values), _MOST_LISTED)), misleading
