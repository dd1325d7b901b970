"""What an evaluation reports. These are also the wire format of an evaluation job's result."""

from dataclasses import dataclass

from rulefuse.data.answer import Mode, Origin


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
class Scores:
    """A share is None where there is nothing to take it of."""

    examples: int
    accuracy: float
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


@dataclass(frozen=True)
class Evaluation(Scores):
    """The served answer's scores, with the network's own under `network` and each rule's under `rules`."""

    revision: int
    model: int | None
    sources: dict[str, int]
    unknown_intents: list[str]
    network: Scores | None
    rules: list[RuleScore]
