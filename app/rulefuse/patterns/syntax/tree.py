"""A parsed pattern. Definitions are shared, not copied, so each node knows its size when written out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class WordRegex(NamedTuple):
    """A /.../ that matches too many words to list."""

    source: str
    exact: str
    coarse: str
    """Exact for ASCII words and generous for others, in a hundredth of the memory."""
    examples: tuple[str, ...]


class Node:
    size = 1
    depth = 0

    def _measure(self, children: Sequence["Node"], copies: int = 1) -> None:
        object.__setattr__(self, "size", 1 + copies * sum(child.size for child in children))
        object.__setattr__(self, "depth", 1 + max((child.depth for child in children), default=0))


@dataclass(frozen=True, eq=False)
class Words(Node):
    """One word: any of these or, if negated, any but these."""

    words: frozenset[str] = frozenset()
    regexes: frozenset[WordRegex] = frozenset()
    negated: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", 1 + len(self.words) // 10)


@dataclass(frozen=True, eq=False)
class Listed(Node):
    """An entry of a word list or, if negated, one word outside its entries."""

    name: str
    negated: bool = False
    built_in: bool = False
    leads: frozenset[str] = frozenset()
    """Words such as `the` that may stand before a built-in value, outside what is captured."""
    size = 4


@dataclass(frozen=True, eq=False)
class Anchor(Node):
    at_start: bool


@dataclass(frozen=True, eq=False)
class Chain(Node):
    items: tuple[Node, ...]

    def __post_init__(self) -> None:
        self._measure(self.items)


@dataclass(frozen=True, eq=False)
class Choice(Node):
    options: tuple[Node, ...]

    def __post_init__(self) -> None:
        self._measure(self.options)


@dataclass(frozen=True, eq=False)
class Repeat(Node):
    item: Node
    low: int
    high: int | None

    def __post_init__(self) -> None:
        self._measure([self.item], max(self.low, self.high or 1))


@dataclass(frozen=True, eq=False)
class Capture(Node):
    name: str
    item: Node

    def __post_init__(self) -> None:
        self._measure([self.item])


ANY = Words(negated=True)


def chain(items: Sequence[Node]) -> Node:
    return items[0] if len(items) == 1 else Chain(tuple(items))


def choice(options: Sequence[Node]) -> Node:
    """Plain phrases go longest first, so `new york | new york city` captures all three words when it can.

    Neighbours of one word become one set, so a long run of them costs a single position.
    """
    if all(_phrase_length(option) for option in options):
        options = sorted(options, key=_phrase_length, reverse=True)
    merged: list[Node] = []
    run: list[Words] = []
    for option in [*options, None]:
        if isinstance(option, Words) and not option.negated:
            run.append(option)
            continue
        if run:
            merged.append(_union(run))
            run = []
        if option is not None:
            merged.append(option)
    return merged[0] if len(merged) == 1 else Choice(tuple(merged))


def repeat_counts(text: str) -> tuple[int, int | None]:
    """The least and most copies that `?`, `*`, `+`, `{n}`, `{m,n}` or `{m,}` stands for."""
    if text in ("?", "*", "+"):
        return int(text == "+"), 1 if text == "?" else None
    low, comma, high = text[1:-1].replace(" ", "").partition(",")
    return int(low or 0), int(high or low) if high or not comma else None


def _union(sets: Iterable[Words]) -> Words:
    words: set[str] = set()
    regexes: set[WordRegex] = set()
    for item in dict.fromkeys(sets):
        words |= item.words
        regexes |= item.regexes
    return Words(frozenset(words), frozenset(regexes))


def _phrase_length(node: Node) -> int:
    items = node.items if isinstance(node, Chain) else (node,)
    return len(items) if all(isinstance(item, Words) and not item.negated for item in items) else 0
