"""Cuts a message into its requests, with a model that was trained on single ones.

Every run of a few neighbouring clauses is classified. Dynamic programming then picks the cuts that make the
likeliest requests, so "rock and roll" stays whole and "play rock and book a table" does not. It takes at most
`_MOST_JOINED` * `_MOST_CLAUSES` classifications.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from math import log

from rulefuse.inference.clauses import Clauses
from rulefuse.inference.policy import Ask
from rulefuse.inference.runtime.engine import Plan
from rulefuse.inference.selection import MOST_PASSAGES, most_promising, rule_out
from rulefuse.text.clauses import Clause, Joint

_MOST_JOINED = 6
# With more clauses than this, fewer are joined, so that the work stays that of this many.
_MOST_CLAUSES = 24
_NEVER = -9.0
# What a cut adds to the log strengths of its parts: before words that begin as a request, and before others.
# Tuned on joined validation sentences of SNIPS, where the result hardly moves with them.
_GAINS: dict[Joint, tuple[float, float]] = {
    "sentence": (1.5, 0.3),
    "conjunction": (1.0, 0.05),
    "comma": (0.6, 0.0),
    "none": (0.05, _NEVER),
}
# The log strength of words that are left out, as no request of this project's.
_LEFT_OUT = -1.2


@dataclass(frozen=True, slots=True)
class _Path:
    """The best way to cut the clauses up to some point, by its last part."""

    score: float
    intent: str | None = None
    part: Clause | None = None
    before: "_Path | None" = None


def requests_in(clauses: Clauses, whole: str | None, ask: Ask) -> Plan[list[tuple[int, int]]]:
    """The offsets of each request, from left to right; none if the message is just its `whole` intent."""
    wording, profiles = clauses.wording, clauses.profiles
    negations, rest = clauses.of("negation"), clauses.of("request", "question", "courtesy")
    finer = [piece for clause in rest for piece in _at_commands(clauses, clause)]
    if len(finer) <= _MOST_CLAUSES:
        rest = finer
    while rest and profiles.small_talk(wording, rest[0]):
        del rest[0]
    if len(rest) + len(negations) < 2:
        return []
    ruled_out = yield from rule_out(clauses, ask)
    left_out = list(negations)
    if len(rest) > MOST_PASSAGES:
        asking = {clause: clauses.asks(clause) for clause in rest}
        kept = set(most_promising(asking, len(wording.tokens)))
        left_out += [clause for clause in rest if clause not in kept]
        rest = [clause for clause in rest if clause in kept]
    runs = _runs(rest, left_out)
    hypotheses = yield from ask(list(map(wording.quote, runs.values())))
    paths: list[list[_Path]] = [[_Path(0.0)], *([] for _ in rest)]
    for ((first, last), run), hypothesis in zip(runs.items(), hypotheses, strict=True):
        allowed = ruled_out.allows(hypothesis, [run])
        intent = hypothesis.intent if allowed and hypothesis.intent not in profiles.social else None
        own = log(max(hypothesis.strength, 1e-6)) if intent else _LEFT_OUT
        ways = (
            _Path(path.score + own + _cut_gain(clauses, path, run, intent), intent, run, path)
            for path in paths[first]
        )
        paths[last + 1].append(max(ways, key=_score))
    found: dict[Clause, str] = {}
    path: _Path | None = max(paths[-1], key=_score)
    while path:
        if path.part and path.intent:
            found[path.part] = path.intent
        path = path.before
    if not negations and list(found.values()) == [whole]:
        return []
    asked = {*found.values(), *profiles.social}
    found.update((scope, intent) for intent, scope in ruled_out.covered.items() if intent not in asked)
    return sorted(map(wording.offsets, found))


def _runs(clauses: Sequence[Clause], left_out: Sequence[Clause]) -> dict[tuple[int, int], Clause]:
    """Neighbouring clauses, by the places of the first and the last. None spans words that are left out."""
    reach = min(_MOST_JOINED, _MOST_JOINED * _MOST_CLAUSES // max(len(clauses), 1))
    ends = sorted(clause.last for clause in left_out)
    stretches = [bisect_right(ends, clause.first) for clause in clauses]
    return {
        (first, last): Clause(clauses[first].first, clauses[last].last, clauses[first].joint)
        for first in range(len(clauses))
        for last in range(first, min(first + reach, len(clauses)))
        if stretches[first] == stretches[last]
    }


def _cut_gain(clauses: Clauses, path: _Path, run: Clause, intent: str | None) -> float:
    """Of a cut between the path's last part and this run."""
    if path.part is None:
        return 0.0
    if intent is None and path.intent is None:
        return -_LEFT_OUT  # Two runs that are left out cost what one does.
    asks, words = clauses.asks(run), clauses.wording.words
    if intent == path.intent:
        # "It was declined. Why was it declined?" is one request. "Play this and play that" is two.
        parallel = run.joint == "conjunction" or words[run.first] == words[path.part.first]
        if not (asks and parallel and run.joint != "none" and clauses.asks(path.part)):
            return _NEVER
    return _GAINS[run.joint][not asks]


def _score(path: _Path) -> float:
    return path.score


def _at_commands(clauses: Clauses, clause: Clause) -> Sequence[Clause]:
    """A request may follow another with nothing between them: "play jazz book a table"."""
    pieces, wording = [clause], clauses.wording
    for place in range(clause.first + 2, clause.last - 1):
        last = pieces[-1]
        linked = wording.grammar and wording.grammar.link.fullmatch(wording.words[place - 1])
        if place - last.first > 1 and not linked and clauses.commands(place):
            pieces[-1:] = Clause(last.first, place, last.joint), Clause(place, clause.last, "none")
    return pieces
