"""Splits all words into the classes that one rule can tell apart."""

from collections import defaultdict
from dataclasses import dataclass

from rulefuse.patterns import bounds
from rulefuse.patterns.automata.nfa import Nfa
from rulefuse.patterns.bounds import Work
from rulefuse.patterns.matching.matchers import Matcher
from rulefuse.patterns.syntax.rule import Mistake
from rulefuse.patterns.syntax.tree import WordRegex


@dataclass(frozen=True)
class Alphabet:
    literals: dict[str, int]
    """The class of each word that the rule names."""
    regexes: list[WordRegex]
    others: list[int]
    """The class of any other word, by the bits of the regexes that it matches. The first is class 0."""

    def classify(self, word: str, hits: frozenset[str]) -> int:
        if (known := self.literals.get(word)) is not None or not hits:
            return known or 0
        return self.others[sum(1 << bit for bit, regex in enumerate(self.regexes) if regex.exact in hits)]


def build_alphabet(nfa: Nfa, work: Work) -> tuple[Alphabet, list[int]]:
    """Also gives the positions that admit each class. A list's positions admit every class."""
    by_word: dict[str, int] = defaultdict(int)
    by_regex: dict[str, int] = defaultdict(int)
    distinct: dict[str, WordRegex] = {}
    inverted = 0
    for position, leaf in nfa.leaves.items():
        work.spend(len(leaf.words) + 1)
        inverted |= (leaf.negated or bool(leaf.listed)) << position
        for word in leaf.words:
            by_word[word] |= 1 << position
        for regex in sorted(leaf.regexes):
            by_regex[regex.exact] |= 1 << position
            distinct.setdefault(regex.exact, regex)
    if len(distinct) > bounds.REGEXES:
        raise Mistake(
            f"This rule has {len(distinct)} different open-ended /.../ patterns; the limit is "
            f"{bounds.REGEXES}. Join some into one, as in /a.*|b.*/, or split the rule."
        )
    combinations = [0]
    for mask in by_regex.values():
        combinations += [combination | mask for combination in combinations]
    classes: dict[int, int] = {}
    others = [classes.setdefault(mask, len(classes)) for mask in combinations]
    matcher = Matcher((regex.exact, regex.coarse) for regex in distinct.values())
    literals = {}
    for word, mask in sorted(by_word.items()):
        for exact in matcher.hits(word):
            mask |= by_regex[exact]
        literals[word] = classes.setdefault(mask, len(classes))
    return Alphabet(literals, list(distinct.values()), others), [mask ^ inverted for mask in classes]
