"""Clause selection: finds the request in a message with a negation, courtesies or a long story.

The model has read the message whole, and is now asked about the clauses that may hold the request. It cannot
learn "don't" from a small bot's examples, and gives a negated request the intent of the request. That is put
to use: what it makes of the negated words is ruled out, unless that intent's own examples are such negations.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rulefuse.inference.clauses import Clauses
from rulefuse.inference.policy import CLEAR, Ask, Hypothesis, choose
from rulefuse.inference.profiles import Profiles
from rulefuse.inference.runtime.engine import Plan
from rulefuse.text.clauses import Clause

# From this many words, a request may be drowned by the rest: if the whole is unclear, and even if not.
_LONG_UNCLEAR, _LONG = 12, 24
# Each passage is one more chance of a wrong answer, so it needs a higher in-scope probability than a message.
_ASKING_IN_SCOPE, _TELLING_IN_SCOPE = 0.7, 0.9
# A passage that is phrased as a request outranks a statement by this much.
_ASKING_LEAD = 0.25
# To change the intent that the whole message suggests, a passage must be this much stronger.
_LEAD = 0.5
_SHORTEST_PASSAGE = 2
_WINDOW = 12
# An intent with this share of the negated words' in-scope probability may be the one that they name.
_NAMED = 0.2
# "Not a table for two; a table for four" is as clear the second time, give or take this much.
_SLACK = 0.1
# These bound the model's work on one message.
MOST_PASSAGES, _MOST_NEGATIONS = 48, 8

Selected = tuple[Hypothesis, Sequence[Clause]]
"""A hypothesis, and the clauses that it is about. There are none if it is about the whole message."""


def may_hide_request(profiles: Profiles, words: Sequence[str], whole: Hypothesis) -> bool:
    """Is a message without a negating word worth splitting? Every answer of the model pays for this test."""
    if len(words) >= _LONG:
        return True
    if whole.intent is None:
        return len(words) >= _LONG_UNCLEAR or profiles.has_small_talk(words)
    return whole.guess in profiles.social and profiles.has_small_talk(words)


@dataclass(frozen=True)
class RuledOut:
    """`strengths` has how clearly each intent was negated. `covered` has those that a negation asks for."""

    clauses: Clauses
    strengths: dict[str, float]
    covered: dict[str, Clause]

    def allows(self, hypothesis: Hypothesis, spans: Sequence[Clause]) -> bool:
        """May these other words of the message have this intent? Naming its topic is not enough."""
        intent, wording = hypothesis.intent, self.clauses.wording
        if intent not in self.strengths or hypothesis.source == "rule":
            return intent is not None
        if self.clauses.profiles.of(intent).undoing and wording.grammar:
            words = " ".join(wording.line(span.first, span.last) for span in spans)
            return wording.grammar.undoing.search(words) is not None
        return hypothesis.strength >= self.strengths[intent] - _SLACK


def rule_out(clauses: Clauses, ask: Ask, whole: Hypothesis | None = None) -> Plan[RuledOut]:
    """`whole` saves asking again where the message is one negation and no more. Of many, the last count."""
    wording, profile = clauses.wording, clauses.profiles.of
    negations = clauses.of("negation")[-_MOST_NEGATIONS:]
    if whole and len(clauses.marked) == len(negations) == 1:
        hypotheses = [whole]
    else:
        hypotheses = yield from ask(list(map(wording.quote, negations)))
    ruled_out = RuledOut(clauses, {}, {})
    for negation, found in zip(negations, hypotheses, strict=True):
        guess = found.guess
        named = [
            r.intent for r in found.ranking[:2] if r.intent == guess or r.confidence > _NAMED * found.in_scope
        ]
        covered = {intent for intent in named if profile(intent).covers(wording, negation)}
        if negation.affirmed is not None and guess and guess not in covered:
            # "Not good" is a bad mood if "good" is another intent's.
            [affirmed] = yield from ask([negation.affirmed])
            if affirmed.intent not in (None, guess) and not profile(guess).undoing:
                covered.add(guess)
        ruled_out.covered.update(dict.fromkeys(sorted(covered), negation))
        ruled_out.strengths.update((intent, found.strength) for intent in named if intent not in covered)
    return ruled_out


def select(clauses: Clauses, whole: Hypothesis, ask: Ask, read_whole: bool) -> Plan[Selected]:
    """`read_whole` is false if the message is longer than the model reads."""
    profiles, tokens = clauses.profiles, clauses.wording.tokens
    negations, meant = clauses.of("negation"), clauses.of("request", "question")
    ruled_out = yield from rule_out(clauses, ask, whole)
    unclear = whole.intent is None
    negated = whole.guess in ruled_out.strengths and whole.guess not in ruled_out.covered
    social = whole.guess in profiles.social and whole.guess not in ruled_out.covered
    doubted = negated or social or unclear

    rest, size = None, sum(map(len, meant))
    if doubted and 0 < size < _LONG and len(meant) < len(clauses.marked):
        [rest] = yield from ask([", ".join(map(clauses.wording.quote, meant))])
        if negations:
            # What is left beside a negation is often only its reason: "don't cancel, I love this hotel".
            fits = rest.in_scope >= _TELLING_IN_SCOPE or any(map(clauses.asks, meant))
        else:
            fits = rest.intent not in profiles.social
        if fits and ruled_out.allows(rest, meant):
            return rest, meant

    # A clause with a negator pulls even a short message away: "I don't use it, cancel my plan".
    pulled = unclear and not profiles.cues.isdisjoint(token.word for token in tokens)
    if pulled or len(tokens) >= (_LONG_UNCLEAR if negated or unclear else _LONG):
        best = yield from _best_passage(clauses, ruled_out, None if doubted else whole, ask, read_whole)
        if best and (negated or social or _outweighs(best[0], whole)):
            return best

    # The guess of an excluded message is only the best of the intents that are left.
    if (negated or (social and ruled_out.strengths)) and choose(whole, CLEAR) != "excluded":
        return replace(whole, refusal="negated"), ()
    if social and rest and rest.intent is None and size > 2 and any(map(clauses.opens, meant)):
        return rest, meant  # A greeting before a request that the bot cannot meet is no greeting.
    return whole, ()


def most_promising(asking: Mapping[Clause, bool], size: int) -> list[Clause]:
    """As many passages as the model is asked about: the requests, and then from both ends inwards."""
    return sorted(asking, key=lambda p: (not asking[p], min(p.first, size - p.last)))[:MOST_PASSAGES]


def _outweighs(passage: Hypothesis, whole: Hypothesis) -> bool:
    """Where all of a message is about the project's subject, the whole is the better judge of its intent."""
    return passage.guess == whole.guess or passage.strength >= whole.strength + _LEAD


def _best_passage(
    clauses: Clauses, ruled_out: RuledOut, standing: Hypothesis | None, ask: Ask, read_whole: bool
) -> Plan[Selected | None]:
    """`standing` is the whole message's hypothesis, which stays if a passage bears it out."""
    size = len(clauses.wording.tokens)
    asking = {
        passage: any(map(clauses.asks, parts))
        for passage, parts in _passages(clauses.of("request", "question"))
        if _SHORTEST_PASSAGE <= len(passage) < size
    }
    passages = most_promising(asking, size)
    if standing and read_whole:
        passages = [passage for passage in passages if asking[passage]]
    hypotheses = yield from ask(list(map(clauses.wording.quote, passages)))
    found = [
        (hypothesis, passage)
        for passage, hypothesis in zip(passages, hypotheses, strict=True)
        if hypothesis.in_scope >= (_ASKING_IN_SCOPE if asking[passage] else _TELLING_IN_SCOPE)
        and hypothesis.intent not in clauses.profiles.social
        and ruled_out.allows(hypothesis, [passage])
    ]
    if not found or (standing and any(hypothesis.guess == standing.guess for hypothesis in hypotheses)):
        return None
    best, passage = max(found, key=lambda f: (f[0].strength + _ASKING_LEAD * asking[f[1]], f[1].first))
    return best, [passage]


def _passages(clauses: Sequence[Clause]) -> Iterator[tuple[Clause, Sequence[Clause]]]:
    """Sentences, clauses, and windows on a clause that runs on, each with the clauses that it is made of."""
    sentences: list[list[Clause]] = []
    for clause in clauses:
        if not sentences or clause.joint == "sentence" or clause.first > sentences[-1][-1].last + 2:
            sentences.append([])
        sentences[-1].append(clause)
    for sentence in sentences:
        if sentence[-1].last - sentence[0].first <= _LONG:
            yield Clause(sentence[0].first, sentence[-1].last), sentence
    for clause in clauses:
        if len(clause) <= _LONG:
            yield Clause(clause.first, clause.last), [clause]
            continue
        for first in (*range(clause.first, clause.last - _WINDOW, _WINDOW // 2), clause.last - _WINDOW // 2):
            window = Clause(first, min(first + _WINDOW, clause.last))
            yield window, [window]
