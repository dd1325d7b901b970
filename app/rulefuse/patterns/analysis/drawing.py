"""A rule's minimal DFA as states and labelled edges, with the path that a message takes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rulefuse.patterns.matching.automaton import Automaton
from rulefuse.patterns.matching.ruleset import RuleSet
from rulefuse.patterns.matching.wordlist import FIRST, INSIDE, LAST, OUTSIDE, WHOLE
from rulefuse.patterns.syntax.after import intent_word
from rulefuse.patterns.syntax.lex import quote
from rulefuse.text import Token

MOST_STATES = 150
_MOST_NAMES = 6
_TAGS = {WHOLE: "@{}", FIRST: "start of @{}", INSIDE: "middle of @{}", LAST: "end of @{}"}


@dataclass(frozen=True, slots=True)
class State:
    id: int
    accepting: bool
    dead: bool
    """No message that comes here can match."""


@dataclass(frozen=True, slots=True)
class Edge:
    source: int
    target: int
    label: str
    otherwise: bool
    """Taken by every word that the state's other edges do not name."""
    coincidence: bool = False
    """Taken only by a word that is two things at once, such as `from` in a list of cities."""


@dataclass(frozen=True, slots=True)
class Graph:
    """State 0 is the start. Of a large automaton, only the path and the states nearest the start."""

    states: tuple[State, ...]
    edges: tuple[Edge, ...]
    path: tuple[int, ...]
    """The start, and then the state after each word. Empty without a message."""
    state_count: int


def graph(
    rules: RuleSet, index: int, tokens: Sequence[Token] | None = None, text: str | None = None
) -> Graph:
    automaton = rules.compiled[index].automaton
    dfa = automaton.dfa
    path: list[int] = []
    if tokens is not None:
        path = automaton.path(rules.read([token.word for token in tokens], tokens, text)[0])
        path += path[-1:] * (len(tokens) + 1 - len(path))
    shown = {*range(min(len(dfa.entries), MOST_STATES)), *path}
    names = _class_names(automaton, intent_word if rules.rules[index].mode == "after" else quote)
    taken = set(pairwise(path))
    edges = [
        edge
        for state in sorted(shown)
        for edge in _edges(automaton, state, names, shown)
        if state < MOST_STATES or (state, edge.target) in taken
    ]
    states = (
        State(s, dfa.accepting[s], dfa.entries[s] is None and not dfa.accepting[s]) for s in sorted(shown)
    )
    return Graph(tuple(states), tuple(edges), tuple(path), len(dfa.entries))


def _class_names(automaton: Automaton, write: Callable[[str], str]) -> dict[int, list[str]]:
    alphabet = automaton.alphabet
    names: dict[int, list[str]] = defaultdict(list)
    for matched, symbol in enumerate(alphabet.others):
        if symbol not in names or matched.bit_count() == 1:
            sources = [
                f"/{regex.source}/" for bit, regex in enumerate(alphabet.regexes) if matched >> bit & 1
            ]
            names[symbol].append(" and ".join(sources) or "other")
    for word, symbol in alphabet.literals.items():
        names[symbol].append(write(word))
    return names


def _edges(automaton: Automaton, state: int, names: dict[int, list[str]], shown: set[int]) -> list[Edge]:
    dfa = automaton.dfa
    if dfa.entries[state] is None:
        return [Edge(state, state, "any", True)]
    # The first row is for a word outside every list; the others are named only where they differ from it.
    rows = [(tags, dfa.targets(row)) for tags, row in dfa.choices(state)]
    plain = rows[0][1]
    labels: dict[int, list[tuple[str, ...]]] = defaultdict(list)
    for tags, targets in rows:
        listed = [_TAGS[tag].format(name) for name, tag in tags.items() if tag != OUTSIDE]
        for symbol, target in enumerate(targets):
            if (
                target in shown
                and not (symbol and target == targets[0])
                and not (listed and targets == plain)
            ):
                words = [[name] for name in names[symbol]] if symbol else [[]]
                labels[target] += [(*word, *listed) for word in words]
    edges = []
    for target, ways in labels.items():
        if target == plain[0]:
            edges.append(Edge(state, target, "other" if len(labels) > 1 else "any", True))
        else:
            fewest = min(map(len, ways))
            label = [" and ".join(way) for way in dict.fromkeys(ways) if len(way) == fewest]
            more = f" and {len(label) - _MOST_NAMES} more" if len(label) > _MOST_NAMES else ""
            edges.append(Edge(state, target, ", ".join(label[:_MOST_NAMES]) + more, False, fewest > 1))
    return edges
