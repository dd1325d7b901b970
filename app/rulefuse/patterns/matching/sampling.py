"""Writes sentences that a rule matches, by a random walk through its NFA."""

import random
from collections.abc import Sequence

from rulefuse.patterns.automata.nfa import Leaf, Nfa, Op, Step
from rulefuse.patterns.matching.ruleset import RuleSet
from rulefuse.patterns.matching.wordlist import WHOLE

_ATTEMPTS = 20
_LONGEST = 500
_SPARE_FILLERS = ("something", "other")


def sample(rules: RuleSet, index: int, rng: random.Random, fillers: Sequence[str]) -> list[str] | None:
    """Gaps are filled from `fillers`, which are normalised words. None if no sentence was found."""
    automaton = rules.compiled[index].automaton
    for _ in range(_ATTEMPTS):
        words = _walk(rules, automaton.nfa, rng, fillers or _SPARE_FILLERS)
        # A filler can be an excluded word, or run into a list's entry.
        reading, _ = rules.read(words or [])
        if automaton.matches(reading):
            return words
    return None


def _walk(rules: RuleSet, nfa: Nfa, rng: random.Random, fillers: Sequence[str]) -> list[str] | None:
    words: list[str] = []
    step = nfa.steps[nfa.start]
    while step.op != Op.DONE and len(words) < _LONGEST:
        leaf = _leaf(nfa, nfa.steps[step.targets[0]] if step.op == Op.EITHER else step)
        if leaf and leaf.tag == WHOLE:
            if not (phrases := rules.taggers[leaf.listed].phrases):
                return None
            words += rng.choice(phrases).split(" ")
            step = nfa.steps[leaf.next]
            continue
        if leaf and step.op == Op.READ:
            words.append(_word(rules, leaf, rng, fillers))
        weights = [_weight(nfa, target) for target in step.targets] if step.op == Op.EITHER else None
        step = nfa.steps[rng.choices(step.targets, weights)[0]]
    return words


def _leaf(nfa: Nfa, step: Step) -> Leaf | None:
    return nfa.leaves[step.position] if step.op == Op.READ else None


def _weight(nfa: Nfa, target: int) -> int:
    """Alternatives of one word were merged into a set, and keep their share of the draws."""
    leaf = _leaf(nfa, nfa.steps[target])
    return max(1, len(leaf.words)) if leaf and not leaf.negated else 1


def _word(rules: RuleSet, leaf: Leaf, rng: random.Random, fillers: Sequence[str]) -> str:
    if not leaf.negated and not leaf.regexes:
        return rng.choice(sorted(leaf.words))
    if leaf.negated and not leaf.words and not leaf.regexes:
        return rng.choice(fillers)
    drawn = rng.choices(fillers, k=10)
    hits = rules.read(drawn)[0].hits
    fitting = [word for word, matched in zip(drawn, hits, strict=True) if leaf.admits(word, matched)]
    if leaf.negated:
        return rng.choice(fitting or _SPARE_FILLERS)
    examples = [word for regex in sorted(leaf.regexes) for word in regex.examples]
    return rng.choice([*sorted(leaf.words), rng.choice(fitting or examples)])
