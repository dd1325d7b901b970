"""What there is to learn entities from: the examples' marks, and what the author's rules capture."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import regex

from rulefuse.data.example import Example, Mark, in_order
from rulefuse.entities.captures import capture_names, captures, is_bare
from rulefuse.entities.cues import cues_of
from rulefuse.entities.features import over_words
from rulefuse.entities.schema import KnownValues, Schema, closing, phrase_of
from rulefuse.entities.tags import Slot
from rulefuse.patterns import RuleSet, sample
from rulefuse.patterns.syntax.rule import Rule
from rulefuse.text import tokenize
from rulefuse.training.data.corpus import Corpus, some
from rulefuse.training.tagging.closed import closed_sets
from rulefuse.values import find_values

_SAMPLES_A_RULE, _MOST_SAMPLES = 24, 2_000
_MOST_PLAIN = 2_000
# An entity is of a built-in kind if this share of its values is one.
_USUALLY = 0.4
_CAPITALISED = regex.compile(r"\w (\p{Lu}\p{Ll})")


class Part(NamedTuple):
    """A stretch of text, and the slot that it fills if it is a value."""

    text: str
    slot: Slot | None = None


@dataclass(frozen=True)
class Material:
    """No two marks of an example overlap."""

    marked: list[Example]
    sampled: list[Example]
    plain: list[Example]
    schema: Schema


def gather(examples: Sequence[Example], corpus: Corpus, rng: random.Random) -> Material | None:
    """None if the project has nothing to tag."""
    rules = corpus.reader.rules
    teachers = {i: rule for i, rule in enumerate(rules.rules) if _teaches(rules, i)}
    if not teachers and not any(example.entities for example in examples):
        return None
    named = sorted({mark.name for example in examples for mark in example.entities})
    teaching = set(teachers.values())
    real = [_completed(example, rules, teaching) for example in examples]
    made = [_completed(example, rules, teaching) for example in _sampled(rules, teachers, examples, rng)]
    marked, sampled = ([example for example in group if example.entities] for group in (real, made))
    if not marked and not sampled:
        return None
    schema = _schema(marked, sampled, named, rules, corpus.labels)
    # These end in scraps of examples, whose marks are gone.
    known = KnownValues(schema, rules.language)
    scrapless = (item for item in corpus.generated if next(known.seen(item.words), None) is None)
    generated = [Example(" ".join(item.words), corpus.labels[item.labels[0]]) for item in scrapless]
    plain = [_completed(example, rules, teaching) for example in some(generated, _MOST_PLAIN, rng)] + real
    return Material(marked, sampled, _trusted([e for e in plain if not e.entities], marked), schema)


def slot_of(mark: Mark) -> Slot:
    return Slot(mark.name, mark.role, mark.group)


def parts_of(example: Example) -> list[Part]:
    """Text and values in turn, so each value has a part before it and one after."""
    parts, done = [], 0
    for mark in example.entities:
        parts += [
            Part(example.text[done : mark.start]),
            Part(example.text[mark.start : mark.end], slot_of(mark)),
        ]
        done = mark.end
    return [*parts, Part(example.text[done:])]


def _teaches(rules: RuleSet, index: int) -> bool:
    """A lookup only suggests, and a built-in value with no context is found in full by its rule."""
    rule, compiled = rules.rules[index], rules.compiled[index]
    if not compiled.has_captures or rule.mode in ("veto", "lookup"):
        return False
    return rule.intent is not None or not is_bare(rule) or any(name in rules.lists for name in compiled.lists)


def _completed(example: Example, rules: RuleSet, teachers: set[Rule]) -> Example:
    """Its marks and then its captures, as far as they do not overlap. Of nested ones, the inner is learnt."""
    text, found = example.text, list[Mark]()
    if teachers:
        found = [
            Mark(capture.name, capture.start, capture.end)
            for rule, capture in captures(rules.scan(tokenize(text, rules.language), text))
            if rule in teachers and rule.intent in (None, example.intent)
        ]
    kept: list[Mark] = []
    for group in (example.entities, found):
        for mark in sorted(group, key=lambda mark: mark.end - mark.start):
            if not any(map(mark.overlaps, kept)) and tokenize(text[mark.start : mark.end]):
                kept.append(mark)
    return replace(example, entities=in_order(kept))


def _trusted(plain: list[Example], marked: list[Example]) -> list[Example]:
    """Authors leave names unmarked, and must not be taken to say that those are none.

    Where the marks of an intent take most of its capitalised words, an unmarked example that has one is
    left out. In German, whose nouns all have capitals, they seldom do.
    """
    votes: Counter[str | None] = Counter()
    for example in marked:
        for found in _CAPITALISED.finditer(example.text):
            inside = any(mark.start <= found.start(1) < mark.end for mark in example.entities)
            votes[example.intent] += 1 if inside else -1
    return [e for e in plain if votes[e.intent] <= 0 or not _CAPITALISED.search(e.text)]


def _sampled(
    rules: RuleSet, teachers: dict[int, Rule], examples: Sequence[Example], rng: random.Random
) -> Iterator[Example]:
    """Sentences that the rules match. People say more than a rule does, so some get an example's ends."""
    talk = [
        phrase_of(e.text, rules.language).split() for e in some(examples, _MOST_PLAIN, rng) if not e.entities
    ]
    fillers = [word for words in talk for word in words]
    in_context = [i for i, rule in teachers.items() if rule.intent is not None or not is_bare(rule)]
    for index in in_context:
        for _ in range(max(2, min(_SAMPLES_A_RULE, _MOST_SAMPLES // len(in_context)))):
            if words := sample(rules, index, rng, fillers):
                before, after = (rng.choice(talk) if talk and rng.random() < 0.4 else [] for _ in range(2))
                words = before[: rng.randint(1, 3)] + words + after[-rng.randint(1, 3) :]
                yield Example(" ".join(words), teachers[index].intent)


def _schema(
    marked: list[Example], sampled: list[Example], named: list[str], rules: RuleSet, labels: list[str]
) -> Schema:
    slots = dict.fromkeys(slot_of(mark) for example in marked + sampled for mark in example.entities)
    numbers = {slot: number for number, slot in enumerate(slots)}
    by_intent: dict[str | None, set[int]] = defaultdict(set)
    values: dict[str, dict[str, str | None]] = defaultdict(dict)
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    totals: Counter[str] = Counter()
    for example in marked + sampled:
        for mark in example.entities:
            by_intent[example.intent].add(numbers[slot_of(mark)])
            words = example.text[mark.start : mark.end].strip()
            whole = (v.kind for v in find_values(words, rules.language) if 2 * (v.end - v.start) > len(words))
            kinds[mark.name].update(dict.fromkeys(whole, 1))
            totals[mark.name] += 1
    spellings: dict[str, str] = {}
    for example in marked:
        for mark in example.entities:
            words = example.text[mark.start : mark.end].strip()
            phrase = phrase_of(words, rules.language)
            spellings.setdefault(phrase, words)
            names = values[phrase]
            names[mark.name] = names.get(mark.name) or mark.value
    # An `entity:` rule holds for every intent, and so does what is learnt from it.
    everywhere = {numbers[slot_of(mark)] for e in sampled if e.intent is None for mark in e.entities}
    usual = {
        name: tuple(kind for kind, count in counts.most_common() if count >= _USUALLY * totals[name])
        for name, counts in kinds.items()
    }
    taught = tuple(name for name in named if name in totals)
    closed, proper = closed_sets(marked, [name for name in taught if not usual[name]], rules)
    return Schema(
        slots=tuple(slots),
        names=tuple(sorted({slot.name for slot in slots} | capture_names(rules))),
        marked=taught,
        by_label=tuple(tuple(sorted(by_intent[label] | everywhere)) for label in labels),
        values=values,
        kinds={name: found for name, found in usual.items() if found},
        whole=_whole(marked, rules),
        closings=_closings(marked, rules.language),
        closed=closed,
        proper=proper,
        negatable=tuple(sorted(set(taught) - _negated(marked, rules.language))),
        spellings={phrase: text for phrase, text in spellings.items() if text != phrase},
    )


def _negated(examples: list[Example], language: str) -> set[str]:
    cues = cues_of(language)
    return {
        mark.name
        for example in examples
        for mark in example.entities
        if cues.is_negated(example.text, tokenize(example.text, language), mark.start)
    }


def _whole(examples: list[Example], rules: RuleSet) -> tuple[str, ...]:
    votes: Counter[str] = Counter()
    for example in examples:
        tokens = tokenize(example.text, rules.language)
        for name, first, last in over_words(tokens, [(m.name, m.start, m.end) for m in example.entities]):
            words = tokens[first].start, tokens[last - 1].end
            if (trimmed := rules.affixes.trim(example.text, *words, name)) != words:
                votes[name] += -1 if any((m.start, m.end) == trimmed for m in example.entities) else 1
    return tuple(name for name, count in votes.items() if count > 0)


def _closings(examples: list[Example], language: str) -> dict[str, dict[str, bool]]:
    """Punctuation is no word, so the tagger cannot learn that `Jr.` keeps its stop."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        text = example.text
        for mark in example.entities:
            end = mark.start + tokenize(text[mark.start : mark.end], language)[-1].end
            if text[end : end + 1].strip() and not text[end].isalnum():
                votes[mark.name][closing(text, end)] += 1 if end < mark.end else -1
    # A sign that ends a sentence is left out of most marks, which is the default anyway.
    return {
        name: kept
        for name, counts in votes.items()
        if (kept := {key: count > 0 for key, count in counts.items() if count > 0 or len(key) == len("m.")})
    }
