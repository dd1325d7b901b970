"""Two classifiers side by side: their scores on the tests, and the texts that they answer differently."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from rulefuse.data.artifacts import Progress, part_of
from rulefuse.data.example import Example
from rulefuse.data.reports import Comparison, DifferingMessage, DifferingTest
from rulefuse.errors import InvalidInput
from rulefuse.inference.pipeline import Classifier
from rulefuse.quality.evaluation import CHUNK, has_learnt, report, try_on
from rulefuse.quality.thresholds import BEST


def compare(
    a: Classifier, b: Classifier, tests: Sequence[Example], messages: Sequence[str], progress: Progress
) -> Comparison:
    """A test that either has learnt is left out for both, so that the scores are of the same examples."""
    unseen = [not (has_learnt(a, test) or has_learnt(b, test)) for test in tests]
    fair = list(compress(tests, unseen))
    if not fair and not messages:
        advice = "Every test was learnt by one of the models. Train again" if tests else "Set tests aside"
        raise InvalidInput(f"There is nothing to compare on. {advice}, or add or keep messages.")
    left_out = len(tests) - len(fair)
    trials = [try_on(side, tests, part_of(progress, n, 3), scored=unseen) for n, side in enumerate((a, b))]
    scores = [
        replace(report(side, tried), seen=sum(has_learnt(side, test) for test in tests), left_out=left_out)
        if fair
        else None
        for side, tried in zip((a, b), trials, strict=True)
    ]
    differing = []
    for start in range(0, len(messages), CHUNK):
        part_of(progress, 2, 3)(start / len(messages), "comparing messages")
        chunk = messages[start : start + CHUNK]
        for text, one, other in zip(chunk, a.classify(chunk, BEST), b.classify(chunk, BEST), strict=True):
            if one.intent != other.intent:
                differing.append(DifferingMessage(text, one.intent, other.intent))
    return Comparison(
        models=[a.model_number, b.model_number],
        a=scores[0],
        b=scores[1],
        left_out=left_out,
        tests=[
            DifferingTest(test.text, test.intent, one.answer.intent, other.answer.intent)
            for test, one, other in zip(fair, *trials, strict=True)
            if one.answer.intent != other.answer.intent
        ],
        messages=differing,
        messages_compared=len(messages),
    )
