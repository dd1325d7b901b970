"""A finite set of words that stands for all, so that each test in a rule becomes a plain set of words.

It holds every word that a rule names, samples of each regex and list, and entries that lists have in common.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain, permutations

from rulefuse.patterns.analysis.deadline import Deadline
from rulefuse.patterns.analysis.sentences import FILLERS, samples
from rulefuse.patterns.automata.nfa import Leaf
from rulefuse.patterns.matching.ruleset import RuleSet
from rulefuse.text import tokenize
from rulefuse.values import find_values

_MOST_BLENDED = 50


def _values_in(
    rules: RuleSet, indices: list[int], words: list[str], kinds: set[str], deadline: Deadline
) -> set[tuple[str, str]]:
    """The built-in values that rules spell out, as `room 101` does, with their kinds."""
    found = set()
    for text in chain(words, (text for index in indices for text in samples(rules, index, 1))):
        deadline.check()
        for kind, start, end, *_ in find_values(text, rules.language):
            if kind in kinds:
                found.add((kind, " ".join(token.word for token in tokenize(text[start:end], rules.language))))
    return found


class Vocabulary:
    def __init__(self, rules: RuleSet, indices: Iterable[int], deadline: Deadline) -> None:
        indices = list(indices)
        words, examples, names = set(FILLERS), set(), set()
        for index in indices:
            deadline.check()
            alphabet = rules.compiled[index].automaton.alphabet
            words.update(alphabet.literals)
            words.update(word for regex in alphabet.regexes for word in regex.examples)
            examples |= {min(regex.examples) for regex in alphabet.regexes}
            names.update(rules.compiled[index].lists)
        # One regex may fix how a word starts, and another how it ends.
        blends = (a + b for a, b in permutations(sorted(examples)[:_MOST_BLENDED], 2))
        words |= {blend for blend in blends if len(tokenize(blend, rules.language)) == 1}

        phrases = {name: rules.taggers[name].phrases for name in sorted(names)}
        if kinds := names - rules.lists.keys():
            spelt = sorted(_values_in(rules, indices, sorted(words), kinds, deadline))
            phrases |= {kind: [*phrases[kind], *(p for k, p in spelt if k == kind)] for kind in kinds}
        owners: dict[str, str] = {}
        common: dict[tuple[str, str], str] = {}
        for name, listed in phrases.items():
            deadline.check()
            for phrase in listed:
                if (owner := owners.setdefault(phrase, name)) != name:
                    common.setdefault((owner, name), phrase)
            words.update(" ".join(listed[:3]).split())
        words.update(" ".join(common.values()).split())
        self.entries: dict[str, dict[tuple[str, ...], set[str]]] = {}
        """For each list, the first words of its entries, by the words that follow."""
        for name, listed in phrases.items():
            deadline.check()
            self.entries[name] = defaultdict(set)
            for first, *rest in filter(words.issuperset, map(str.split, listed)):
                self.entries[name][tuple(rest)].add(first)

        self._matching: dict[str, set[str]] = defaultdict(set)
        for word in words:
            deadline.check()
            for exact in rules.prefilter.look_up([word])[1][0]:
                self._matching[exact].add(word)
        self.named_by = cache(self._named_by)

    def _named_by(self, leaf: Leaf) -> frozenset[str]:
        """The words that a leaf asks for or, if it is negated, refuses."""
        if leaf.listed:
            entries = self.entries[leaf.listed]
            return frozenset().union(*entries.values(), *entries)
        return leaf.words.union(*(self._matching[regex.exact] for regex in leaf.regexes))
