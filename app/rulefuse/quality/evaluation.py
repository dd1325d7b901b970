"""Scores a classifier on labelled examples: what is served, the network alone, and each rule."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from rulefuse.data.answer import Answer, Origin, Ranked
from rulefuse.data.artifacts import Progress, no_progress
from rulefuse.data.example import Example
from rulefuse.data.query import Query
from rulefuse.data.reports import (
    Calibration,
    CalibrationBin,
    Confusion,
    Evaluation,
    IntentScore,
    RuleScore,
    Scores,
    WrongAnswer,
)
from rulefuse.inference.decision import Classifier

BINS = 10
CHUNK = 256
_BEST = Query(top_k=1)


@dataclass(frozen=True)
class Outcome:
    """`predicted` is None for a fallback; `guess` is the first-ranked intent even then."""

    example: Example
    predicted: str | None
    guess: Ranked | None
    source: Origin

    @property
    def right(self) -> bool:
        return self.predicted == self.example.intent

    @property
    def guessed_right(self) -> bool:
        return self.guess is not None and self.guess.intent == self.example.intent


def evaluate(
    classifier: Classifier, examples: Sequence[Example], progress: Progress = no_progress
) -> Evaluation:
    served, network, answers = [], [], []
    for start in range(0, len(examples), CHUNK):
        progress(start / len(examples), "evaluating")
        chunk = examples[start : start + CHUNK]
        for example, found in zip(chunk, classifier.assess([e.text for e in chunk], _BEST), strict=True):
            answer = found.answer
            answers.append(answer)
            served.append(Outcome(example, answer.intent, next(iter(answer.ranking), None), answer.source))
            if example.intent is not None:
                guess = next(iter(found.network), None)
                network.append(Outcome(example, guess.intent if guess else None, guess, "model"))
    return Evaluation(
        **vars(_scores(served)),
        revision=classifier.revision,
        model=classifier.model_number,
        sources=dict(Counter(outcome.source for outcome in served)),
        unknown_intents=sorted({e.intent for e in examples if e.intent} - classifier.intents),
        network=_scores(network) if classifier.model and network else None,
        rules=_rule_figures(classifier, examples, answers),
    )


def _scores(outcomes: list[Outcome]) -> Scores:
    in_scope = [o for o in outcomes if o.example.intent is not None]
    wrong = [o for o in outcomes if not o.right]
    intents = _intent_figures(outcomes)
    confusions = Counter((o.example.intent, o.predicted) for o in wrong)
    return Scores(
        examples=len(outcomes),
        accuracy=fmean(o.right for o in outcomes),
        ranking_accuracy=_mean([o.guessed_right for o in in_scope]),
        macro_f1=_mean([row.f1 for row in intents if row.support]),
        fallback_rate=_mean([o.predicted is None for o in in_scope]),
        out_of_scope_recall=_mean([o.right for o in outcomes if o.example.intent is None]),
        intents=intents,
        confusions=[Confusion(*pair, count) for pair, count in confusions.most_common()],
        wrong=[
            WrongAnswer(
                o.example.text,
                o.example.intent,
                o.predicted,
                o.guess.confidence if o.guess else 0.0,
                o.source,
            )
            for o in wrong
        ],
        calibration=_calibration(in_scope),
    )


def _intent_figures(outcomes: list[Outcome]) -> list[IntentScore]:
    support = Counter(o.example.intent for o in outcomes)
    predicted = Counter(o.predicted for o in outcomes)
    right = Counter(o.predicted for o in outcomes if o.right)
    return [
        IntentScore(
            intent=intent,
            support=support[intent],
            right=right[intent],
            precision=_share(right[intent], predicted[intent]),
            recall=_share(right[intent], support[intent]),
            f1=2 * right[intent] / (support[intent] + predicted[intent]),
        )
        for intent in sorted(name for name in support | predicted if name is not None)
    ]


def _calibration(outcomes: list[Outcome]) -> Calibration:
    """Expected calibration error of the first-ranked intent, over bins of equal width."""
    groups = defaultdict(list)
    for o in outcomes:
        if o.guess:
            groups[min(int(o.guess.confidence * BINS), BINS - 1)].append(
                (o.guess.confidence, o.guessed_right)
            )
    bins = [
        CalibrationBin(
            count=len(group),
            confidence=fmean(c for c, _ in group),
            accuracy=fmean(r for _, r in group),
        )
        for _, group in sorted(groups.items())
    ]
    gap = sum(b.count * abs(b.confidence - b.accuracy) for b in bins)
    return Calibration(_share(gap, sum(b.count for b in bins)), bins)


def _rule_figures(
    classifier: Classifier, examples: Sequence[Example], answers: list[Answer]
) -> list[RuleScore]:
    support = Counter(example.intent for example in examples)
    matched: Counter[int] = Counter()
    own: Counter[int] = Counter()
    for example, answer in zip(examples, answers, strict=True):
        matched.update(m.rule for m in answer.matches)
        own.update(m.rule for m in answer.matches if m.intent == example.intent)
    rows = []
    for rule in classifier.rules.rules:
        if rule.intent is None:
            continue
        # A veto is right where the message is not of its intent.
        right = matched[rule.id] - own[rule.id] if rule.mode == "veto" else own[rule.id]
        rows.append(
            RuleScore(
                rule=rule.id,
                intent=rule.intent,
                mode=rule.mode,
                pattern=rule.pattern,
                matched=matched[rule.id],
                precision=_share(right, matched[rule.id]),
                coverage=_share(own[rule.id], support[rule.intent]),
            )
        )
    return rows


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _mean(values: Sequence[float]) -> float | None:
    return _share(sum(values), len(values))
