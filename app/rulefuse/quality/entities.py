"""Scores entities against annotations. One is right if its name, words, role and group all are."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from rulefuse.data.answer import Answer, Entity
from rulefuse.data.example import Example, Mark
from rulefuse.data.reports import EntityScore, EntityScores, WrongEntities
from rulefuse.entities.schema import phrase_of
from rulefuse.inference.pipeline import Classifier
from rulefuse.patterns import RuleSet
from rulefuse.quality.thresholds import share


def entity_scores(
    examples: Sequence[Example], answers: Sequence[Answer], classifier: Classifier
) -> EntityScores | None:
    """None if no example has annotations. Nobody annotates what rules find or teach, such as every date."""
    names = {annotation.name for example in examples for annotation in example.entities}
    if not names:
        return None
    tagger = classifier.model.tagger if classifier.model else None
    learnt = tagger.schema.marked if tagger else ()
    support, found, right = Counter[str](), Counter[str](), Counter[str]()
    wrong = []
    for example, answer in zip(examples, answers, strict=True):
        annotated = _spans(example.entities, example.text)
        counted = [
            e for e in answer.entities if e.name in names or (e.source == "model" and e.name in learnt)
        ]
        given = _spans(counted, example.text)
        support.update(annotation.name for annotation in annotated)
        found.update(annotation.name for annotation in given)
        right.update(annotation.name for annotation in annotated if annotation in given)
        missed, extra = [m for m in annotated if m not in given], [m for m in given if m not in annotated]
        if missed or extra:
            wrong.append(WrongEntities(example.text, missed, extra))
    return EntityScores(
        **_figures(right.total(), support.total(), found.total()),
        names=[
            EntityScore(name=n, **_figures(right[n], support[n], found[n])) for n in sorted(support | found)
        ],
        wrong=wrong,
        listed=_listed(examples, classifier.rules),
    )


def _listed(examples: Sequence[Example], rules: RuleSet) -> int:
    phrases = {phrase for words in rules.lists.values() for phrase in words.phrases}
    return sum(
        phrase_of(example.text[annotation.start : annotation.end], rules.language) in phrases
        for example in examples
        for annotation in _spans(example.entities, example.text)
    )


def _spans(entities: Sequence[Mark] | Sequence[Entity], text: str) -> dict[Mark, None]:
    """An annotation may take in the space beside its words."""
    spans: dict[Mark, None] = {}
    for entity in entities:
        words = text[entity.start : entity.end]
        start = entity.end - len(words.lstrip())
        spans[Mark(entity.name, start, start + len(words.strip()), None, entity.role, entity.group)] = None
    return spans


def _figures(right: int, support: int, found: int) -> dict[str, Any]:
    return {
        "support": support,
        "right": right,
        "precision": share(right, found),
        "recall": share(right, support),
        "f1": 2 * right / (support + found),
    }
