"""How good a bot is on real traffic, from labelled messages, each scored by a head that has not seen it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

from rulefuse.data.example import Example
from rulefuse.data.query import Query
from rulefuse.inference.pipeline import Classifier

LEAST_SAMPLES = 20
# The newest: older ones say less about today's traffic, and more would hardly narrow an interval.
MOST_SAMPLES = 1_000
_FOLDS = 5
# Of a 95% interval.
_Z = 1.96
_BEST = Query(top_k=1)


@dataclass(frozen=True)
class Interval:
    """A share, with its 95% Wilson interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class IntentQuality:
    """Of the samples: how many ask for the intent, how many got it as their answer, and how many both."""

    intent: str
    requests: int
    answers: int
    right: int


@dataclass(frozen=True)
class Quality:
    """`labelled` counts the samples. The shares are of the answers given, of the messages that have an intent
    and get it, and of all messages."""

    labelled: int
    answers_right: Interval | None
    requests_answered: Interval | None
    out_of_scope: Interval | None
    intents: list[IntentQuality]


UNMEASURED = Quality(0, None, None, None, [])


def quality_of(classifier: Classifier, examples: Sequence[Example]) -> Quality:
    samples = unseen([example for example in examples if example.origin == "sample"], classifier)
    given = held_out_answers(classifier, samples)
    requests = Counter(sample.intent for sample in samples if sample.intent)
    answers = Counter(filter(None, given))
    right = Counter(own for sample, own in zip(samples, given, strict=True) if own and own == sample.intent)

    def share(part: int, whole: int) -> Interval | None:
        return wilson(part, whole) if whole and len(samples) >= LEAST_SAMPLES else None

    return Quality(
        len(samples),
        share(right.total(), answers.total()),
        share(right.total(), requests.total()),
        share(len(samples) - requests.total(), len(samples)),
        [
            IntentQuality(name, requests[name], answers[name], right[name])
            for name in sorted(requests | answers)
        ],
    )


def unseen(examples: Sequence[Example], *classifiers: Classifier) -> list[Example]:
    """The newest of those that no network has been trained on."""
    models = [classifier.model for classifier in classifiers if classifier.model]
    return [e for e in examples[-MOST_SAMPLES:] if not any(model.was_trained_on(e.text) for model in models)]


def held_out_answers(classifier: Classifier, examples: Sequence[Example]) -> list[str | None]:
    """By cross-validation of the head alone."""
    model = classifier.model and classifier.model.remembering()
    intents: list[str | None] = [None] * len(examples)
    for fold in range(min(_FOLDS, len(examples))):
        texts = [example.text for example in examples[fold::_FOLDS]]
        blind = classifier.with_model(model and model.without(texts))
        intents[fold::_FOLDS] = [answer.intent for answer in blind.classify(texts, _BEST)]
    return intents


def wilson(part: int, whole: int) -> Interval:
    centre = (part + _Z**2 / 2) / (whole + _Z**2)
    spread = _Z * sqrt(part * (whole - part) / whole + _Z**2 / 4) / (whole + _Z**2)
    return Interval(part / whole, max(centre - spread, 0.0), min(centre + spread, 1.0))
