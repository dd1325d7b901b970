"""A bottom-up chart parser over categories of words, with the productions in a trie.

It works from right to left, so all that can follow a phrase is known when the phrase is found. Phrases have a
bounded length and one meaning for each category and span, so time is linear in the message.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, TypeVar

_LONGEST = 28
"""In atoms. A range between two dates, each with its weekday, year and time, fits."""

Builder = TypeVar("Builder", bound=Callable[..., Any])


class Edge(NamedTuple):
    """A phrase of `length` atoms. The first `lead` and the last `trail` of them are only its context."""

    length: int
    meaning: Any
    lead: int = 0
    trail: int = 0
    tentative: bool = False
    """It stands only where no noun can follow: `at 5`, but not `at 5 shops`."""


Cell = Mapping[str, Sequence[Edge]]
"""The phrases that start at one atom, by category."""


class _Production(NamedTuple):
    category: str
    build: Callable[..., Any]
    arguments: tuple[int | None, ...]
    first: int
    last: int
    unless: tuple[str, ...]
    tentative: bool


@dataclass
class _Node:
    children: dict[str, "_Node"] = field(default_factory=dict)
    productions: list[_Production] = field(default_factory=list)

    @cached_property
    def in_company(self) -> "_Node":
        """Without the productions that end here whatever follows."""
        return _Node(self.children, [production for production in self.productions if production.unless])


class Settled(dict[str, Sequence[Edge]]):
    """The cell of one word, with all that it can be by itself."""

    __slots__ = ("agenda",)
    agenda: list[tuple[_Node, Edge]]


class Grammar:
    def __init__(self) -> None:
        self._rules: list[tuple[str, str, Callable[..., Any], bool]] = []

    def rule(self, category: str, *patterns: str, tentative: bool = False) -> Callable[[Builder], Builder]:
        """The function makes a `category`'s meaning from those of a pattern's parts, or refuses with None.

        A part is a category, or several as `a|b`. `part?` is optional, `~part` is context outside the span,
        and a final `!part` must not follow. A parameter gets the part of its name, or `name:part`.
        """

        def register(build: Builder) -> Builder:
            self._rules += [(category, pattern, build, tentative) for pattern in patterns]
            return build

        return register

    def same(self, category: str, *patterns: str, tentative: bool = False) -> None:
        """The phrase means what its part `it` means."""
        self.rule(category, *patterns, tentative=tentative)(lambda it: it)

    @cached_property
    def _root(self) -> dict[str, _Node]:
        root = _Node()
        for category, pattern, build, tentative in self._rules:
            parameters = build.__code__.co_varnames[: build.__code__.co_argcount]
            unless = tuple(part[1:] for part in pattern.split() if part[0] == "!")
            for chosen in product(*(_choices(part) for part in pattern.split() if part[0] != "!")):
                parts = [part for part in chosen if part]
                node = root
                for _, symbol, _ in parts:
                    node = node.children.setdefault(symbol, _Node())
                places = {name: place for place, (name, _, _) in enumerate(parts)}
                shown = [place for place, (_, _, context) in enumerate(parts) if not context]
                arguments = tuple(map(places.get, parameters))
                node.productions.append(
                    _Production(category, build, arguments, shown[0], shown[-1], unless, tentative)
                )
        return root.children

    @cached_property
    def _anything(self) -> Cell:
        """Stands for an unknown next word: it joins nothing, and stops each production with a `!part`."""
        return {
            part[1:]: () for _, pattern, _, _ in self._rules for part in pattern.split() if part[0] == "!"
        }

    def settle(self, cell: Cell) -> Settled:
        """Works out once what a word can be by itself, such as 5 a number, an hour and a day."""
        root = self._root
        settled = Settled(self.parse([cell, self._anything])[0])
        settled.agenda = [
            (root[name].in_company, edge) for name, edges in settled.items() if name in root for edge in edges
        ]
        return settled

    def parse(self, words: Sequence[Cell]) -> list[Cell]:
        """Each atom's cell, with every phrase that starts there; and an empty one for the end."""
        chart: list[Cell] = [*words, {}]
        root = self._root
        for start in range(len(words) - 1, -1, -1):
            word = words[start]
            if isinstance(word, Settled):
                following = chart[start + 1].keys()
                agenda = [
                    a
                    for a in word.agenda
                    if a[0].productions or not following.isdisjoint(a[0].children.keys())
                ]
            else:
                agenda = [
                    (root[name], edge) for name, edges in word.items() if name in root for edge in edges
                ]
            if agenda:
                cell = chart[start] = dict(word)
                for node, edge in agenda:
                    self._extend(node, (edge,), edge[0], start, chart, cell, agenda)
        return chart

    def _extend(
        self,
        node: _Node,
        parts: tuple[Edge, ...],
        length: int,
        start: int,
        chart: list[Cell],
        cell: dict[str, Sequence[Edge]],
        agenda: list[tuple[_Node, Edge]],
    ) -> None:
        following = chart[start + length]
        for category, build, arguments, first, last, unless, tentative in node.productions:
            if unless and not following.keys().isdisjoint(unless):
                continue
            meaning = build(*[None if place is None else parts[place][1] for place in arguments])
            if meaning is None:
                continue
            lead, trail = parts[first][2], parts[last][3]
            if first:
                lead += sum(part[0] for part in parts[:first])
            if last + 1 < len(parts):
                trail += sum(part[0] for part in parts[last + 1 :])
            edge = tuple.__new__(Edge, (length, meaning, lead, trail, tentative or parts[-1][4]))
            known = cell.get(category, ())
            for other in known:
                if other[0] == length and other[2:4] == edge[2:4] and other[4] <= edge[4]:
                    break
            else:
                cell[category] = (*known, edge)
                if category in self._root:
                    agenda.append((self._root[category], edge))
        if (children := node.children) and not following.keys().isdisjoint(children.keys()):
            for name in following:
                if name in children:
                    for edge in following[name]:
                        if length + edge[0] <= _LONGEST:
                            self._extend(
                                children[name], (*parts, edge), length + edge[0], start, chart, cell, agenda
                            )


def _choices(part: str) -> list[tuple[str, str, bool] | None]:
    """Each way to fill a part: its name, its category and whether it is context; None to leave it out."""
    name, _, symbols = part.strip("~?").rpartition(":")
    ways = [(name or symbol, symbol, part[0] == "~") for symbol in symbols.split("|")]
    return [*ways, None] if part[-1] == "?" else [*ways]
