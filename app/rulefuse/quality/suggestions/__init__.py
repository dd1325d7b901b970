"""Suggests rules: mine patterns from a sample, choose some, and count evidence with the real matcher."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

import numpy as np

from rulefuse.data.example import Example
from rulefuse.patterns import RuleSet, Source, compile_rules, header, quote
from rulefuse.quality.suggestions.candidates import END, START, UNLABELLED, Candidate
from rulefuse.quality.suggestions.choose import OUT_OF_SCOPE, choose
from rulefuse.text.tokenizer import Token, tokenize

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
    spread = Counter(word for text in everyday for word in {token.word for token in tokenize(text)})
    common = {word for word, count in spread.items() if count > _COMMON_SHARE * len(everyday)}
    proposed = _propose(examples, messages, rules, common, min(max(limit, 0), MAX_SUGGESTIONS))
    hints = {(rule.intent, rule.pattern) for rule in rules.rules if rule.mode == "hint"}
    return [
        suggestion
        for suggestion in _with_evidence(proposed, examples, messages, rules)
        if suggestion.new_examples + suggestion.new_messages
        and not (suggestion.mode == "hint" and (suggestion.intent, suggestion.pattern) in hints)
        and suggestion.right >= _MIN_PRECISION * (suggestion.right + suggestion.wrong)
    ]


def _propose(
    examples: Sequence[Example], messages: Sequence[str], rules: RuleSet, common: set[str], limit: int
) -> list[tuple[str, str]]:
    intents = sorted({example.intent for example in examples if example.intent is not None})
    numbers = {None: OUT_OF_SCOPE} | {intent: number for number, intent in enumerate(intents, 1)}
    sample = _sample(((e.text, numbers[e.intent]) for e in examples), _EXAMPLE_WORDS, rules.language)
    sample |= _sample(((text, UNLABELLED) for text in messages), _MESSAGE_WORDS, rules.language)
    covered = []
    for (_, label), tokens in sample.items():
        decided, vetoed = _standing(rules, tokens)
        covered.append(decided or any(numbers.get(intent) == label for intent in vetoed))
    labels = np.array([label for _, label in sample], np.int64)
    chosen = choose([words for words, _ in sample], labels, np.array(covered), common)
    return [(intents[candidate.label - 1], _pattern(candidate)) for candidate in islice(chosen, limit)]


def _sample(
    texts: Iterable[tuple[str, int]], budget: int, language: str
) -> dict[tuple[tuple[str, ...], int], list[Token]]:
    """Texts drawn at random, up to `budget` words. Copies of a text are no more evidence than one."""
    shuffled = sorted(set(texts))
    random.Random(0).shuffle(shuffled)
    sample = {}
    for text, label in shuffled:
        tokens = tokenize(text, language)
        sample[tuple(token.word for token in tokens), label] = tokens
        if (budget := budget - len(tokens) - 2) <= 0:
            break
    return sample


def _standing(rules: RuleSet, tokens: list[Token], text: str | None = None) -> tuple[bool, set[str | None]]:
    """Does a rule decide this text, and which intents are vetoed?"""
    matched = [match.rule for match in rules.scan(tokens, text).matches]
    vetoed = {rule.intent for rule in matched if rule.mode == "veto"}
    return any(rule.mode == "decide" and rule.intent not in vetoed for rule in matched), vetoed


def _pattern(candidate: Candidate) -> str:
    def spell(words: tuple[str, ...]) -> str:
        return " ".join({START: "^", END: "$"}.get(word) or quote(word) for word in words)

    if not candidate.right:
        return spell(candidate.left)
    return f"{spell(candidate.left)} .{{0,{candidate.gap}}} {spell(candidate.right)}"


@dataclass
class _Tally:
    count: int = 0
    samples: list[str] = field(default_factory=list)

    def add(self, text: str) -> None:
        self.count += 1
        if len(self.samples) < _SAMPLES and text not in self.samples:
            self.samples.append(text)


def _with_evidence(
    proposed: list[tuple[str, str]], examples: Sequence[Example], messages: Sequence[str], rules: RuleSet
) -> list[Suggestion]:
    if not proposed:
        return []
    source = Source().replace("".join(f"{header(intent)}\n{pattern}\n" for intent, pattern in proposed))
    matcher = compile_rules(source, {}, rules.language)
    right, wrong, new_right, unlabelled, new_unlabelled = ([_Tally() for _ in proposed] for _ in range(5))
    texts: list[Example | str] = [*examples, *messages]
    for item in texts:
        text = item.text if isinstance(item, Example) else item
        tokens = tokenize(text, rules.language)
        if not (matches := matcher.scan(tokens).matches):
            continue
        decided, vetoed = _standing(rules, tokens, text)
        for match in matches:
            intent, _ = proposed[match.index]
            if isinstance(item, Example) and item.intent != intent:
                wrong[match.index].add(text)
                continue
            every, new = (right, new_right) if isinstance(item, Example) else (unlabelled, new_unlabelled)
            every[match.index].add(text)
            if not decided and intent not in vetoed:
                new[match.index].add(text)
    return [
        Suggestion(
            intent,
            pattern,
            "decide" if " " in pattern else "hint",
            right=right[index].count,
            wrong=wrong[index].count,
            new_examples=new_right[index].count,
            messages=unlabelled[index].count,
            new_messages=new_unlabelled[index].count,
            samples=tuple(new_right[index].samples),
            wrong_samples=tuple(wrong[index].samples),
            message_samples=tuple(new_unlabelled[index].samples),
        )
        for index, (intent, pattern) in enumerate(proposed)
    ]
