"""Checks a whole rule set. Cheap tests pick the few pairs of rules that are worth an exact one."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rulefuse.data.answer import Mode
from rulefuse.patterns.analysis.collisions import Walker, collisions, suspects
from rulefuse.patterns.analysis.deadline import Deadline, OutOfTime
from rulefuse.patterns.analysis.inclusion import covers
from rulefuse.patterns.analysis.sentences import FILLERS, write
from rulefuse.patterns.analysis.vocabulary import Vocabulary
from rulefuse.patterns.automata.nfa import bits
from rulefuse.patterns.matching.ruleset import RuleSet
from rulefuse.patterns.matching.sampling import sample
from rulefuse.patterns.syntax.rule import Rule
from rulefuse.text import tokenize

MOST_OVERLAPS = 2_000
_EXAMPLES_TRIED = 10


@dataclass(frozen=True, slots=True)
class Overlap:
    rules: tuple[Rule, Rule]
    example: str


@dataclass(frozen=True, slots=True)
class Covered:
    """`by` matches every message that `rule` does."""

    rule: Rule
    by: Rule


@dataclass(frozen=True, slots=True)
class Analysis:
    overlaps: tuple[Overlap, ...]
    redundant: tuple[Covered, ...]
    vetoed: tuple[Covered, ...]
    complete: bool
    """False if time ran out, or there were too many overlaps. What is reported is true either way."""


def analyse(rules: RuleSet, seconds: float = 10.0) -> Analysis:
    overlaps: list[Overlap] = []
    covered: list[Covered] = []
    complete = True
    whole, first_part = Deadline(seconds), Deadline(seconds / 2)
    try:
        covered.extend(_covered(rules, first_part))
    except OutOfTime:
        complete = False
    try:
        overlaps.extend(islice(_overlaps(rules, whole), MOST_OVERLAPS + 1))
    except OutOfTime:
        complete = False
    return Analysis(
        overlaps=tuple(sorted(overlaps[:MOST_OVERLAPS], key=lambda o: (o.rules[0].line, o.rules[1].line))),
        redundant=tuple(found for found in covered if found.by.mode != "veto" or found.rule.mode == "veto"),
        vetoed=tuple(found for found in covered if found.by.mode == "veto" != found.rule.mode),
        complete=complete and len(overlaps) <= MOST_OVERLAPS,
    )


def _matching(rules: RuleSet, text: str, among: int) -> set[int]:
    """Which of the rules whose bits are set match. A scan would run them all, and find their spans."""
    tokens = tokenize(text, rules.language)
    reading, met = rules.read([token.word for token in tokens], tokens, text)
    candidates = bits(rules.prefilter.candidates(met) & among)
    return {index for index in candidates if rules.compiled[index].automaton.matches(reading)}


def _by_intent(rules: RuleSet, only: Mode | None = None) -> dict[str | None, int]:
    """A bit for each rule."""
    found: dict[str | None, int] = defaultdict(int)
    for index, rule in enumerate(rules.rules):
        if only in (None, rule.mode):
            found[rule.intent] |= 1 << index
    return found


def _overlaps(rules: RuleSet, deadline: Deadline) -> Iterator[Overlap]:
    deciding = [index for index, rule in enumerate(rules.rules) if rule.mode == "decide"]
    vocabulary = Vocabulary(rules, deciding, deadline)
    walkers = {}
    for index in deciding:
        deadline.check()
        walkers[index] = Walker(rules.compiled[index].automaton.nfa, vocabulary)
    vetoes = _by_intent(rules, "veto")
    for a, b in suspects(rules, walkers, deadline):
        # The history tells a follow-up from its rivals.
        if not rules.follow_ups.intents.isdisjoint((rules.rules[a].intent, rules.rules[b].intent)):
            continue
        involved = 1 << a | 1 << b | vetoes[rules.rules[a].intent] | vetoes[rules.rules[b].intent]
        for words in islice(collisions(walkers[a], walkers[b], deadline), _EXAMPLES_TRIED):
            if _matching(rules, example := write(words), involved) == {a, b}:
                yield Overlap((rules.rules[a], rules.rules[b]), example)
                break


def _covered(rules: RuleSet, deadline: Deadline) -> Iterator[Covered]:
    """A rule that covers another must match its sample sentences, and the index finds those that do."""
    rng, siblings = random.Random(0), _by_intent(rules)

    def proven(wide: int, narrow: int) -> bool:
        return covers(
            rules.compiled[wide].automaton, rules.compiled[narrow].automaton, rules.prefilter, deadline
        )

    for index, rule in enumerate(rules.rules):
        others: set[int] | None = set() if rule.mode == "after" else None
        for _ in range(3):
            deadline.check()
            if others == set() or (words := sample(rules, index, rng, FILLERS)) is None:
                break
            matching = _matching(rules, write(words), siblings[rule.intent] ^ 1 << index)
            found = {other for other in matching if _could_cover(rules, other, index)}
            others = found if others is None else others & found
        for other in sorted(others or (), key=lambda other: (rules.rules[other].mode != "veto", other)):
            # Of two rules that match the same messages, the first stays.
            twin = other > index and _could_cover(rules, index, other)
            if proven(other, index) and not (twin and proven(index, other)):
                yield Covered(rule, rules.rules[other])
                break


def _could_cover(rules: RuleSet, wide: int, narrow: int) -> bool:
    """For two rules of one intent."""
    by, rule = rules.rules[wide], rules.rules[narrow]
    if by.mode == "veto" or rule.mode == "veto":
        return by.mode == "veto"
    # A rule that captures does more than match.
    same_entities = not rules.compiled[narrow].has_captures or by.pattern == rule.pattern
    return same_entities and by.mode in (rule.mode, "decide")
