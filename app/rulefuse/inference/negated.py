"""Which intents a message's negations rule out.

A small bot's network cannot learn "don't" from its few steps of training, and gives a negated request the
intent of the request. That is put to use: what the network makes of the negated words is what is ruled out,
unless such a negation is how the intent's own examples ask for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from rulefuse.inference.opinion import Ask, Opinion
from rulefuse.inference.phrasing import Phrasing
from rulefuse.inference.runtime.engine import Plan
from rulefuse.text.clauses import Clause, Wording
from rulefuse.text.negation import Negation

# An intent with this share of the negated words' ranking may be the one that they name.
_NAMED = 0.2
# "Not a table for two; a table for four" is as clear the second time, give or take this much.
_SLACK = 0.1
# Bounds the model's work on one message.
_MOST_NEGATIONS = 8


@dataclass(frozen=True)
class RuledOut:
    """`strengths` has how clearly each intent was negated. `covered` has those that a negation asks for."""

    phrasing: Phrasing
    strengths: dict[str, float]
    covered: dict[str, Clause]

    def allows(self, opinion: Opinion, wording: Wording, words: str) -> bool:
        """May other `words` of the message have this intent? Naming its topic is not enough."""
        intent = opinion.intent
        if intent not in self.strengths or opinion.source == "rule":
            return intent is not None
        if self.phrasing.habits(intent).undoing and wording.grammar:
            return wording.grammar.undoing.search(words) is not None
        return opinion.strength >= self.strengths[intent] - _SLACK


def rule_out(
    phrasing: Phrasing,
    wording: Wording,
    negations: Sequence[Negation],
    ask: Ask,
    alone: Opinion | None = None,
) -> Plan[RuledOut]:
    """`alone` is the opinion of a message that is one negation and no more. Of very many, the last count."""
    negations = negations[-_MOST_NEGATIONS:]
    opinions = [alone] if alone else (yield from ask([wording.quote(found.scope) for found in negations]))
    ruled_out = RuledOut(phrasing, {}, {})
    for negation, opinion in zip(negations, opinions, strict=True):
        named = [r.intent for r in opinion.ranking[:2] if r.intent == opinion.guess or r.confidence >= _NAMED]
        covered = {intent for intent in named if phrasing.habits(intent).covers(wording, negation)}
        if negation.affirmed is not None and opinion.guess and opinion.guess not in covered:
            # "Not good" is a bad mood if "good" is another intent's.
            [affirmed] = yield from ask([negation.affirmed])
            if affirmed.intent not in (None, opinion.guess) and not phrasing.habits(opinion.guess).undoing:
                covered.add(opinion.guess)
        ruled_out.covered.update(dict.fromkeys(sorted(covered), negation.scope))
        ruled_out.strengths.update((intent, opinion.strength) for intent in named if intent not in covered)
    return ruled_out
