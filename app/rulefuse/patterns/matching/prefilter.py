"""Finds the few rules that a message could match, at a cost that hardly depends on how many there are.

A rule has up to four needs: sets of keys (words, regexes, lists), of each of which a message must hold one.
A word maps to one integer with a bit for each need that it meets. OR over the message and AND over the four
needs leaves the candidates, however common each word is on its own.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from rulefuse.patterns.automata.nfa import Nfa, bits
from rulefuse.patterns.matching.automaton import Compiled
from rulefuse.patterns.matching.matchers import Matcher
from rulefuse.patterns.matching.wordlist import Lookup
from rulefuse.patterns.syntax.tree import Capture, Chain, Choice, Listed, Node, Repeat, WordRegex, Words
from rulefuse.values import KINDS

NEEDS = 4
_FIRST_WORD = "^ "
"""In a need, says that only the message's first word can meet it."""
_LARGE_NEED = 200
_CACHE_BYTES = 16 * 2**20
_LONGEST_CACHED = 40


def prefilter_of(tree: Node, nfa: Nfa) -> list[list[str]]:
    best = _best_first(_needs(tree))
    openers = [nfa.leaves[position] for position in bits(nfa.reach(nfa.start, True))]
    if (
        not nfa.reach(nfa.start)
        and openers
        and not any(leaf.negated or leaf.listed in KINDS for leaf in openers)
    ):
        opening = frozenset(key for leaf in openers for key in _keys(leaf.words, leaf.regexes, leaf.listed))
        best = [opening | {_FIRST_WORD}, *(need for need in best if need != opening)]
    del best[NEEDS:]
    return [sorted(need) for rank, need in enumerate(best) if not rank or len(need) <= _LARGE_NEED]


def _keys(words: frozenset[str], regexes: Iterable[WordRegex], listed: str = "") -> frozenset[str]:
    return words.union((_regex_key(regex.exact) for regex in regexes), [_list_key(listed)] if listed else [])


def _regex_key(exact: str) -> str:
    return f"/ {exact}"


def _list_key(name: str) -> str:
    return f"@ {name}"


def _best_first(needs: Iterable[frozenset[str]]) -> list[frozenset[str]]:
    """Few and long words are the least likely to be met by chance."""
    return sorted(
        dict.fromkeys(needs), key=lambda need: sum(1 if " " in k else len(k) ** -2 for k in sorted(need))
    )


def _needs(node: Node) -> list[frozenset[str]]:
    match node:
        case Words(words, regexes, negated=False):
            return [_keys(words, regexes)]
        case Listed(name, negated=False):
            return [frozenset([_list_key(name)])]
        case Chain(items):
            return [need for item in items for need in _needs(item)]
        case Choice(options):
            each = [_best_first(_needs(option)) for option in options]
            ranks = (0, 1) if all(each) else ()
            return [frozenset().union(*(needs[rank % len(needs)] for needs in each)) for rank in ranks]
        case Capture(_, item):
            return _needs(item)
        case Repeat(item, low) if low:
            return _needs(item)
    return []


class Prefilter:
    def __init__(self, compiled: Sequence[Compiled], lists: Sequence[Lookup], kinds: Iterable[str]) -> None:
        """`lists` and `kinds` are the word lists and the built-in values that the rules use."""
        self._count = count = len(compiled)
        self._lists = lists
        self._bits: dict[str, list[int]] = defaultdict(list)
        free: list[int] = []
        for number, rule in enumerate(compiled):
            for need in rule.prefilter:
                for key in need:
                    self._bits[key].append(number)
                number += count
            free += range(number, NEEDS * count, count)
        self._free = self._mask(free)
        self._anywhere = (1 << NEEDS * count) - 1 ^ self._mask(self._bits.pop(_FIRST_WORD, ()))
        self._matcher = Matcher((exact, coarse) for rule in compiled for exact, coarse in rule.regexes)
        self._by_kind = {kind: self._mask(self._bits.get(_list_key(kind), ())) for kind in kinds}
        self.any_value = self.met_by(self._by_kind)
        with_values = (
            n for n, rule in enumerate(compiled) if not self._by_kind.keys().isdisjoint(rule.lists)
        )
        self._with_values = self._mask(with_values) if self._by_kind else 0
        self._masks: dict[str, int] = {}
        self._cache: dict[str, tuple[int, frozenset[str]]] = {}
        entry_bytes = 200 + NEEDS * count // 7
        self._most_cached = min(20_000, _CACHE_BYTES // entry_bytes)
        self.nbytes = 150 * len(self._bits) + min(len(self._bits), self._most_cached) * entry_bytes

    def look_up(self, words: Sequence[str]) -> tuple[int, list[frozenset[str]]]:
        """The needs that these words meet, and the regexes that each matches."""
        met, hits, cached = 0, [], self._cache.get
        for word in words:
            mask, matched = cached(word) or self._learn(word)
            if mask:
                met |= mask
            hits.append(matched)
        return met, hits

    def met_by(self, kinds: Iterable[str]) -> int:
        """The needs that built-in values of these kinds meet. No single word tells."""
        met = 0
        for kind in kinds:
            met |= self._by_kind.get(kind, 0)
        return met

    def awaits_values(self, met: int) -> bool:
        """Could some rule that uses built-in values match, if the message held them all?"""
        return bool(self.candidates(met | self.any_value) & self._with_values)

    def candidates(self, met: int, first_word: str | None = None) -> int:
        """A bit for each rule whose needs are all met."""
        if first_word is not None:
            met = met & self._anywhere | (self._cache.get(first_word) or self._learn(first_word))[0]
        met |= self._free
        met &= met >> 2 * self._count
        return met & met >> self._count

    def unmet(self, met: int) -> list[int | None]:
        """How many needs each rule still has; None where it has some and none is met."""
        some, lacking = (f"{mask:0{NEEDS * self._count}b}"[::-1] for mask in (met, met | self._free))
        rules = (slice(number, None, self._count) for number in range(self._count))
        return [lacking[r].count("0") if "1" in some[r] or "0" not in lacking[r] else None for r in rules]

    def _learn(self, word: str) -> tuple[int, frozenset[str]]:
        hits = self._matcher.hits(word)
        keys = [_regex_key(exact) for exact in hits]
        keys += [_list_key(entries.name) for entries in self._lists if entries.starts_entry(word)]
        if len(self._cache) >= self._most_cached:
            self._cache.clear()
            self._masks.clear()
        mask = self._mask(self._bits[word]) if word in self._bits else 0
        for key in keys:
            if (more := self._masks.get(key)) is None:
                more = self._masks[key] = self._mask(self._bits.get(key, ()))
            mask = mask | more if mask else more
        if len(word) <= _LONGEST_CACHED:
            self._cache[word] = mask, hits
        return mask, hits

    def _mask(self, numbers: Iterable[int]) -> int:
        packed = bytearray(NEEDS * self._count // 8 + 1)
        for number in numbers:
            packed[number >> 3] |= 1 << (number & 7)
        return int.from_bytes(packed, "little")
