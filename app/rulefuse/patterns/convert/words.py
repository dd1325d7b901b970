"""Turns a tree of classified characters into a tree of words.

The tree is read from left to right. A Place is where the reading can stand: what came last, and the part
of a word read since. Each node maps a Place to the Places after it, each with the words finished on the way.
Readings that reach the same Place are merged, which keeps the result as short as the regex.
"""

from enum import Enum, auto
from typing import NamedTuple

from rulefuse.errors import InvalidInput
from rulefuse.patterns.convert.characters import whole
from rulefuse.patterns.convert.tree import (
    ANY_CHARS,
    ANY_WORD,
    EMPTY,
    TOO_COMPLEX,
    Alt,
    Capture,
    Node,
    Repeat,
    Seq,
    Sign,
    Text,
    Word,
    alt,
    is_inside_word,
    is_optional,
    items,
    repeat,
    seq,
    size,
    walk,
)

_MAX_WORK = 400_000
_MAX_UNROLLED = 8


class _After(Enum):
    ANYTHING = auto()  # nothing of the regex has been read, and it is not anchored
    WORD_EDGE = auto()  # the same, for whole words: a space at an end of the regex asks for no further word
    START = auto()
    SPACE = auto()
    SEPARATOR = auto()
    OTHER = auto()
    WORD = auto()  # a finished word, which no letter can follow
    END = auto()


class _Place(NamedTuple):
    after: _After
    partial: Node = EMPTY


_Reached = dict[_Place, Node]
_Steps = list[tuple[_Place, Node]]


def to_words(tree: Node, whole_words: bool) -> Node | None:
    """None if no message of words and single spaces can match."""
    rest = EMPTY if whole_words else ANY_CHARS
    if not whole_words:
        tree = _trim(_trim(tree, 1), -1)
    readings = []
    start = _Place(_After.WORD_EDGE if whole_words else _After.ANYTHING, rest)
    for place, words in _Reader().read(tree, start, whole_words).items():
        if place.partial != EMPTY:
            place = place._replace(partial=seq(place.partial, rest))
        for (after, _), last in _finish(place):
            needs_word = after in (_After.SPACE, _After.SEPARATOR) and not whole_words
            readings.append(seq(words, last, ANY_WORD if needs_word else EMPTY))
    return alt(readings) if readings else None


def _trim(node: Node, step: int) -> Node:
    """Drops what an open edge makes pointless: a search for `flights?` is a search for `flight`."""
    if isinstance(node, Alt):
        return alt(_trim(option, step) for option in node.options)
    if isinstance(node, Seq):
        parts = list(node.items[::step])
        while parts and (first := _trim(parts.pop(0), step)) == EMPTY:
            continue
        return seq(*[first, *parts][::step]) if node.items else node
    if isinstance(node, Repeat) and not any(isinstance(part, Capture) for part in walk(node)):
        if node.least == 1:
            return _trim(node.body, step)
        return repeat(node.body, node.least, node.least)
    return node


def _starts_with_edge(node: Node, if_empty: bool) -> bool:
    match node:
        case Sign() | Word() | Capture():
            return True
        case Seq(parts):
            for part in reversed(parts):
                if_empty = _starts_with_edge(part, if_empty)
            return if_empty
        case Alt(parts):
            return all(_starts_with_edge(part, if_empty) for part in parts)
        case Repeat(body, least):
            return _starts_with_edge(body, if_empty) and (least > 0 or if_empty)
    return False


def _finish(place: _Place) -> _Steps:
    """Ends the word that is being read."""
    skipped: _Steps = [(_Place(place.after), EMPTY)] if is_optional(place.partial) else []
    if place.partial == EMPTY or place == (_After.ANYTHING, ANY_CHARS):
        return skipped
    return [(_Place(_After.WORD), whole(place.partial)), *skipped]


def _cross(sign: Sign | Word, after: _After) -> tuple[_After, Node] | None:
    """Steps over something that is no part of a longer word. None if it cannot stand there."""
    needed = ANY_WORD if after is _After.ANYTHING else EMPTY
    match sign, after:
        case (Sign.EDGE, _) | (Sign.START, _After.START) | (Sign.END, _After.END):
            return after, EMPTY
        case Sign.START, _After.ANYTHING | _After.WORD_EDGE:
            return _After.START, sign
        case (_, _After.END) | (Sign.START, _) | (Sign.END | Sign.SPACE, _After.SPACE):
            return None
        case Sign.SPACE, _:
            return None if after is _After.START else (_After.SPACE, needed)
        case Sign.END, _:
            return _After.END, sign
        case Sign.SEPARATOR, _:
            return _After.SEPARATOR, needed
    return _After.OTHER, sign


def _respaced(node: Repeat) -> Node | None:
    r"""(\w+\s*)+ as \w+(\s+\w+)*\s*, in which each turn of the repeat is one word."""
    for step in (1, -1):
        *word, space = items(node.body)[::step]
        run = seq(*word[::step])
        if not (word and isinstance(space, Repeat) and isinstance(space.body, Sign) and is_inside_word(run)):
            continue
        is_run = isinstance(run, Repeat) and run.most is None and run.least <= 1
        if node.least <= 1 and (node.most is None or is_run):
            run = repeat(run, 1, None)
            more = repeat(seq(*(space.body, run)[::step]), 0, node.most and node.most - 1)
            return repeat(seq(*(run, more, space)[::step]), node.least, 1)
    return None


class _Reader:
    def __init__(self) -> None:
        self._work = 0

    def read(self, node: Node, place: _Place, edge_follows: bool) -> _Reached:
        """Where an edge is sure to follow, words are finished at once, so that readings merge early."""
        self._spend(node)
        steps = self._steps(node, place, edge_follows)
        if edge_follows:
            steps = [(end, seq(words, last)) for at, words in steps for end, last in _finish(at)]
        return self._merge(steps)

    def _spend(self, node: Node) -> None:
        self._work += size(node) + 3
        if self._work > _MAX_WORK:
            raise InvalidInput(TOO_COMPLEX)

    def _merge(self, steps: _Steps) -> _Reached:
        readings: dict[_Place, list[Node]] = {}
        for place, words in steps:
            self._spend(Seq((place.partial, words)))
            readings.setdefault(place, []).append(words)
        return {place: each[0] if len(each) == 1 else alt(each) for place, each in readings.items()}

    def _then(self, reached: _Reached, node: Node, edge_follows: bool) -> _Steps:
        return [
            (end, seq(words, more))
            for place, words in reached.items()
            for end, more in self.read(node, place, edge_follows).items()
        ]

    def _steps(self, node: Node, place: _Place, edge_follows: bool) -> _Steps:
        if is_inside_word(node):
            if place.after in (_After.WORD, _After.END) or (place.partial == EMPTY and _is_joiner(node)):
                return [(place, EMPTY)] if is_optional(node) else []
            after = place.after if is_optional(node) else _After.OTHER
            return [(_Place(after, seq(place.partial, node)), EMPTY)]
        match node:
            case Alt(parts):
                return [step for part in parts for step in self.read(part, place, edge_follows).items()]
            case Seq(parts):
                return self._sequence(parts, place, edge_follows)
            case Repeat():
                return self._repeat(node, place, edge_follows)
            case Capture(name, body):
                return [
                    (end, seq(words, _capture(name, inner)))
                    for start, words in _finish(place)
                    for end, inner in self.read(body, start, True).items()
                ]
        assert isinstance(node, Sign | Word)
        return [
            (_Place(crossed[0]), seq(words, crossed[1]))
            for (after, _), words in _finish(place)
            if (crossed := _cross(node, after))
        ]

    def _sequence(self, parts: tuple[Node, ...], place: _Place, edge_follows: bool) -> _Steps:
        edges = [edge_follows]
        for part in reversed(parts[1:]):
            edges.append(_starts_with_edge(part, edges[-1]))
        reached: _Reached = {place: EMPTY}
        for part in parts:
            reached = self._merge(self._then(reached, part, edges.pop()))
        return list(reached.items())

    def _repeat(self, node: Repeat, place: _Place, edge_follows: bool, turns: int = 0) -> _Steps:
        body, least, most = node.body, node.least, node.most
        skipped: _Steps = [] if least else [(place, EMPTY)]
        if most == 1:
            return [*self.read(body, place, edge_follows).items(), *skipped]
        if respaced := _respaced(node):
            return self._steps(respaced, place, edge_follows)
        fewer = (max(least - 1, 0), most and most - 1)
        edge_inside = _starts_with_edge(body, True)
        if edge_inside and not edge_follows and not turns:
            # Only the last turn can run on into what follows.
            before_last = self._merge(self._steps(repeat(body, *fewer), place, True))
            return [*self._then(before_last, body, False), *skipped]
        edge_follows &= edge_inside
        first = self.read(body, place, edge_follows)
        if list(first) == [place]:
            return [(place, repeat(first[place], least, most))]
        if all(self.read(body, end, edge_follows) == first for end in first):
            earlier = repeat(alt(first.values()), *fewer) if first else EMPTY
            return [*((end, seq(earlier, words)) for end, words in first.items()), *skipped]
        if turns == _MAX_UNROLLED:
            raise InvalidInput(
                "A repeated group here does not begin or end at a word edge. "
                r"Put a space at one end of it, as in (\w+ )* or ( \w+)*."
            )
        rest = Repeat(body, *fewer)
        return [
            (end, seq(words, more))
            for start, words in first.items()
            for end, more in self._repeat(rest, start, edge_follows, turns + 1)
        ] + skipped


def _is_joiner(node: Node) -> bool:
    """The dot of `3.5` or the apostrophe of `don't`, which cannot start a word."""
    return (node.body if isinstance(node, Repeat) else node) in [Text(char) for char in ".,:'"]


def _capture(name: str, words: Node) -> Node:
    return words if words == EMPTY else Capture(name, words)
