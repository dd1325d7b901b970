"""Cuts a message into its requests, with a model that was trained on single ones.

Every run of a few neighbouring clauses is classified. Dynamic programming then picks the cuts that make the
likeliest requests, so "rock and roll" stays whole and "play rock and book a table" does not. It takes at most
`_MOST_JOINED` * `_MOST_CLAUSES` classifications.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

from rulefuse.clauses.split import NEGATIONS, Clause, Clauses, Joint
from rulefuse.inference.runtime.engine import Plan
from rulefuse.inference.selection import Selection

_MOST_JOINED = 6
# With more clauses than this, fewer are joined, so that the work stays that of this many.
_MOST_CLAUSES = 24
_NEVER = -9.0
# What a cut adds to the log confidences of its parts: before a request's words, and before others.
# Tuned on joined validation sentences of SNIPS, CLINC150 and ATIS, with `benchmarks/multiple.py`.
_GAINS: dict[Joint, tuple[float, float]] = {
    "sentence": (1.5, 0.8),
    "conjunction": (1.0, 0.05),
    "comma": (0.6, 0.0),
    "none": (0.05, _NEVER),
}
# The log confidence of words that are left out, as no request of this project's.
_LEFT_OUT = -1.2


@dataclass(frozen=True, slots=True)
class _Path:
    """The best way to cut the clauses up to some point, by its last part."""

    score: float
    intent: str | None = None
    part: Clause | None = None
    before: "_Path | None" = None


def requests_in(selection: Selection, whole: str | None) -> Plan[list[tuple[int, int]]]:
    """The offsets of each request, from left to right; none if the message is just its `whole` intent."""
    clauses, profile = selection.clauses, selection.profiles.of
    negations = clauses.of(*NEGATIONS)
    rest = [clause for clause in clauses.marked if clause.kind not in NEGATIONS]
    finer = [piece for clause in rest for piece in clauses.at_commands(clause)]
    if len(finer) <= _MOST_CLAUSES:
        rest = finer
    while rest and clauses.small_talk(rest[0]):
        del rest[0]
    if len(rest) + len(negations) < 2:
        return []
    yield from selection.rule_out(negations)
    kept = set(selection.most_promising(rest))
    left_out = [clause for clause in rest if clause not in kept]
    rest = [clause for clause in rest if clause in kept]
    runs = _runs(rest, negations + left_out)
    hypotheses = yield from selection.ask(list(map(clauses.quote, runs.values())))
    paths: list[list[_Path]] = [[_Path(0.0)], *([] for _ in rest)]
    for ((first, last), run), hypothesis in zip(runs.items(), hypotheses, strict=True):
        intent = hypothesis.intent if selection.is_request(hypothesis, rest[first : last + 1]) else None
        own = log(hypothesis.confidence) if intent else _LEFT_OUT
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
    for intent, negation in selection.asked.items():
        if intent not in found.values() and not profile(intent).social:
            found[negation] = intent
    return sorted(map(clauses.offsets, found))


def _runs(clauses: Sequence[Clause], left_out: Sequence[Clause]) -> dict[tuple[int, int], Clause]:
    """Neighbouring clauses, by the places of the first and the last. None spans words that are left out."""
    reach = min(_MOST_JOINED, _MOST_JOINED * _MOST_CLAUSES // max(len(clauses), 1))
    ends = sorted(clause.last for clause in left_out)
    stretches = [bisect_right(ends, clause.first) for clause in clauses]
    return {
        (first, last): replace(clauses[first], last=clauses[last].last)
        for first in range(len(clauses))
        for last in range(first, min(first + reach, len(clauses)))
        if stretches[first] == stretches[last]
    }


def _cut_gain(clauses: Clauses, path: _Path, run: Clause, intent: str | None) -> float:
    """Of a cut between the path's last part and this run."""
    if (before := path.part) is None:
        return 0.0
    if intent is None and path.intent is None:
        return -_LEFT_OUT  # Two runs that are left out cost what one does.
    if intent == path.intent:
        # "It was declined. Why was it declined?" is one request. "Play this and play that" is two.
        parallel = (
            before.last < run.first or clauses.tokens[run.first].word == clauses.tokens[before.first].word
        )
        if not (parallel and run.asks and before.asks and run.joint != "none"):
            return _NEVER
    return _GAINS[run.joint][not run.asks]


def _score(path: _Path) -> float:
    return path.score
