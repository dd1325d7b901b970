"""Splits a message into clauses and gives each its kind. Clause selection and `multiple` both start here."""

from dataclasses import dataclass, replace

from rulefuse.inference.model.features import Message
from rulefuse.inference.profiles import Profiles
from rulefuse.text.clauses import Clause, Kind, Wording
from rulefuse.text.negation import mark_negations


@dataclass(frozen=True, slots=True)
class Clauses:
    """A message's clauses from left to right, with the words and the project that they were read by."""

    marked: list[Clause]
    wording: Wording
    profiles: Profiles

    def of(self, *kinds: Kind) -> list[Clause]:
        return [clause for clause in self.marked if clause.kind in kinds]

    def asks(self, span: Clause) -> bool:
        """Is it phrased as a request or a question, and not as a statement?"""
        return self.commands(span.first) or self.opens(span) or _is_question(self.wording, span)

    def commands(self, place: int) -> bool:
        """Is this token one that begins orders?"""
        if self.wording.tokens[place].word in self.profiles.starters:
            return True
        grammar = self.wording.grammar
        return bool(grammar and grammar.command.fullmatch(self.wording.words[place]))

    def opens(self, span: Clause) -> bool:
        """Does it begin with words such as "I want" or "could you"?"""
        grammar = self.wording.grammar
        return bool(grammar and grammar.opener.match(_start(self.wording, span)))


def split(message: Message, profiles: Profiles) -> Clauses:
    wording = profiles.read(message)
    marked = [
        clause if clause.kind == "negation" else replace(clause, kind=_kind(profiles, wording, clause))
        for clause in mark_negations(wording, wording.clauses())
    ]
    return Clauses(marked, wording, profiles)


def _kind(profiles: Profiles, wording: Wording, clause: Clause) -> Kind:
    # "No" is an answer; other small talk is only wrapping.
    if profiles.small_talk(wording, clause) not in (None, "no"):
        return "courtesy"
    return "question" if _is_question(wording, clause) else "request"


def _is_question(wording: Wording, span: Clause) -> bool:
    grammar = wording.grammar
    return "?" in wording.gap(span.last) or bool(grammar and grammar.question.match(_start(wording, span)))


def _start(wording: Wording, span: Clause) -> str:
    """No pattern for the start of a clause is longer than eight words."""
    return wording.line(span.first, min(span.last, span.first + 8))
