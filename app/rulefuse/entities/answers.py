"""Bare answers: the words that could fill an expected entity, with nothing around them to say so."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from rulefuse.entities.cues import cues_of
from rulefuse.entities.non_answers import is_non_answer
from rulefuse.patterns import RuleSet, Scan
from rulefuse.patterns.automata.nfa import FIRST_POSITION, Marks, Nfa, Op, bits
from rulefuse.patterns.matching.ruleset import Capture

# A longer message is no bare answer, and is left to the rules and the tagger.
MOST_WORDS, MOST_FREE_WORDS = 12, 5

# "50" answers "how much?", and "7" answers "what time?".
_TAKE_A_NUMBER = frozenset(("money", "percent", "ordinal", "time", "datetime"))


class Answers:
    """An entity takes what any capture of its name takes, and the built-in values that its marks are."""

    def __init__(self, rules: RuleSet, kinds: Mapping[str, Sequence[str]]) -> None:
        self._rules, self._kinds = rules, kinds

    @cached_property
    def _captures(self) -> dict[str, list[tuple[int, int]]]:
        """By name: each rule's index, and the step of its NFA that opens the capture."""
        found = defaultdict(list)
        for index, (rule, compiled) in enumerate(zip(self._rules.rules, self._rules.compiled, strict=True)):
            if compiled.has_captures and rule.mode != "veto":
                for number, step in enumerate(compiled.automaton.nfa.steps):
                    if step.op == Op.OPEN:
                        found[step.capture].append((index, number))
        return dict(found)

    def find(self, scan: Scan, expect: Collection[str], anything: Collection[str]) -> list[Capture]:
        """For the names in `anything`, a capture such as `.+` takes a short message whole."""
        if len(scan.tokens) > MOST_WORDS:
            return []
        tokens, language = scan.tokens, self._rules.language
        declines = is_non_answer(tokens, language) or cues_of(language).begin_with_negation(tokens)
        free = len(tokens) <= MOST_FREE_WORDS and not declines
        return [found for name in expect for found in self._of(name, scan, free and name in anything)]

    def _of(self, name: str, scan: Scan, free: bool) -> Iterator[Capture]:
        rules, tokens = self._rules, scan.tokens
        sources = [*([name] if name in rules.lists else []), *self._kinds.get(name, ())]
        spans: list[tuple[int, int]] = []
        for index, step in self._captures.get(name, ()):
            automaton = rules.compiled[index].automaton
            nfa = automaton.nfa
            firsts = (nfa.leaves[bit] for bit in bits(nfa.reach(step)) if bit >= FIRST_POSITION)
            sources += [leaf.listed for leaf in firsts if leaf.listed and not leaf.negated]
            admitted = automaton.positions(scan.reading, automaton.classes(scan.reading))
            gaps = sum(1 << position for position, leaf in nfa.leaves.items() if leaf.negated)
            spans += _spans(nfa, step, [positions & ~gaps for positions in admitted])
            if free and (0, len(tokens)) in _spans(nfa, step, admitted):
                spans.append((0, len(tokens)))
        for source in dict.fromkeys(sources):
            found = list(scan.entries(source).values())
            if not found and source in _TAKE_A_NUMBER and source not in rules.lists:
                found = list(scan.entries("number").values())
            yield from (Capture(name, *entry, source) for entry in found)
        yield from (
            Capture(name, tokens[first].start, tokens[last - 1].end, None, None) for first, last in spans
        )


def _spans(nfa: Nfa, opening: int, admitted: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Each run of words that leads from a capture's opening step to its closing one."""
    name = nfa.steps[opening].capture
    for first in range(len(admitted)):
        wanted = _inside(nfa.exits(opening), name)
        for last in range(first, len(admitted)):
            read, wanted = wanted & admitted[last], 0
            for position in bits(read):
                exits = nfa.exits(nfa.leaves[position].next)
                inside = _inside(exits, name)
                wanted |= inside
                if inside.bit_count() < len(exits):
                    yield first, last + 1


def _inside(exits: Mapping[int, Marks], name: str) -> int:
    """The exits that do not close the capture."""
    return sum(
        1 << bit
        for bit, marks in exits.items()
        if not any(mark.op == Op.CLOSE and mark.capture == name for mark in marks)
    )
