"""What a request's `history` means for its message."""

from collections.abc import Sequence
from dataclasses import dataclass

from rulefuse.data.query import Turn
from rulefuse.patterns import RuleSet


@dataclass(slots=True)
class Context:
    turns: Sequence[Turn]
    invited: frozenset[str]
    """The intents of which an `after:` line matches."""
    barred: frozenset[str]
    """Those with `after:` lines of which none does."""
    antecedent: str | None = None
    """The earlier text that the message was read with."""


def context_of(turns: Sequence[Turn], rules: RuleSet) -> Context:
    invited = rules.follow_ups.invited([turn.intent for turn in turns])
    return Context(turns, invited, rules.follow_ups.intents - invited)
