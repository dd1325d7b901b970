"""A project's compiled rules, and what they make of a message. Safe to share between threads."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulefuse.errors import BadBundle
from rulefuse.patterns.automata.nfa import bits
from rulefuse.patterns.matching.affixes import Affixes
from rulefuse.patterns.matching.automaton import Compiled, Reading
from rulefuse.patterns.matching.builtin import BuiltIn, kinds_in
from rulefuse.patterns.matching.envelope import checksum
from rulefuse.patterns.matching.follow_ups import FollowUps
from rulefuse.patterns.matching.prefilter import Prefilter
from rulefuse.patterns.matching.spans import Captured
from rulefuse.patterns.matching.storage import Stored, pack, unpack
from rulefuse.patterns.matching.wordlist import FIRST, Found, Lookup, Message, WordList
from rulefuse.patterns.syntax.rule import Rule
from rulefuse.text import Token
from rulefuse.values import KINDS, find_values

_UNPACKED_RATIO = 25


class Match(NamedTuple):
    """A rule's leftmost match: words `first` to `last`, last excluded."""

    rule: Rule
    index: int  # type: ignore[assignment]
    first: int
    last: int
    literals: int


class Capture(NamedTuple):
    """Offsets are code points, without what is joined to the ends of an entry."""

    name: str
    start: int
    end: int
    value: str | None
    """That of the list's entry, if it is exactly one."""
    listed: str | None
    """The word list or built-in value that it is exactly one of."""


class _Tags(dict[str, list[int]]):
    """Tags the message with a list when a rule first asks."""

    __slots__ = ("found", "taggers", "text", "tokens", "words")

    def __init__(
        self,
        taggers: Mapping[str, Lookup | BuiltIn],
        words: Sequence[str],
        tokens: Sequence[Token],
        text: str | None,
    ) -> None:
        self.taggers, self.words, self.tokens, self.text = taggers, words, tokens, text
        self.found: dict[str, dict[tuple[int, int], Found]] = {}

    def message(self) -> Message:
        """Words with no text behind them are read with a space between each two."""
        if self.text is None:
            starts = accumulate((len(word) + 1 for word in self.words), initial=0)
            self.tokens = [
                Token(word, at, at + len(word)) for word, at in zip(self.words, starts, strict=False)
            ]
            self.text = " ".join(self.words)
        return tuple.__new__(Message, (self.words, self.tokens, self.text))

    def __missing__(self, name: str) -> list[int]:
        tags, self.found[name] = self.taggers[name].tag(self.message())
        self[name] = tags
        return tags


@dataclass(slots=True, eq=False)
class Scan:
    tokens: Sequence[Token]
    matches: list[Match]
    reading: Reading
    rules: "RuleSet"
    readings: dict[int, Reading] = field(default_factory=dict)
    """By their index, for the rules that match only with the numbers taken apart."""

    def states(self) -> NDArray[np.int64]:
        """The states that the matching rules visited, once each, numbered through all the rules' automata.

        Those of the rules that reject count as zero, so the cost does not grow with the rules.
        """
        rules = self.rules
        visited = {
            rules.offsets[index] + state
            for _, index, *_ in self.matches
            for state in rules.compiled[index].automaton.path(self.readings.get(index, self.reading))
        }
        return np.array(sorted(visited), dtype=np.int64)

    def captures(self, match: Match) -> Iterator[Capture]:
        """Wherever the rule matches."""
        compiled = self.rules.compiled[match.index]
        if not compiled.has_captures:
            return
        automaton, captures = compiled.automaton, list[Captured]()
        if automaton.lone_capture:
            name, listed = automaton.lone_capture
            yield from [Capture(name, *found, listed) for _, found in sorted(self.entries(listed).items())]
            return
        reading = self.readings.get(match.index, self.reading)
        admitted = automaton.positions(reading, automaton.classes(reading))
        for _span in automaton.finder.spans(admitted, captures):
            while captures:
                name, first, last, listed = captures.pop()
                if listed and (found := self.entries(listed, reading).get((first, last))):
                    yield Capture(name, *found, listed)
                else:
                    yield Capture(name, self.tokens[first].start, self.tokens[last - 1].end, None, None)

    def names(self, match: Match, place: int) -> bool:
        """Does the pattern take this word by itself, a regex or a list, and not as any word of a gap?"""
        compiled = self.rules.compiled[match.index]
        return match.first <= place < match.last and (
            compiled.automaton.classes(self.reading)[place] != 0
            or any(first <= place < last for name in compiled.lists for first, last in self.entries(name))
        )

    def entries(self, name: str, reading: Reading | None = None) -> dict[tuple[int, int], Found]:
        """What a word list or a built-in value finds in the message, by first and last word."""
        tags = (reading or self.reading).tags
        assert isinstance(tags, _Tags)
        tags[name]
        if tags.tokens is self.tokens:
            return tags.found[name]
        return {
            (first, last): Found(self.tokens[first].start, self.tokens[last - 1].end, found.value)
            for (first, last), found in tags.found[name].items()
        }


class RuleSet:
    def __init__(
        self,
        rules: Sequence[Rule],
        compiled: Sequence[Compiled],
        lists: Mapping[str, WordList],
        language: str,
        text: str = "",
        affixes: Affixes | None = None,
        exact: bool = False,
    ) -> None:
        """`exact` is for rules of format 1, whose lists go on matching whole words only."""
        self.affixes, self.exact = affixes or Affixes(language), exact
        self.text = text
        self.rules = tuple(rules)
        self.compiled = tuple(compiled)
        self.language = language
        self.lists = {
            name: entries if entries.language == language else WordList.build(entries.entries, language)
            for name, entries in lists.items()
        }
        self.intents = frozenset(r.intent for r in rules if r.intent and r.mode in ("decide", "hint"))
        self.offsets = [0, *accumulate(rule.states for rule in compiled)]
        self.state_count = self.offsets[-1]
        self._used = sorted({name for rule in compiled for name in rule.lists})
        self._kinds = [name for name in self._used if name not in lists]
        self.taggers: dict[str, Lookup | BuiltIn] = {kind: BuiltIn(kind, language) for kind in KINDS}
        for name, entries in self.lists.items():
            self.taggers[name] = Lookup(name, entries, None if exact else self.affixes)
        if missing := [name for name in self._used if name not in self.taggers]:
            raise BadBundle(f"These stored rules need the word list {missing[0]}, which is missing.")

    def with_affixes(self, affixes: Affixes) -> "RuleSet":
        """The same rules, with the affixes that a model's examples mark."""
        if affixes == self.affixes or affixes.language != self.language:
            return self
        return RuleSet(
            self.rules, self.compiled, self.lists, self.language, self.text, affixes, self.exact
        )._ready()

    @cached_property
    def prefilter(self) -> Prefilter:
        lookups = [tagger for name in self._used if isinstance(tagger := self.taggers[name], Lookup)]
        return Prefilter(self.compiled, lookups, self._kinds)

    @cached_property
    def follow_ups(self) -> FollowUps:
        return FollowUps(zip(self.rules, self.compiled, strict=True))

    @cached_property
    def digest(self) -> str:
        parts = [self._checksum, *(self.lists[name].digest for name in self._used if name in self.lists)]
        return hashlib.sha256(b"".join(parts)).hexdigest()

    @cached_property
    def _checksum(self) -> bytes:
        return checksum(self.to_bytes())

    @cached_property
    def nbytes(self) -> int:
        """An estimate of the memory held once every rule has run, without the lists."""
        return self.prefilter.nbytes + sum(
            1500 + _UNPACKED_RATIO * len(rule.packed) for rule in self.compiled
        )

    def read(
        self, words: Sequence[str], tokens: Sequence[Token] = (), text: str | None = None
    ) -> tuple[Reading, int]:
        """The words as the automata see them, and the needs of the index that they meet."""
        met, hits = self.prefilter.look_up(words)
        tags = _Tags(self.taggers, words, tokens, text)
        if self._kinds and self.prefilter.awaits_values(met):
            met |= self.prefilter.met_by(kinds_in(tags.message().text, self.language))
        return tuple.__new__(Reading, (words, hits, tags)), met

    def scan(self, tokens: Sequence[Token], text: str | None = None) -> Scan:
        """Pass the `text` of a real message: built-in values are read from it, punctuation included."""
        reading, met = self.read([token[0] for token in tokens], tokens, text)
        scan = Scan(tokens, [], reading, self)
        candidates = self.prefilter.candidates(met, tokens[0][0] if tokens else None)
        rules, compiled, add, new = self.rules, self.compiled, scan.matches.append, tuple.__new__
        unmatched = []
        for index in bits(candidates):
            automaton = compiled[index].unpacked or compiled[index].automaton
            if automaton.lone_capture and rules[index].intent is None:
                if entries := scan.entries(automaton.lone_capture[1]):
                    first, last = min(entries)
                    add(new(Match, (rules[index], index, first, last, last - first)))
            elif span := automaton.search(reading):
                add(new(Match, (rules[index], index, *span)))
            elif "number" in compiled[index].lists:
                unmatched.append(index)
        scan.matches.reverse()
        if unmatched and "number" in self._kinds:
            self._match_apart(scan, unmatched)
        return scan

    def _match_apart(self, scan: Scan, indices: Sequence[int]) -> None:
        """A second chance for `@number million`. Were it the first, `.* @number` would take the 5 of `-5`."""
        words, hits, whole = scan.reading
        assert isinstance(whole, _Tags)
        if FIRST not in whole["number"]:
            return
        taggers = {**self.taggers, "number": BuiltIn("number", self.language, apart=True)}
        reading = Reading(words, hits, _Tags(taggers, words, whole.tokens, whole.text))
        for index in indices:
            if span := self.compiled[index].automaton.search(reading):
                scan.matches.append(Match(self.rules[index], index, *span))
                scan.readings[index] = reading
        scan.matches.sort(key=lambda match: match.index)

    def by_pattern(self) -> dict[tuple[str, str], Compiled]:
        """By pattern and cache key: what a later revision need not compile or load again."""
        return {(r.pattern, c.cache_key): c for r, c in zip(self.rules, self.compiled, strict=True)}

    def to_bytes(self) -> bytes:
        return pack(Stored(self.rules, self.compiled, self.language, self.text, self.affixes, self.exact))

    @classmethod
    def from_bytes(
        cls, data: bytes, lists: Mapping[str, WordList], previous: "RuleSet | None" = None
    ) -> "RuleSet":
        """Use `load_rules`, which also takes those of an older tokenizer."""
        known = {previous.language: previous.by_pattern()} if previous else {}
        rules, compiled, language, text, affixes, exact = unpack(data, known)
        loaded = cls(rules, compiled, lists, language, text, affixes, exact)
        loaded._checksum = checksum(data)
        return loaded._ready()

    def _ready(self) -> "RuleSet":
        """Builds what a first message would need, so that no request waits for it."""
        _ = self.prefilter, self.digest, self.follow_ups
        if any(rule.has_captures for rule in self.compiled) or self._kinds:
            find_values("0", self.language)
        return self
