"""Finds where a message negates a wish or an order. "I can't log in" and "it hasn't come" negate neither."""

from dataclasses import dataclass

from rulefuse.text.clauses import Clause, Wording

# The patterns look a few words ahead and behind. This bounds their work in a clause that never ends.
_WINDOW, _OVERLAP = 60, 20


@dataclass(frozen=True, slots=True)
class Negation:
    """`affirmed` is a denial's text without its negators. A refusal has none."""

    scope: Clause
    affirmed: str | None = None


def negation_in(wording: Wording, clause: Clause) -> Negation | None:
    """The first, which reaches to the end of the clause."""
    grammar = wording.grammar
    if grammar is None:
        return None
    for first in range(clause.first, clause.last, _WINDOW - _OVERLAP):
        last = min(first + _WINDOW, clause.last)
        if grammar.cues.isdisjoint(token.word for token in wording.tokens[first:last]):
            continue
        line = wording.line(first, last)
        match = grammar.refusal.search(line) or grammar.denial.search(line)
        if match is None or grammar.harmless.search(line[match.start() :]):
            continue
        scope = Clause(wording.span(first, *match.span())[0], clause.last)
        if match.re is grammar.refusal:
            return Negation(scope)
        for start, end in reversed(match.spans("not")):
            line = line[:start] + line[end:]
        return Negation(scope, line[match.start() :])
    return None
