"""What the rules and the model make of one piece of text, read whole."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rulefuse.data.answer import Origin, Ranked, Reason
from rulefuse.inference.runtime.engine import Plan


class Opinion(NamedTuple):
    source: Origin
    reason: Reason | None
    ranking: list[Ranked]
    familiarity: float
    start: int = 0
    """Where the piece begins, if it lies beyond what a network reads of the whole message."""

    @property
    def guess(self) -> str | None:
        return self.ranking[0].intent if self.ranking else None

    @property
    def intent(self) -> str | None:
        return None if self.reason else self.guess

    @property
    def strength(self) -> float:
        """From 0 to 1, to compare pieces of one message by."""
        return min(self.familiarity, self.ranking[0].confidence) if self.ranking else 0.0


Ask = Callable[[Sequence[str]], Plan[list[Opinion]]]
