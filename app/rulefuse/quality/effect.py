"""Which examples an edit of the rules would answer differently."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rulefuse.data.example import Example
from rulefuse.inference.pipeline import Classifier
from rulefuse.patterns import RuleSet
from rulefuse.text.tokenizer import tokenize

CHUNK = 256
LISTED = 500
SECONDS = 20


@dataclass(frozen=True)
class Change:
    text: str
    intent: str | None
    before: str | None
    after: str | None
    outcome: Literal["fixed", "broken", "changed"]


@dataclass(frozen=True)
class Effect:
    """`checked` is below `examples` if time ran out. `changes` has the broken first, and may be cut."""

    examples: int
    checked: int
    fixed: int
    broken: int
    changed: int
    changes: list[Change]


def effect(before: Classifier, after: Classifier, examples: Sequence[Example]) -> Effect:
    edited = _edited_rules(before, after)
    deadline = time.monotonic() + SECONDS
    changes, checked = [], 0
    while checked < len(examples) and time.monotonic() < deadline:
        chunk = examples[checked : checked + CHUNK]
        checked += len(chunk)
        if edited is not None:
            chunk = [
                e
                for e in chunk
                if edited.rules and edited.scan(tokenize(e.text, edited.language), e.text).matches
            ]
        texts = [example.text for example in chunk]
        for example, old, new in zip(chunk, before.classify(texts), after.classify(texts), strict=True):
            if old.intent != new.intent:
                changes.append(_change(example, old.intent, new.intent))
    outcomes = [change.outcome for change in changes]
    listed = sorted(changes, key=lambda change: change.outcome)[:LISTED]
    return Effect(
        len(examples), checked, outcomes.count("fixed"), outcomes.count("broken"), len(changes), listed
    )


def _change(example: Example, old: str | None, new: str | None) -> Change:
    if example.intent in (old, new):
        return Change(example.text, example.intent, old, new, "fixed" if new == example.intent else "broken")
    return Change(example.text, example.intent, old, new, "changed")


def _edited_rules(before: Classifier, after: Classifier) -> RuleSet | None:
    """The rules that only one side has: no other message can change its answer. None if any can."""
    old, new = (
        {
            (r.intent, r.mode, r.pattern, c.cache_key): (r, c)
            for r, c in zip(side.rules.rules, side.rules.compiled, strict=True)
        }
        for side in (before, after)
    )
    reordered = [key for key in old if key in new] != [key for key in new if key in old]
    labels = set(before.model.labels if before.model else ())
    if reordered or (before.intents ^ after.intents) & labels:
        return None
    edited = [pair for key, pair in (old | new).items() if (key in old) != (key in new)]
    return RuleSet([r for r, _ in edited], [c for _, c in edited], after.rules.lists, after.rules.language)
