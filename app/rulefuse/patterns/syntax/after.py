"""The patterns of `after:` lines. Their words are intents' names, which are compared exactly."""

import json

import regex

from rulefuse.patterns.syntax.lex import Piece, lex
from rulefuse.patterns.syntax.parse import Parser
from rulefuse.patterns.syntax.rule import Mistake, excerpt
from rulefuse.patterns.syntax.tree import Node, Words
from rulefuse.text import Token

FALLBACK = "null"
"""Stands for a turn that got no intent. An intent of this name is quoted."""
NO_INTENT = ""
"""That turn's word in an automaton, where it must differ from every name."""

_is_plain = regex.compile(r"\w+(?:[.-]\w+|/[a-zA-Z0-9]\w*)*").fullmatch


def intent_word(name: str | None) -> str:
    """An intent, or a fallback, as an `after:` line writes it."""
    if not name:
        return FALLBACK
    if name != FALLBACK and _is_plain(name) and len(lex(name)) == 1:
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable())


def named_intents(pattern: str) -> list[tuple[str, Piece]]:
    """Each intent that a pattern names, and where."""
    return [(name, piece) for piece in _names(pattern) if (name := _name(piece))]


def written_history(text: str) -> list[Token]:
    """A history that is written as a pattern would name it, to try a rule on."""
    return [Token(name, p.start, p.end) for p in _names(text) if (name := _name(p)) is not None]


def _names(pattern: str) -> list[Piece]:
    return [piece for piece in lex(pattern, True) if piece.kind in ("text", "quote")]


def _name(piece: Piece) -> str | None:
    """None if the piece is no name."""
    if piece.kind == "text":
        return NO_INTENT if piece.text == FALLBACK else piece.text if _is_plain(piece.text) else None
    try:
        name: str = json.loads(piece.text) if piece.text[0] == piece.text[-1] == '"' else piece.text[1:-1]
        name.encode()
    except ValueError:
        return None
    return name.strip() or None


class AfterParser(Parser):
    of_intents = True

    def atom(self, depth: int) -> list[Node]:
        if self.next.kind == "capture":
            raise Mistake("An after: line captures nothing. Write a group as ( ... ).", self.next.start)
        if self.next.kind == "slashes":
            return [self.note("An after: line takes no /.../. Name the intents, as in a | b.", self.take())]
        return super().atom(depth)

    def words(self, piece: Piece) -> list[Node]:
        if (name := _name(piece)) is not None:
            return [Words(frozenset([name]))]
        if piece.kind == "quote":
            raise Mistake(
                f"{excerpt(piece.text)} is no intent's name. In quotes, a backslash is written \\\\."
            )
        raise Mistake(
            f"{excerpt(piece.text)} is not a plain name. Put | between alternatives and spaces around a . "
            "that means any turn, or put the name in quotes."
        )
