"""Suggests rules: mine patterns from a sample, choose some, and count their evidence in all the texts."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Literal

import numpy as np

from rulefuse.data.example import Example
from rulefuse.patterns import RuleSet, quote
from rulefuse.quality.suggestions.candidates import END, START, UNLABELLED, Candidate
from rulefuse.quality.suggestions.choose import OUT_OF_SCOPE, choose
from rulefuse.quality.suggestions.search import Search
from rulefuse.text.tokenizer import tokenize, words

MAX_SUGGESTIONS = 1_000
_EXAMPLE_WORDS = 300_000
_MESSAGE_WORDS = 100_000
_MIN_PRECISION = 0.9
_COMMON_SHARE = 0.01
_SAMPLES = 3


@dataclass(frozen=True)
class Suggestion:
    """A rule. Its counts are its own: they do not suppose that any other suggestion is taken."""

    intent: str
    pattern: str
    mode: Literal["decide", "hint"]  # a lone word is a hint: it also stands in messages that ask for more
    right: int  # examples of this intent that it matches
    wrong: int  # examples of other intents, or out of scope, that it matches
    new_examples: int  # of `right`, those that it would decide and no rule does now
    messages: int  # unlabelled messages that it matches
    new_messages: int  # of `messages`, those that it would decide and no rule does now
    samples: tuple[str, ...]  # a few of the new examples
    wrong_samples: tuple[str, ...]
    message_samples: tuple[str, ...]  # a few of the new messages


def suggest_rules(
    examples: Sequence[Example],
    messages: Sequence[str],
    rules: RuleSet,
    limit: int = 20,
    everyday: Sequence[str] = (),
) -> list[Suggestion]:
    """Best first, and the same for the same input. Examples marked as tests are not read.

    `everyday` are sentences on no one subject. Words that are common in them need more evidence.
    """
    examples = [example for example in examples if not example.test]
    # With one label, every pattern is precise.
    if len({example.intent for example in examples}) < 2:
        return []
    spread = Counter(word for text in everyday for word in set(words(text)))
    common = {word for word, count in spread.items() if count > _COMMON_SHARE * len(everyday)}
    hints = {(rule.intent, rule.pattern) for rule in rules.rules if rule.mode == "hint"}
    intents = sorted({example.intent for example in examples if example.intent is not None})
    numbers = {None: OUT_OF_SCOPE} | {intent: number for number, intent in enumerate(intents, 1)}
    texts = [*(example.text for example in examples), *messages]
    labels = [numbers[example.intent] for example in examples] + [UNLABELLED] * len(messages)
    corpus = _Corpus(
        texts, [tuple(words(text, rules.language)) for text in texts], labels, _cover(rules, intents)
    )
    search = Search(corpus.words)
    suggestions = (
        _with_evidence(candidate, intents[candidate.label - 1], search.texts(candidate).tolist(), corpus)
        for candidate in islice(_propose(corpus, len(examples), common), min(max(limit, 0), MAX_SUGGESTIONS))
    )
    return [
        suggestion
        for suggestion in suggestions
        if suggestion.new_examples + suggestion.new_messages
        and not (suggestion.mode == "hint" and (suggestion.intent, suggestion.pattern) in hints)
        and suggestion.right >= _MIN_PRECISION * (suggestion.right + suggestion.wrong)
    ]


@dataclass(frozen=True)
class _Corpus:
    """The examples, and then the messages. A label is the number of an intent."""

    texts: list[str]
    words: list[tuple[str, ...]]
    labels: list[int]
    is_covered: Callable[[str, int], bool]


def _propose(corpus: _Corpus, examples: int, common: set[str]) -> Iterator[Candidate]:
    sample = _sample(corpus, range(examples), _EXAMPLE_WORDS)
    sample += _sample(corpus, range(examples, len(corpus.texts)), _MESSAGE_WORDS)
    return choose(
        [corpus.words[row] for row in sample],
        np.array(corpus.labels)[sample],
        lambda place: corpus.is_covered(corpus.texts[sample[place]], corpus.labels[sample[place]]),
        common,
    )


def _sample(corpus: _Corpus, rows: range, budget: int) -> list[int]:
    """Texts drawn at random, up to `budget` words. Copies of a text are no more evidence than one."""
    places = {(corpus.texts[row], corpus.labels[row]): row for row in rows}
    shuffled = sorted(places)
    random.Random(0).shuffle(shuffled)
    sample = {}
    for row in map(places.__getitem__, shuffled):
        sample[corpus.words[row], corpus.labels[row]] = row
        if (budget := budget - len(corpus.words[row]) - 2) <= 0:
            break
    return list(sample.values())


def _cover(rules: RuleSet, intents: Sequence[str]) -> Callable[[str, int], bool]:
    """Tells whether a rule decides a text already, or vetoes the intent of this label for it."""
    if not any(rule.mode in ("decide", "veto") for rule in rules.rules):
        return lambda text, label: False

    @cache
    def standing(text: str) -> tuple[bool, frozenset[str | None]]:
        matched = [match.rule for match in rules.scan(tokenize(text, rules.language), text).matches]
        vetoed = frozenset(rule.intent for rule in matched if rule.mode == "veto")
        return any(rule.mode == "decide" and rule.intent not in vetoed for rule in matched), vetoed

    def is_covered(text: str, label: int) -> bool:
        decided, vetoed = standing(text)
        return decided or (label > OUT_OF_SCOPE and intents[label - 1] in vetoed)

    return is_covered


def _pattern(candidate: Candidate) -> str:
    def spell(phrase: tuple[str, ...]) -> str:
        return " ".join({START: "^", END: "$"}.get(word) or quote(word) for word in phrase)

    if not candidate.right:
        return spell(candidate.left)
    return f"{spell(candidate.left)} .{{0,{candidate.gap}}} {spell(candidate.right)}"


def _with_evidence(candidate: Candidate, intent: str, rows: list[int], corpus: _Corpus) -> Suggestion:
    right = [corpus.texts[row] for row in rows if corpus.labels[row] == candidate.label]
    unlabelled = [corpus.texts[row] for row in rows if corpus.labels[row] == UNLABELLED]
    wrong = [corpus.texts[row] for row in rows if corpus.labels[row] not in (candidate.label, UNLABELLED)]
    new_right, new_unlabelled = (
        [text for text in texts if not corpus.is_covered(text, candidate.label)]
        for texts in (right, unlabelled)
    )
    pattern = _pattern(candidate)
    return Suggestion(
        intent,
        pattern,
        "decide" if " " in pattern else "hint",
        right=len(right),
        wrong=len(wrong),
        new_examples=len(new_right),
        messages=len(unlabelled),
        new_messages=len(new_unlabelled),
        samples=_few(new_right),
        wrong_samples=_few(wrong),
        message_samples=_few(new_unlabelled),
    )


def _few(texts: list[str]) -> tuple[str, ...]:
    return tuple(islice(dict.fromkeys(texts), _SAMPLES))
