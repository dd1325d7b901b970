"""Finds where a message negates a wish or an order. "I can't log in" and "it hasn't come" negate neither."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from regex import Match

from rulefuse.text.clauses import Clause, Wording
from rulefuse.text.grammar import Grammar

# The patterns look a few words ahead and behind. This bounds their work in a clause that never ends.
_WINDOW, _OVERLAP = 60, 20
# From a refusal to the word that makes it harmless: "no quiero" "hablar con un robot".
_IDIOM_REACH = 4


def mark_negations(wording: Wording, clauses: Sequence[Clause]) -> list[Clause]:
    """The same words, with each negation as a clause of its own."""
    marked = []
    waiting = list(reversed(clauses))
    while waiting:
        clause = waiting.pop()
        if negation := negation_in(wording, clause, hasty=True):
            if place := _resumption(wording, negation):
                waiting.append(Clause(place, clause.last, "none"))
                negation = replace(negation, last=place)
            marked += [replace(clause, last=negation.first), negation]
        else:
            marked.append(clause)
    return [clause for clause in marked if len(clause)]


def negation_in(wording: Wording, clause: Clause, hasty: bool = False) -> Clause | None:
    """The first, which reaches to the end of the clause. A `hasty` clause may be several that run on."""
    grammar = wording.grammar
    if grammar is None:
        return None
    for first in range(clause.first, clause.last, _WINDOW - _OVERLAP):
        last = min(first + _WINDOW, clause.last)
        if grammar.cues.isdisjoint(token.word for token in wording.tokens[first:last]):
            continue
        line = wording.line(first, last)
        if match := next(
            (m for m in _matches(grammar, line, hasty) if not _harmless(grammar, m, hasty)), None
        ):
            scope = Clause(wording.span(first, *match.span())[0], clause.last, kind="negation")
            if match.re is not grammar.denial:
                return scope
            for start, end in reversed(match.spans("not")):
                line = line[:start] + line[end:]
            return replace(scope, affirmed=line[match.start() :])
    return None


def _matches(grammar: Grammar, line: str, hasty: bool) -> Iterator[Match[str]]:
    if match := grammar.refusal.search(line) or grammar.denial.search(line):
        yield match
    if hasty:
        yield from grammar.hasty_refusal.finditer(line)


def _harmless(grammar: Grammar, match: Match[str], hasty: bool) -> bool:
    line = match.string[match.start() :]
    idiom = grammar.harmless.search(line)
    if idiom is None or not hasty:
        return idiom is not None
    # In "don't cancel I am happy to wait", the waiting is not what is refused.
    near = line.count(" ", len(match[0]), idiom.start()) <= _IDIOM_REACH
    return near and not grammar.undoing.search(line[: idiom.start()])


def _resumption(wording: Wording, scope: Clause) -> int | None:
    """Where a request begins, if the words before it are a whole negation."""
    assert wording.grammar
    line = wording.line(scope.first, min(scope.first + _OVERLAP, scope.last))
    if match := wording.grammar.resumption.search(line):
        place, _ = wording.span(scope.first, *match.span())
        if negation_in(wording, Clause(scope.first, place), hasty=True):
            return place
    return None
