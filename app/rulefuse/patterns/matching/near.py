"""The rules that came close to matching a message, and what each was waiting for."""

from dataclasses import dataclass

from rulefuse.patterns.automata.nfa import ACCEPT_AT_END, ACCEPTING, LEAD, Leaf, bits
from rulefuse.patterns.matching.automaton import Automaton, Reading
from rulefuse.patterns.matching.ruleset import RuleSet, Scan
from rulefuse.patterns.syntax.lex import quote
from rulefuse.patterns.syntax.rule import Rule

_MOST_EXPECTED = 8
_WORD_BUDGET = 3_000


@dataclass(frozen=True, slots=True)
class NearMiss:
    """Words `first` to `last` began a match, and one of `expected` would have carried it on."""

    rule: Rule
    first: int
    last: int
    expected: tuple[str, ...]


def near_misses(rules: RuleSet, scan: Scan, limit: int) -> list[NearMiss]:
    """The deciding and hinting rules that matched the most of their own words, best first."""
    matched = {match.index for match in scan.matches}
    reading, met = scan.reading, rules.prefilter.look_up(scan.reading.words)[0] | rules.prefilter.any_value
    hopeful = sorted(
        (unmet, index)
        for index, unmet in enumerate(rules.prefilter.unmet(met))
        if unmet is not None and index not in matched and rules.rules[index].mode in ("decide", "hint")
    )
    found = []
    for unmet, index in hopeful[: max(limit, _WORD_BUDGET // max(1, len(reading.words)))]:
        literals, first, last, expected = _furthest(rules.compiled[index].automaton, reading)
        if literals:
            found.append(((-literals, unmet, index), NearMiss(rules.rules[index], first, last, expected)))
    return [miss for _, miss in sorted(found, key=lambda pair: pair[0])[:limit]]


def _furthest(automaton: Automaton, reading: Reading) -> tuple[int, int, int, tuple[str, ...]]:
    nfa = automaton.nfa
    best = (0, 0, 0, 0)
    threads: dict[int, tuple[int, int]] = {}
    for index, mask in enumerate(automaton.positions(reading, automaton.classes(reading))):
        moved: dict[int, tuple[int, int]] = {}
        sources = [(nfa.reach(step), thread) for step, thread in threads.items()]
        for reach, (literals, first) in [*sources, (nfa.reach(nfa.start, index == 0), (0, index))]:
            for position in bits(reach & mask):
                step, score = nfa.leaves[position].next, literals + nfa.leaves[position].is_literal
                moved[step] = max(moved.get(step, (0, 0)), (score, first))
                if score > best[0]:
                    best = score, first, index + 1, 0
                if (score, index + 1) == (best[0], best[2]):
                    best = (*best[:3], best[3] | nfa.reach(step))
        threads = moved
    literals, first, last, waiting = best
    return literals, first, last, _expected(automaton, waiting)


def _expected(automaton: Automaton, waiting: int) -> tuple[str, ...]:
    """Looks past gaps, since "any word" tells an author nothing."""
    nfa, seen = automaton.nfa, 0
    names: list[str] = []
    while waiting & ~seen and not names:
        fresh, seen = waiting & ~seen, seen | waiting
        for position in bits(fresh & ~ACCEPTING):
            names += _describe(nfa.leaves[position])
            waiting |= nfa.follow(position)
        names += ["$"] if fresh & ACCEPT_AT_END else []
    return tuple(dict.fromkeys(names))[:_MOST_EXPECTED] or (".",)


def _describe(leaf: Leaf) -> list[str]:
    if leaf.tag == LEAD:
        return []
    names = [quote(word) for word in sorted(leaf.words)[:_MOST_EXPECTED]]
    names += [f"/{regex.source}/" for regex in sorted(leaf.regexes)]
    names += [f"@{leaf.listed}"] if leaf.listed else []
    return [f"!({' | '.join(names)})"] if leaf.negated and names else names
