"""Proves that one rule matches every message that another does, by walking their DFAs together.

Every mix of regexes and list tags is tried, even one that no word has. So a proof holds whatever the lists
contain, and an inclusion that rests on what two different regexes mean is not found.
"""

from itertools import chain, combinations

from rulefuse.patterns.analysis.deadline import Deadline
from rulefuse.patterns.automata.dfa import Dfa
from rulefuse.patterns.matching.automaton import Automaton
from rulefuse.patterns.matching.prefilter import Prefilter


def covers(wide: Automaton, narrow: Automaton, index: Prefilter, deadline: Deadline) -> bool:
    words = [*wide.alphabet.literals, *narrow.alphabet.literals]
    kinds = zip(words, index.look_up(words)[1], strict=True)
    regexes = {regex.exact for regex in [*wide.alphabet.regexes, *narrow.alphabet.regexes]}
    mixes = (("", frozenset(some)) for n in range(len(regexes) + 1) for some in combinations(regexes, n))
    classes = set()
    for kind in chain(kinds, mixes):
        deadline.check()
        classes.add((wide.alphabet.classify(*kind), narrow.alphabet.classify(*kind)))

    seen, stack = {(0, 0)}, [(0, 0)]
    while stack:
        ours, theirs = stack.pop()
        if narrow.dfa.accepting[theirs] and not wide.dfa.accepting[ours]:
            return False
        if _is_settled(wide.dfa, ours, True) or _is_settled(narrow.dfa, theirs, False):
            continue
        their_moves = _moves(narrow, theirs)
        for our_tags, our_targets in _moves(wide, ours):
            for their_tags, their_targets in their_moves:
                deadline.check()
                if all(their_tags.get(name, tag) == tag for name, tag in our_tags.items()):
                    fresh = {(our_targets[a], their_targets[b]) for a, b in classes} - seen
                    seen |= fresh
                    stack += fresh
    return True


def _is_settled(dfa: Dfa, state: int, accepting: bool) -> bool:
    return dfa.entries[state] is None and dfa.accepting[state] == accepting


def _moves(automaton: Automaton, state: int) -> list[tuple[dict[str, int], list[int]]]:
    dfa = automaton.dfa
    moves = [(tags, dfa.targets(row)) for tags, row in dfa.choices(state)]
    return moves or [({}, [state] * len(dfa.bases[0]))]
