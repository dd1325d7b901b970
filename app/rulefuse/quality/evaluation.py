"""Scores a classifier on labelled examples: what is served, the network alone, and each rule."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from rulefuse import limits
from rulefuse.data.answer import Answer, Origin, Ranked
from rulefuse.data.artifacts import Progress, no_progress
from rulefuse.data.example import Example
from rulefuse.data.query import Turn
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
from rulefuse.errors import InvalidInput
from rulefuse.inference.pipeline import Classifier
from rulefuse.inference.runtime.engine import Plan, run_all
from rulefuse.quality.entities import entity_scores
from rulefuse.quality.thresholds import BEST, LENIENT, answer_f1, curve, share

BINS = 10
CHUNK = 256
NO_TESTS = "There are no tests. Give examples to evaluate on, mark some as tests, or cross-validate."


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


@dataclass(frozen=True)
class Trial:
    """One example's answer, the network's own first guess, and its answer at a threshold of 0."""

    example: Example
    answer: Answer
    network: Ranked | None
    lenient: Answer | None


def evaluate(
    classifier: Classifier, examples: Sequence[Example], progress: Progress = no_progress
) -> Evaluation:
    """Tests that the model has learnt would flatter it, and are left out."""
    learnt = [has_learnt(classifier, example) for example in examples]
    fair = [not (seen and example.test) for example, seen in zip(examples, learnt, strict=True)]
    if not any(fair):
        raise InvalidInput(
            f"The model was trained on all {len(examples):,} test examples before they became tests, "
            "so they cannot score it. Train again, which leaves them out."
        )
    found = report(classifier, try_on(classifier, examples, progress, scored=fair))
    return replace(found, seen=sum(learnt), left_out=fair.count(False))


def has_learnt(classifier: Classifier, example: Example) -> bool:
    return classifier.model is not None and classifier.model.was_taught(example.text)


def try_on(
    classifier: Classifier,
    examples: Sequence[Example],
    progress: Progress = no_progress,
    with_curve: bool = True,
    scored: Sequence[bool] | None = None,
) -> list[Trial]:
    """A conversation is replayed: a turn's history is the bot's answers to those before, `scored` or not."""
    histories: dict[str, list[Turn]] = defaultdict(list)

    def plan(example: Example) -> Plan[Trial]:
        best, eager = BEST, LENIENT
        if example.conversation:
            history = {"history": histories[example.conversation][-limits.HISTORY_TURNS :]}
            best, eager = (query.model_copy(update=history) for query in (BEST, LENIENT))
        found = yield from classifier.assessment(example.text, best)
        lenient = found.answer if with_curve else None
        if lenient and lenient.intent is None:
            lenient = yield from classifier.plan(example.text, eager)
        if example.conversation:
            histories[example.conversation].append(Turn(found.answer.intent, example.text))
        return Trial(example, found.answer, next(iter(found.network), None), lenient)

    # All the first turns go through the model together, then all the second ones.
    rounds: dict[int, list[int]] = defaultdict(list)
    played: Counter[str | None] = Counter()
    for place, example in enumerate(examples):
        if example.conversation or not scored or scored[place]:
            rounds[played[example.conversation]].append(place)
            played[example.conversation] += bool(example.conversation)
    trials: dict[int, Trial] = {}
    for places in rounds.values():
        for start in range(0, len(places), CHUNK):
            progress(len(trials) / len(examples), "evaluating")
            chunk = places[start : start + CHUNK]
            trials.update(zip(chunk, run_all(plan(examples[place]) for place in chunk), strict=True))
    return [trials[place] for place in sorted(trials) if not scored or scored[place]]


def report(classifier: Classifier, trials: Sequence[Trial]) -> Evaluation:
    """The trials may come from several models, as long as they ran with this classifier's rules."""
    examples, answers = [trial.example for trial in trials], [trial.answer for trial in trials]
    served = [
        Outcome(t.example, t.answer.intent, next(iter(t.answer.ranking), None), t.answer.source)
        for t in trials
    ]
    network = [
        Outcome(t.example, t.network.intent if t.network else None, t.network, "model")
        for t in trials
        if t.example.intent is not None
    ]
    lenient = [trial.lenient for trial in trials if trial.lenient]
    return Evaluation(
        **vars(_scores(served)),
        revision=classifier.revision,
        model=classifier.model_number,
        sources=dict(Counter(outcome.source for outcome in served)),
        unknown_intents=sorted({e.intent for e in examples if e.intent} - classifier.intents),
        network=_scores(network) if classifier.model and network else None,
        rules=_rule_figures(classifier, examples, answers),
        entities=entity_scores(examples, answers, classifier),
        threshold=classifier.settings.threshold,
        thresholds=curve(examples, lenient) if lenient else [],
    )


def quick_report(classifier: Classifier, examples: Sequence[Example]) -> Evaluation:
    """Of all the examples, learnt or not, and without `thresholds`."""
    return report(classifier, try_on(classifier, examples, with_curve=False))


def _scores(outcomes: list[Outcome]) -> Scores:
    in_scope = [o for o in outcomes if o.example.intent is not None]
    wrong = [o for o in outcomes if not o.right]
    intents = _intent_figures(outcomes)
    confusions = Counter((o.example.intent, o.predicted) for o in wrong)
    return Scores(
        examples=len(outcomes),
        accuracy=fmean(o.right for o in outcomes),
        f1=answer_f1([(o.example.intent, o.predicted) for o in outcomes]),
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
        calibration=_calibration(outcomes),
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
            precision=share(right[intent], predicted[intent]),
            recall=share(right[intent], support[intent]),
            f1=2 * right[intent] / (support[intent] + predicted[intent]),
        )
        for intent in sorted(name for name in support | predicted if name is not None)
    ]


def _calibration(outcomes: list[Outcome]) -> Calibration:
    """Expected calibration error of the first-ranked intent, which is wrong for any out-of-scope example."""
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
    return Calibration(share(gap, sum(b.count for b in bins)), bins)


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
        if rule.intent is None or rule.mode == "after":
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
                precision=share(right, matched[rule.id]),
                coverage=share(own[rule.id], support[rule.intent]),
            )
        )
    return rows


def _mean(values: Sequence[float]) -> float | None:
    return share(sum(values), len(values))
