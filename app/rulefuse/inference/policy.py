"""A hypothesis about a text's intent, and the one function that accepts or refuses it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from rulefuse.data.answer import Ranked, Reason
from rulefuse.inference.runtime.engine import Plan

# The steps before the choice call a hypothesis clear from this confidence. It does not follow the project's
# threshold, so that raising a threshold only ever turns answers into fallbacks.
CLEAR = 0.4


@dataclass(slots=True)
class Hypothesis:
    """What the rules or the model make of a message, or of some of its clauses."""

    source: Literal["rule", "model"]
    ranking: list[Ranked]
    """The best of the intents in the running, with their probabilities."""
    in_scope: float = 1.0
    """The probability that the text has any of the model's intents."""
    outranked: bool = False
    """An intent that is out of the running is likelier than any that is in."""
    refusal: Reason | None = None
    """A reason to refuse that holds at any threshold."""

    @property
    def guess(self) -> str | None:
        return self.ranking[0].intent if self.ranking else None

    @property
    def intent(self) -> str | None:
        """The guess, if it is clear."""
        return None if choose(self, CLEAR) else self.ranking[0].intent

    @property
    def confidence(self) -> float:
        return self.ranking[0].confidence if self.ranking else 0.0

    def capped(self, in_scope: float) -> "Hypothesis":
        """With at most this in-scope probability."""
        if self.in_scope <= in_scope:
            return self
        ranking = [Ranked(r.intent, r.confidence * in_scope / self.in_scope) for r in self.ranking]
        return replace(self, ranking=ranking, in_scope=in_scope)


class Ask(Protocol):
    def __call__(self, texts: Sequence[str], sifting: bool = False) -> Plan[list[Hypothesis]]:
        """When `sifting`, only the texts that are surely in scope matter, so the rest are read roughly."""


def choose(hypothesis: Hypothesis, threshold: float) -> Reason | None:
    """None if the hypothesis's guess is the answer, and otherwise the reason to refuse it.

    A rule's answer stands at any threshold.
    """
    if hypothesis.source == "rule":
        return None
    if hypothesis.refusal:
        return hypothesis.refusal
    excluded = hypothesis.outranked or not hypothesis.ranking
    if not excluded and hypothesis.ranking[0].confidence >= threshold:
        return None
    if hypothesis.in_scope <= 0.5:
        return "unfamiliar"
    return "excluded" if excluded else "ambiguous"
