"""One tree for every stage of a conversion: its leaves are characters at first, and words in the end."""

import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeAlias

from rulefuse.errors import InvalidInput

MAX_NODES = 20_000
TOO_COMPLEX = (
    "This regex has too many readings as words. Split it into several rules, or mark its word edges with \\b."
)


class Sign(Enum):
    START = auto()
    END = auto()
    EDGE = auto()  # the edge of a word, such as \b
    SPACE = auto()
    PUNCTUATION = auto()
    SEPARATOR = auto()  # a space or punctuation, such as \W


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Chars:
    """One character of a class. `members` are all that it lists, and a sample of its ranges."""

    source: str
    members: frozenset[str] = field(compare=False)
    broad: bool = False  # defined by what it leaves out, such as [^,] or \S


@dataclass(frozen=True)
class Word:
    """One whole word that `body`, a tree of Text and Chars, matches."""

    body: "Node"


@dataclass(frozen=True)
class Seq:
    items: tuple["Node", ...]


@dataclass(frozen=True)
class Alt:
    options: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    body: "Node"
    least: int
    most: int | None


@dataclass(frozen=True)
class Capture:
    name: str
    body: "Node"


Node: TypeAlias = Sign | Text | Chars | Word | Seq | Alt | Repeat | Capture

EMPTY = Seq(())
ANY_CHAR = Chars(".", frozenset(string.ascii_lowercase + string.digits + "é ,"), broad=True)
ANY_CHARS = Repeat(ANY_CHAR, 0, None)
ANY_WORD = Word(Repeat(ANY_CHAR, 1, None))


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Seq(nodes) | Alt(nodes):
            return nodes
        case Word(body) | Repeat(body) | Capture(_, body):
            return (body,)
    return ()


def walk(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack.extend(reversed(children(node)))


def size(node: Node) -> int:
    """Subtrees are shared, so a small tree in memory can be vast when written out: that is refused."""
    for count, _ in enumerate(walk(node), 1):
        if count > MAX_NODES:
            raise InvalidInput(TOO_COMPLEX)
    return count


def items(node: Node) -> tuple[Node, ...]:
    return node.items if isinstance(node, Seq) else (node,)


def options(node: Node) -> tuple[Node, ...]:
    return node.options if isinstance(node, Alt) else (node,)


def is_optional(node: Node) -> bool:
    match node:
        case Seq(parts):
            return all(map(is_optional, parts))
        case Alt(parts):
            return any(map(is_optional, parts))
        case Repeat(body, least):
            return least == 0 or is_optional(body)
    return False


def is_inside_word(node: Node) -> bool:
    return not any(isinstance(part, Sign | Word | Capture) for part in walk(node))


def is_regex(node: Node) -> bool:
    """Is it written as `/.../`?"""
    return isinstance(node, Word) and not isinstance(node.body, Text) and node != ANY_WORD


def seq(*nodes: Node) -> Node:
    flat: list[Node] = []
    for item in (item for node in nodes for item in items(node)):
        if flat and isinstance(item, Text) and isinstance(last := flat[-1], Text):
            flat[-1] = Text(last.text + item.text)
        else:
            flat.append(item)
    return flat[0] if len(flat) == 1 else Seq(tuple(flat))


def repeat(body: Node, least: int, most: int | None) -> Node:
    if most == 0 or body == EMPTY:
        return EMPTY
    if least == most == 1:
        return body
    if isinstance(body, Repeat) and body.least <= 1:
        limit = None if most is None or body.most is None else most * body.most
        return Repeat(body.body, least * body.least, limit)
    return Repeat(body, least, most)


def alt(nodes: Iterable[Node]) -> Node:
    """Any of `nodes`, with the starts and ends that they share written once."""
    distinct = list(dict.fromkeys(nodes))
    for flatten in (False, True):
        if flatten:
            distinct = list(dict.fromkeys(option for node in distinct for option in options(node)))
        distinct = _factor(_factor(distinct, from_end=False), from_end=True)
    if EMPTY in distinct and len(distinct) > 1:
        return repeat(alt(node for node in distinct if node != EMPTY), 0, 1)
    return distinct[0] if len(distinct) == 1 else Alt(tuple(distinct))


def _factor(nodes: list[Node], from_end: bool) -> list[Node]:
    step = -1 if from_end else 1
    groups: dict[tuple[Node, ...], list[tuple[Node, ...]]] = {}
    for node in dict.fromkeys(nodes):
        row = items(node)[::step]
        groups.setdefault(row[:1], []).append(row)
    factored = []
    for rows in groups.values():
        first, shared = rows[0], 0
        while all(shared < len(row) and row[shared] == first[shared] for row in rows):
            shared += 1
        rest = alt(seq(*row[shared:][::step]) for row in rows) if len(rows) > 1 else EMPTY
        factored.append(seq(*(*first[:shared], rest)[::step]))
    return factored
