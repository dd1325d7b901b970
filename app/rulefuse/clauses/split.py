"""Cuts a message into clauses, by its punctuation and its language's rules, and gives each its kind.

It cuts wherever a clause may end, also inside "salt and pepper". The model says which cuts were real. Time is
linear in the text.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal

from rulefuse.clauses.grammar import Grammar, Span, grammar
from rulefuse.clauses.small_talk import SmallTalk
from rulefuse.text.accents import unaccented
from rulefuse.text.languages import language, likeliest
from rulefuse.text.tokenizer import Token

Joint = Literal["sentence", "conjunction", "comma", "none"]
Inquiry = Literal["question", "hypothetical", "report"]
"""The kinds that may speak of an action without asking for it."""
Kind = Literal["request", "negation", "denial", "courtesy"] | Inquiry

NEGATIONS: tuple[Kind, ...] = ("negation", "denial")
INQUIRIES: tuple[Inquiry, ...] = ("hypothetical", "question", "report")

_STRENGTH: tuple[Joint, ...] = ("sentence", "conjunction", "comma", "none")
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
    asks: bool = False
    """It is phrased as a request or a question, and not as a statement."""
    cues: tuple[int, ...] = ()
    """The tokens that negate or ask."""

    def __len__(self) -> int:
        return self.last - self.first


class Clauses:
    """A message as one grammar reads it. Without a grammar, only punctuation counts."""

    def __init__(self, text: str, tokens: Sequence[Token], grammar: Grammar | None, talk: SmallTalk) -> None:
        self.text, self.tokens, self.grammar, self._talk = text, tokens, grammar, talk

    @cached_property
    def marked(self) -> list[Clause]:
        """From left to right."""
        return [found for clause in self._cut() for found in self._mark(clause)]

    def of(self, *kinds: Kind) -> list[Clause]:
        return [clause for clause in self.marked if clause.kind in kinds]

    def offsets(self, clause: Clause) -> Span:
        return self.tokens[clause.first].start, self.tokens[clause.last - 1].end

    def quote(self, clause: Clause) -> str:
        return self.text[slice(*self.offsets(clause))]

    def words(self, clause: Clause) -> list[Token]:
        """As the rules see them."""
        return self.grammar.words(self.tokens, clause.first, clause.last) if self.grammar else []

    def traits(self, clause: Clause) -> Collection[str]:
        """Which of `order`, `enquiry`, `checking`, `undoing` and `keeping` its words show."""
        return self.grammar.traits.find(self.words(clause)) if self.grammar else ()

    def small_talk(self, clause: Clause) -> str | None:
        return self._talk.kind([token.word for token in self.tokens[clause.first : clause.last]])

    def has_negator(self) -> bool:
        return bool(self.grammar and any(token.word in self.grammar.negators for token in self.tokens))

    def at_commands(self, clause: Clause) -> list[Clause]:
        """A request may follow another with nothing between them: "play jazz book a table"."""
        pieces, commands = [clause], self.grammar.commands if self.grammar else ()
        for word, place, _ in self.words(clause):
            last = pieces[-1]
            if word in commands and last.first + 1 < place < last.last - 1 and not self._is_linked(place):
                pieces[-1:] = replace(last, last=place), Clause(place, last.last, "none", asks=True)
        return pieces

    def _is_linked(self, place: int) -> bool:
        """Does this token follow a word such as "to" or "that", after which no clause begins?"""
        before = self.words(Clause(max(place - 3, 0), place))
        return bool(self.grammar and before and before[-1].word in self.grammar.links)

    def _gap(self, place: int) -> str:
        """The punctuation before a token, or after the last."""
        end = self.tokens[place].start if place < len(self.tokens) else len(self.text)
        return self.text[self.tokens[place - 1].end : end]

    def _punctuated(self) -> Iterator[Clause]:
        first = 0
        joint: Joint = "sentence"
        for place in range(1, len(self.tokens)):
            gap, before = self._gap(place), self.tokens[place - 1].word
            if gap == " " and before != "-":
                continue
            abbreviated = gap[:2] == ". " and _ABBREVIATION.fullmatch(before)
            ends = _SENTENCE_END.search(gap) and not abbreviated
            if ends or _PAUSE.search(gap) or (before == "-" and gap):
                yield Clause(first, place - (before == "-" and place - 1 > first), joint)
                first, joint = place, "sentence" if ends else "comma"
        if self.tokens:
            yield Clause(first, len(self.tokens), joint)

    def _cut(self) -> list[Clause]:
        found: list[Clause] = []
        joint: Joint = "none"
        for piece in self._punctuated():
            cuts = self.grammar.cuts.find(self.words(piece)) if self.grammar else {}
            first = piece.first
            if piece.joint == "comma" and "continuation" in cuts and found and found[-1].last == first:
                first, joint = found[-1].first, found.pop().joint
            else:
                # A piece that was all conjunctions ("and also, ...") has handed its joint on.
                joint = min(joint, piece.joint, key=_STRENGTH.index)
            joints: dict[Span, Joint] = {(piece.last, piece.last): "none"}
            joints |= {(at, at): "none" for at, _ in cuts.get("opening", ()) if not self._is_linked(at)}
            joints |= dict.fromkeys(cuts.get("conjunction", ()), "conjunction")
            joints |= dict.fromkeys(cuts.get("transition", ()), "sentence")
            for (start, end), own in sorted(joints.items()):
                # No cut lies inside what was typed as one word: "R&B", "rock-and-roll".
                inside = piece.first < start < piece.last and self._gap(start) in ("", "-")
                if inside or start == end == piece.first:
                    continue
                if first < start:
                    found.append(Clause(first, start, joint))
                    joint = "none"
                first, joint = max(first, end), min(joint, own, key=_STRENGTH.index)
        return found

    def _mark(self, clause: Clause) -> list[Clause]:
        """A negation reaches from its match to the end of the clause. The words before are a clause too."""
        words = self.words(clause)
        marks = self.grammar.marks.find(words) if self.grammar else {}
        kind = next((kind for kind in NEGATIONS if kind in marks), None)
        if not (kind and self.grammar):
            return [self._affirmative(clause, marks)]
        first, _ = min(marks[kind])
        cues = tuple(w.start for w in words if w.start >= first and w.word in self.grammar.cues)
        if first == words[0].start:
            return [replace(clause, kind=kind, cues=cues or (first,))]
        before = self._affirmative(replace(clause, last=first), marks)
        return [before, Clause(first, clause.last, "none", kind, cues=cues or (first,))]

    def _affirmative(self, clause: Clause, marks: dict[str, list[Span]]) -> Clause:
        # "No" is an answer; other small talk is only wrapping.
        if self.small_talk(clause) not in (None, "no"):
            return replace(clause, kind="courtesy")
        asked = "?" in self._gap(clause.last)
        if asked and (spans := marks.get("question?", []) + marks.get("report", [])):
            marks = marks | {"question": marks.get("question", []) + spans}
        kind: Kind = next((kind for kind in INQUIRIES if kind in marks), "request")
        cues = tuple(first for name in INQUIRIES for first, _ in marks.get(name, ()))
        return Clause(clause.first, clause.last, clause.joint, kind, asked or "request" in marks, cues)


class ClauseReader:
    """Reads messages in a project's languages."""

    def __init__(self, codes: Sequence[str]) -> None:
        self.codes, self.talk = codes, SmallTalk(codes)
        self.grammars = list(map(grammar, codes))
        self.cues = frozenset(cue for known in self.grammars for cue in known.cues)

    def may_inquire(self, text: str, words: Sequence[str]) -> bool:
        return any(known.may_inquire(words, "?" in text) for known in self.grammars)

    def read(self, text: str, tokens: Sequence[Token]) -> Clauses:
        """In the likeliest of the languages. Where that is a tie, in one that finds more than requests."""
        codes = self.codes
        if len(codes) > 1:
            words = [unaccented(token.word) for token in tokens]
            codes = [known.code for known in likeliest(list(map(language, codes)), words)]
        readings = [Clauses(text, tokens, grammar(code), self.talk) for code in codes]
        if len(readings) > 1:
            return max(readings, key=lambda read: (bool(read.of(*NEGATIONS)), bool(read.of(*INQUIRIES))))
        return readings[0] if readings else Clauses(text, tokens, None, self.talk)


@cache
def clause_reader(codes: tuple[str, ...]) -> ClauseReader:
    return ClauseReader(codes)
