"""What a classification returns. These are also the wire format of `/classify`.

They are not frozen: that triples the cost of making one, and a request makes about ten.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

Mode = Literal["decide", "hint", "veto", "entity", "lookup", "after"]
# The modes of rules that only capture, and so belong to no intent.
ENTITY_MODES = ("entity", "lookup")
TieBreak = Literal["model", "words", "order"]
Origin = Literal["rule", "model", "fallback"]
Reason = Literal["empty", "no_model", "unfamiliar", "ambiguous", "excluded", "negated", "question"]
StepName = Literal[
    "constraints",
    "after",
    "clauses",
    "rules",
    "exact_match",
    "encoder",
    "hints",
    "shared_examples",
    "prior",
    "head",
    "other_action",
    "untrained_hint",
    "clause_selection",
    "anaphora",
    "choice",
    "entities",
]


@dataclass
class Ranked:
    intent: str
    confidence: float


@dataclass
class Entity:
    """`resolved` is there where the words are a built-in value: its `type`, and what that type holds."""

    name: str
    value: str
    start: int
    end: int
    source: Literal["rule", "model"] = "rule"
    confidence: float = 1.0
    role: str | None = None
    group: str | None = None
    resolved: dict[str, Any] | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass
class Part:
    """One request of a message. Its entities' offsets count from the start of the message too."""

    start: int
    end: int
    intent: str
    confidence: float
    entities: list[Entity]
    response: str | None = None

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if value is not None}
        return fields | {"entities": [entity.to_json() for entity in self.entities]}


@dataclass
class RuleMatch:
    rule: int
    intent: str | None
    mode: Mode
    start: int
    end: int


@dataclass
class WeighedWord:
    word: str
    start: int
    end: int
    weight: float


@dataclass
class CloseRule:
    """A rule that matched from `start` to `end`, and then wanted one of `expected`."""

    rule: int
    intent: str | None
    pattern: str
    start: int
    end: int
    expected: tuple[str, ...]


@dataclass
class ActedStep:
    """A step of the pipeline, and a sentence on what it did to this message."""

    name: StepName
    text: str


@dataclass
class Explanation:
    """`words` are weighed for the intent `weighed_for`. `tie_break` says what chose among deciding rules."""

    model_ranking: list[Ranked]
    familiarity: float | None
    words: list[WeighedWord]
    near_misses: list[CloseRule]
    weighed_for: str | None = None
    tie_break: TieBreak | None = None
    steps: list[ActedStep] = field(default_factory=list)


@dataclass
class Answer:
    text: str
    intent: str | None
    confidence: float
    source: Origin
    reason: Reason | None
    ranking: list[Ranked]
    matches: list[RuleMatch]
    entities: list[Entity]
    # Each server counts these for itself, so two answers are equal without them.
    revision: int = field(default=0, compare=False)
    model: int | None = field(default=None, compare=False)
    explanation: Explanation | None = None
    parts: list[Part] | None = None
    response: str | None = None

    def to_json(self) -> dict[str, Any]:
        """For orjson, which takes the dataclasses inside. The optional fields are left out if unset."""
        fields = dict(vars(self))
        if self.entities:
            fields["entities"] = [entity.to_json() for entity in self.entities]
        if self.response is None:
            del fields["response"]
        if self.explanation is None:
            del fields["explanation"]
        if self.parts is None:
            del fields["parts"]
        else:
            fields["parts"] = [part.to_json() for part in self.parts]
        return fields
