"""Cuts a message into clauses, by its punctuation and its language's words. Time is linear in the text.

It cuts wherever a clause may end, also inside "salt and pepper". The model says which cuts were real.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

from rulefuse.text.grammar import Grammar, Pattern
from rulefuse.text.tokenizer import Token

Joint = Literal["sentence", "conjunction", "comma", "none"]
Kind = Literal["request", "negation", "question", "courtesy"]

_SENTENCE_END = re.compile(r"[!?;\n…。！？；؟।¿¡]|\.[\"')”]*\s|\.\.")
_PAUSE = re.compile(r"[,:(—–，、：،]")
# A full stop after an initial, a title or a month ends no sentence.
_ABBREVIATION = re.compile(
    r"[^\W\d]|mr|mrs|ms|dr|st|sra?|jr|nr|mme|vs|ft|mt|vol|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
)


@dataclass(frozen=True, slots=True)
class Clause:
    """Tokens from `first` up to `last`, and what sets them off from those before."""

    first: int
    last: int
    joint: Joint = "sentence"
    kind: Kind = "request"
    """Whatever is none of the others counts as a request, a plain statement too."""
    affirmed: str | None = None
    """Of a negation that denies a statement: its words without the negators."""

    def __len__(self) -> int:
        return self.last - self.first


class Wording:
    """A message as a grammar reads it. Without a grammar, only punctuation counts."""

    def __init__(self, text: str, tokens: Sequence[Token], grammar: Grammar | None) -> None:
        self.text, self.tokens, self.grammar = text, tokens, grammar
        self.words = [grammar.spell(token.word) if grammar else token.word for token in tokens]
        self._line = " ".join(self.words)
        self._starts = [0, *accumulate(len(word) + 1 for word in self.words)]

    def line(self, first: int, last: int) -> str:
        """What patterns are matched against."""
        return self._line[self._starts[first] : max(self._starts[last] - 1, 0)]

    def span(self, first: int, start: int, end: int) -> tuple[int, int]:
        """The tokens that hold these characters of a line that begins at token `first`."""
        offset = self._starts[first]
        return bisect_right(self._starts, offset + start) - 1, bisect_left(self._starts, offset + end)

    def offsets(self, clause: Clause) -> tuple[int, int]:
        return self.tokens[clause.first].start, self.tokens[clause.last - 1].end

    def quote(self, clause: Clause) -> str:
        return self.text[slice(*self.offsets(clause))]

    def gap(self, place: int) -> str:
        """The punctuation before a token, or after the last."""
        end = self.tokens[place].start if place < len(self.tokens) else len(self.text)
        return self.text[self.tokens[place - 1].end : end]

    def clauses(self) -> list[Clause]:
        pieces = list(self._punctuated())
        if self.grammar is None:
            return pieces
        joined: list[Clause] = []
        for piece in pieces:
            if piece.joint == "comma" and self.grammar.continuation.fullmatch(
                self.line(piece.first, piece.last)
            ):
                piece = Clause(joined[-1].first, piece.last, joined.pop().joint)
            joined.append(piece)
        found: list[Clause] = []
        pending: Joint = "none"
        for piece in joined:
            for clause in self._worded(piece, self.grammar):
                # One that was all conjunctions ("and also, ...") hands its joint on.
                pending = min(pending, clause.joint, key=_STRENGTH.index)
                if len(clause):
                    found.append(Clause(clause.first, clause.last, pending))
                    pending = "none"
        return found

    def _punctuated(self) -> Iterator[Clause]:
        first = 0
        joint: Joint = "sentence"
        for place in range(1, len(self.tokens)):
            gap, before = self.gap(place), self.words[place - 1]
            if gap == " " and before != "-":
                continue
            abbreviated = gap[:2] == ". " and _ABBREVIATION.fullmatch(before)
            ends = _SENTENCE_END.search(gap) and not abbreviated
            if ends or _PAUSE.search(gap) or (before == "-" and gap):
                yield Clause(first, place - (before == "-" and place - 1 > first), joint)
                first, joint = place, "sentence" if ends else "comma"
        if self.tokens:
            yield Clause(first, len(self.tokens), joint)

    def _worded(self, piece: Clause, grammar: Grammar) -> Iterator[Clause]:
        """The clauses between a piece's conjunctions, some of them empty."""
        first, joint = piece.first, piece.joint
        for start, end in [
            *self._find(grammar.conjunction, piece.first, piece.last),
            (piece.last, piece.last),
        ]:
            while first < start and (filler := grammar.filler.match(self.line(first, min(start, first + 4)))):
                first, joint = (
                    self.span(first, *filler.span())[1],
                    min(joint, "conjunction", key=_STRENGTH.index),
                )
            openers = [
                place
                for place, _ in self._find(grammar.opener, first, start)
                if place > first and not grammar.link.fullmatch(self.words[place - 1].rpartition(" ")[2])
            ]
            for left, right in pairwise([first, *openers, start]):
                yield Clause(left, right, joint)
                joint = "none"
            first, joint = end, "conjunction"

    def _find(self, pattern: Pattern, first: int, last: int) -> list[tuple[int, int]]:
        """Where it matches, but not inside what was typed as one word: "R&B", "rock-and-roll"."""
        spans = (self.span(first, *match.span()) for match in pattern.finditer(self.line(first, last)))
        return [(start, end) for start, end in spans if start == first or self.gap(start) not in ("", "-")]


_STRENGTH: tuple[Joint, ...] = ("sentence", "conjunction", "comma", "none")
