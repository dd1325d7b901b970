"""What an evaluation and a comparison report. These are also the wire format of their jobs' results."""

from dataclasses import dataclass
from typing import Literal

from rulefuse.data.answer import Mode, Origin
from rulefuse.data.example import Mark


@dataclass(frozen=True)
class IntentScore:
    intent: str
    support: int
    right: int
    precision: float | None
    recall: float | None
    f1: float


@dataclass(frozen=True)
class Confusion:
    expected: str | None
    predicted: str | None
    count: int


@dataclass(frozen=True)
class WrongAnswer:
    text: str
    expected: str | None
    predicted: str | None
    confidence: float
    source: Origin


@dataclass(frozen=True)
class CalibrationBin:
    count: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    ece: float | None
    bins: list[CalibrationBin]


@dataclass(frozen=True)
class RuleScore:
    rule: int
    intent: str | None
    mode: Mode
    pattern: str
    matched: int
    precision: float | None
    coverage: float | None


@dataclass(frozen=True)
class ThresholdScore:
    """`answered` and `refused` are shares of all examples, and `precision` of the answered ones."""

    threshold: float
    accuracy: float
    f1: float | None
    answered: float
    refused: float
    precision: float | None
    fallback_rate: float | None
    out_of_scope_recall: float | None


@dataclass(frozen=True)
class SpanScore:
    """Of `support` annotations, `right` were found with their name, words, role and group."""

    support: int
    right: int
    precision: float | None
    recall: float | None
    f1: float


@dataclass(frozen=True)
class EntityScore(SpanScore):
    name: str


@dataclass(frozen=True)
class WrongEntities:
    text: str
    missed: list[Mark]
    extra: list[Mark]


@dataclass(frozen=True)
class EntityScores(SpanScore):
    """Over all entities together, and under `names` for each."""

    names: list[EntityScore]
    wrong: list[WrongEntities]
    listed: int
    """The annotations whose words stand in a word list. An import lists every value, also those of tests."""


@dataclass(frozen=True)
class Scores:
    """A share is None where there is nothing to take it of."""

    examples: int
    accuracy: float
    f1: float | None
    """Of the answers: twice the right ones, over the answers given plus the in-scope examples."""
    ranking_accuracy: float | None
    macro_f1: float | None
    fallback_rate: float | None
    out_of_scope_recall: float | None
    intents: list[IntentScore]
    confusions: list[Confusion]
    wrong: list[WrongAnswer]
    calibration: Calibration

    @property
    def right(self) -> int:
        return self.examples - len(self.wrong)


@dataclass(frozen=True, kw_only=True)
class Evaluation(Scores):
    """The served answer's scores, with the network's own under `network` and each rule's under `rules`.

    `seen` counts the examples that the model was trained on, and `left_out` the tests among them.
    """

    revision: int
    model: int | None
    sources: dict[str, int]
    unknown_intents: list[str]
    network: Scores | None
    rules: list[RuleScore]
    entities: EntityScores | None
    threshold: float
    thresholds: list[ThresholdScore]
    tested_on: Literal["tests", "given", "folds"] = "tests"
    folds: int | None = None
    recipe: str | None = None
    seen: int = 0
    left_out: int = 0


@dataclass(frozen=True)
class DifferingMessage:
    text: str
    a: str | None
    b: str | None


@dataclass(frozen=True)
class DifferingTest:
    text: str
    expected: str | None
    a: str | None
    b: str | None


@dataclass(frozen=True)
class Comparison:
    """`a` and `b` are None where no test is left to score on."""

    models: list[int | None]
    a: Evaluation | None
    b: Evaluation | None
    left_out: int
    tests: list[DifferingTest]
    messages: list[DifferingMessage]
    messages_compared: int
