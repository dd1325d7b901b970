"""What a classification returns. These are also the wire format of `/classify`."""

from dataclasses import dataclass
from typing import Literal

from rulefuse.patterns import Entity, Mode

Origin = Literal["rule", "model", "fallback"]
Reason = Literal["empty", "no_model", "unfamiliar", "ambiguous", "excluded"]


@dataclass(frozen=True)
class Ranked:
    intent: str
    confidence: float


@dataclass(frozen=True)
class RuleMatch:
    rule: int
    intent: str | None
    mode: Mode
    start: int
    end: int


@dataclass(frozen=True)
class WeighedWord:
    word: str
    start: int
    end: int
    weight: float


@dataclass(frozen=True)
class CloseRule:
    """A rule that matched from `start` to `end`, and then wanted one of `expected`."""

    rule: int
    intent: str | None
    pattern: str
    start: int
    end: int
    expected: tuple[str, ...]


@dataclass(frozen=True)
class Explanation:
    model_ranking: list[Ranked]
    familiarity: float | None
    words: list[WeighedWord]
    near_misses: list[CloseRule]


@dataclass(frozen=True)
class Answer:
    text: str
    intent: str | None
    confidence: float
    source: Origin
    reason: Reason | None
    ranking: list[Ranked]
    matches: list[RuleMatch]
    entities: list[Entity]
    explanation: Explanation | None = None
